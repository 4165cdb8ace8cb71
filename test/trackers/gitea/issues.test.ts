import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { configureGitea, lacksGitea, newGiteaRepository } from '../../support/gitea.ts';
import { failureOf, newItem, outwaitLag } from '../backends.ts';
import { startGitea, watchRequests } from './backend.ts';

// Lower than the page that Signalbox asks for.
configureGitea('[api]\nMAX_RESPONSE_ITEMS = 4\n');

const ids = (items) => items.map(({ id }) => id);
const fault = (kind, message) => ({ fault: kind, message: expect.stringMatching(message) });

async function addIssues(gitea, count, fields) {
  const added = [];
  while (added.length < count) added.push(await gitea.addIssue(fields));
  return added;
}

describe.skipIf(lacksGitea)('labels', () => {
  test('are found in any case, made once where unknown, and taken off with their twins', async () => {
    const { tracker, gitea, own } = await startGitea();
    const twins = [await gitea.addLabel('Bug'), await gitea.addLabel('Bug')];
    const [first, second] = await addIssues(gitea, 2);
    await Promise.all([first, second].map((id) => tracker.relabel(id, { add: ['bug', 'new', 'NEW'], remove: [] })));
    expect((await own('GET', '/labels')).map(({ name }) => name)).toEqual(['Bug', 'Bug', 'new']);
    await own('POST', `/issues/${first}/labels`, { labels: twins });
    expect((await tracker.get(first)).labels).toEqual(['Bug', 'new']);
    await tracker.relabel(first, { add: [], remove: ['BUG'] });
    expect((await own('GET', `/issues/${first}`)).labels).toMatchObject([{ name: 'new' }]);
  });

  test("give an epic's members where Gitea's filter would give all issues, or none", async () => {
    const { server } = await newGiteaRepository();
    await server.api('operator', 'POST', '/orgs', { username: 'acme' });
    const { tracker, gitea, own } = await startGitea({ owner: 'acme' });
    const shared = (await own('POST', 'orgs/acme/labels', { name: 'epic:shared', color: 'ededed' })).id;
    const labels = [shared];
    for (const name of ['epic:twin', 'epic:twin', 'epic:a,b']) labels.push(await gitea.addLabel(name));
    for (const id of labels) await own('POST', '/issues', { title: 'Work', labels: [id] });
    const other = await gitea.addIssue();
    const membersOf = async (name, limit = 2) => (await tracker.members({ name, label: `epic:${name}` }, limit)).items;

    expect(ids(await membersOf('shared'))).toEqual(['1']);
    expect(ids(await membersOf('TWIN'))).toEqual(['3', '2']);
    expect(ids(await membersOf('a,b'))).toEqual(['4']);
    expect([await membersOf('unknown'), await membersOf('twin', 1)]).toEqual([[], 'too_many']);
    await tracker.relabel(other, { add: ['Epic:Shared'], remove: [] });
    expect((await own('GET', `/issues/${other}`)).labels).toMatchObject([{ id: shared }]);
  });
});

describe.skipIf(lacksGitea)('lists', () => {
  test('are read to their end, again if they shrink, and no further than a count that is too high', async () => {
    const { tracker, gitea, own } = await startGitea();
    const all = await addIssues(gitea, 7, { labels: ['epic:big'] });
    const { during, once } = watchRequests();
    const epic = { name: 'big', label: 'epic:big' };
    const sent = await during(async () => expect((await tracker.members(epic, 6)).items).toBe('too_many'));
    expect(sent.filter((line) => line.includes('/issues'))).toHaveLength(1);
    expect((await tracker.members(epic, 7)).items).toHaveLength(7);

    once(/^GET \/issues\?.*page=2/, (pass) => own('PATCH', '/issues/7', { state: 'closed' }).then(pass));
    expect(ids(await tracker.listOpen())).toEqual(all.slice(0, 6));
  });
});

describe.skipIf(lacksGitea)('dependencies', () => {
  test("fill blockedBy, with another repository's in full and a hidden one still blocking", async () => {
    const { tracker, gitea, own } = await startGitea();
    const [id, ...blockers] = await addIssues(gitea, 4);
    const other = await newGiteaRepository();
    for (const blocker of blockers) await gitea.block(id, blocker);
    await gitea.block(id, await other.addIssue(), other.repo);
    await gitea.api('reviewer', 'POST', 'user/repos', { name: 'secret', private: true });
    await gitea.api('reviewer', 'POST', 'repos/reviewer/secret/issues', { title: 'Secret' });
    await gitea.api('reviewer', 'POST', `/issues/${id}/dependencies`, { owner: 'reviewer', repo: 'secret', index: 1 });
    const expected = [...blockers, 'a hidden issue', `${other.repo}#1`];
    expect((await tracker.get(id)).blockedBy.toSorted()).toEqual(expected);
    expect((await tracker.listOpen())[0].blockedBy.toSorted()).toEqual(expected);

    await own('PATCH', '', { has_issues: true, internal_tracker: { enable_issue_dependencies: false } });
    expect((await tracker.get(id)).blockedBy).toEqual([]);
  });

  test('cost a poll nothing while no issue changes, and no change is missed', async () => {
    const { tracker, gitea, own } = await startGitea();
    const [id, first, second] = await addIssues(gitea, 3);
    const blockedBy = async () => (await tracker.listOpen())[0].blockedBy.toSorted();
    const { during, once } = watchRequests();
    const settle = () => expect.poll(() => during(blockedBy), { interval: 250 }).toHaveLength(1);
    // Most likely within the second in which the issue was made, so that its time does not move.
    expect(await blockedBy()).toEqual([]);
    await gitea.block(id, first);
    expect(await blockedBy()).toEqual([first]);
    await settle();
    await gitea.block(id, second);
    expect(await blockedBy()).toEqual([first, second]);
    await settle();

    await own('DELETE', `/issues/${second}`);
    once(/^GET \/issues\?/, async (pass) => {
      const reply = await pass();
      const date = new Date(Date.now() + 120_000).toUTCString();
      return new Response(reply.body, { headers: { ...Object.fromEntries(reply.headers), date } });
    });
    expect(await blockedBy()).toEqual([first]);
  });

  test('keep an issue from closing, which says so and leaves it as it was', async () => {
    const { tracker, gitea, own } = await startGitea();
    const [id, blocker] = await addIssues(gitea, 2);
    await gitea.block(id, blocker);
    expect(await failureOf(tracker.close(id, 'not_planned'))).toMatchObject(fault('rejected', /#1 .*blocked by #2/));
    expect(await tracker.get(id)).toMatchObject({ state: 'open', labels: [] });

    await tracker.close(blocker, 'not_planned');
    await own('PATCH', `/issues/${blocker}`, { state: 'open' });
    await tracker.close(blocker, 'completed');
    expect(await tracker.get(blocker)).toMatchObject({ closedAs: 'completed', labels: [] });
    await own('POST', `/issues/${id}/labels`, { labels: [await gitea.addLabel('Not-Planned')] });
    await own('PATCH', `/issues/${id}`, { state: 'closed' });
    expect((await tracker.get(id)).closedAs).toBe('not_planned');
  });
});

describe.skipIf(lacksGitea)('access', () => {
  test("is a collaborator's, or that of a team which can write code", async () => {
    const { tracker, gitea, open } = await startGitea();
    const writers = (on) =>
      Promise.all(['Reviewer', 'visitor', 'nobody', 'Ghost', '..'].map((name) => on.hasWriteAccess(name)));
    expect(await writers(tracker)).toEqual([true, false, false, false, false]);

    await gitea.api('operator', 'POST', 'orgs', { username: 'teams' });
    const { repo, api } = await newGiteaRepository({ owner: 'teams' });
    for (const [name, code] of Object.entries({ reviewer: 'write', visitor: 'read' })) {
      const team = { name, includes_all_repositories: true, units_map: { 'repo.code': code, 'repo.issues': 'write' } };
      await api(
        'operator',
        'PUT',
        `teams/${(await api('operator', 'POST', 'orgs/teams/teams', team)).id}/members/${name}`,
      );
    }
    expect(await writers(open({ repo }).tracker)).toEqual([true, false, false, false, false]);

    await api('operator', 'PUT', '/collaborators/visitor', { permission: 'admin' });
    const outsider = open({ repo, env: { GITEA_TOKEN: gitea.server.tokens.visitor } }).tracker;
    expect(await failureOf(outsider.hasWriteAccess('reviewer'))).toMatchObject(fault('credentials', /cannot see who/));
  });

  test('that is lacking is named, and is never an empty answer', async () => {
    const { tracker, forge, gitea, own, open } = await startGitea();
    const { tokens, newToken } = gitea.server;
    const withToken = (GITEA_TOKEN) => open({ env: { GITEA_TOKEN } });
    for (const [token, message] of [
      [undefined, /GITEA_TOKEN is not set/],
      ['two\nlines', /has a character/],
      ['0'.repeat(40), /does not accept GITEA_TOKEN/],
      [tokens.reviewer, /reviewer, who is no admin/],
      [await newToken('operator', ['write:repository', 'write:issue', 'read:user']), /read:organization/],
    ]) {
      expect(await failureOf(withToken(token).tracker.verify())).toMatchObject(fault('credentials', message));
    }
    expect(await failureOf(withToken(tokens.reviewer).forge.account())).toMatchObject(fault('credentials', /no admin/));
    expect((await failureOf(withToken(tokens.visitor).tracker.create(newItem()))).fault).toBe('credentials');
    const elsewhere = open({ repo: 'operator/nothing' }).tracker;
    expect(await failureOf(elsewhere.get('1'))).toMatchObject(fault('credentials', /does not exist/));

    const id = await gitea.addIssue();
    await own('PATCH', '', { archived: true });
    expect(await failureOf(tracker.verify())).toMatchObject(fault('credentials', /archived/));
    expect((await failureOf(tracker.commentOnce(id, 'Hello', 'Hello'))).fault).toBe('credentials');
    await own('PATCH', '', { archived: false });
    await own('PATCH', '', { has_issues: false, has_pull_requests: false });
    for (const call of [() => tracker.verify(), () => tracker.get(id), () => forge.read(['2'])]) {
      expect(await failureOf(call())).toMatchObject(fault('credentials', /are turned off/));
    }
    await failureOf(tracker.listOpen());
  });
});

describe.skipIf(lacksGitea)('faults', () => {
  test('a write whose reply was lost is made once', async () => {
    const { tracker, gitea, own } = await startGitea();
    const id = await gitea.addIssue();
    const { loseReply } = watchRequests();
    for (const [pattern, write] of [
      [/^POST \/labels/, () => tracker.relabel(id, { add: ['ready'], remove: [] })],
      [/^POST .*comments/, () => tracker.commentOnce(id, 'Hello <!-- a -->', '<!-- a -->')],
      [/^PATCH/, () => tracker.close(id, 'not_planned')],
    ]) {
      loseReply(pattern);
      expect(await failureOf(write())).toMatchObject(fault('unavailable', /cannot be reached.*socket hang up/));
      await write();
    }
    expect(await tracker.get(id)).toMatchObject({ closedAs: 'not_planned', labels: ['not-planned', 'ready'] });
    expect([(await own('GET', '/labels')).length, (await tracker.comments(id)).length]).toEqual([2, 1]);
    loseReply(/^POST \/issues/);
    expect((await failureOf(tracker.create(newItem()))).fix).toContain('it may exist');
  });

  test('a comment that may still be on its way is not sent again, even by the next process', async () => {
    const { project, gitea, open } = await startGitea();
    const id = await gitea.addIssue();
    const post = () => open({ notesDir: join(project.dir, 'notes') }).tracker.commentOnce(id, 'Hello', 'Hello');
    const { once, during } = watchRequests();
    once(/^POST .*comments/, () => Promise.reject(new Error('socket hang up')));
    await failureOf(post());
    expect(await failureOf(post())).toMatchObject(fault('unavailable', /not known yet/));
    outwaitLag();
    expect((await during(post)).filter((line) => line.startsWith('POST'))).toHaveLength(1);
  });

  test("a proxy's answer, or none, is an outage", async () => {
    const { tracker, gitea, open } = await startGitea();
    const { once } = watchRequests();
    for (const [reply, message] of [
      [new Response('<h1>Bad gateway</h1>', { status: 502 }), /is failing: HTTP 502/],
      [Response.json({ message: `Slow down, ${gitea.token}` }, { status: 429 }), /Slow down, \[token\]/],
      [new Response('<h1>Sign in</h1>'), /not what Gitea's API gives/],
      [Response.redirect(`${gitea.server.url}/login`, 302), /redirects to .*login/],
    ]) {
      once(/^GET/, async () => reply);
      expect(await failureOf(tracker.listOpen())).toMatchObject(fault('unavailable', message));
    }
    const expired = vi.spyOn(AbortSignal, 'timeout').mockReturnValue(AbortSignal.abort());
    onTestFinished(() => expired.mockRestore());
    expect(await failureOf(open().tracker.listOpen())).toMatchObject(fault('unavailable', /no answer in 60 s/));
  });

  test('a renamed repository is followed, and a title that would be cut is refused', async () => {
    const { tracker, own } = await startGitea();
    await own('PATCH', '', { name: 'renamed' });
    for (const title of ['é'.repeat(255), '中'.repeat(127)]) {
      expect(await tracker.create(newItem({ title }))).toMatchObject({
        title,
        url: expect.stringContaining('/renamed/'),
      });
      expect(await failureOf(tracker.create(newItem({ title: title + title[0] })))).toMatchObject(
        fault('rejected', /cut/),
      );
    }
  });
});
