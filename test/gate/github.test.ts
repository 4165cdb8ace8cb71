import { describe, expect, test } from 'vitest';
import { githubPull } from './support.ts';

const CONSOLE = { config: { merge: { console_approval: true } } };
const until = (read) => expect.poll(read, { timeout: 30_000 });
const merges = (github) => github.requests.filter(({ method }) => method === 'PUT');

/** Approved by ana, with one green check. */
async function greenPull(options) {
  const pull = await githubPull(options);
  pull.github.review(pull.id, 'ana');
  pull.github.setCheck(pull.id, 'test');
  return pull;
}

/** Ordered while its check runs. */
async function heldPull() {
  const pull = await greenPull();
  pull.github.setCheck(pull.id, 'test', 'in_progress');
  expect(await pull.merge()).toMatchObject({ result: 'held', text: expect.stringContaining('test has not finished') });
  return pull;
}

describe('the gate on GitHub', () => {
  test('merges the approved head, and closes the item', async () => {
    const { github, project, id, item, head, onForge, audit } = await greenPull();
    expect(await project.json('pr', 'merge', id)).toMatchObject({ result: 'merged' });
    expect(merges(github)).toMatchObject([{ body: { sha: head, merge_method: 'squash' } }]);
    expect([onForge('show', 'main:work.txt'), github.issue(item).stateReason]).toEqual(['work', 'completed']);
    expect(audit().at(-1)).toMatchObject({ event: 'merge.done', approvedBy: ['ana'], checks: ['test'] });
  });

  test.each([
    ['no review, naming the choice', () => {}, /no approval[^]*merge.console_approval[^]*GitHub App/],
    ['a label alone', ({ github, id }) => github.addLabels(id, ['approved', 'lgtm']), /no approval/],
    ['a comment alone', ({ github, id }) => github.review(id, 'ana', 'COMMENTED'), /no approval/],
    ['a review that was never sent', ({ github, id }) => github.review(id, 'ana', 'PENDING'), /no approval/],
    ["the author's own approval", ({ github, id }) => github.review(id, 'Operator'), /author's own/],
    ["a bot's", ({ github, id }) => (github.addBot('ana'), github.review(id, 'ana')), /from a bot/],
    ["a stranger's", ({ github, id }) => github.review(id, 'eve'), /without write access/],
    [
      'one whose giver has lost write access',
      ({ github, id }) => (github.review(id, 'ana'), github.setCollaborator('ana', 'triage')),
      /without write access/,
    ],
    [
      'one from outside approvers',
      ({ github, id, project }) => (github.review(id, 'ana'), project.configure({ approval: { approvers: ['bo'] } })),
      /not in approval.approvers/,
    ],
    [
      'a push between approval and merge',
      ({ github, id, push }) => (github.review(id, 'ana'), push()),
      /not the present head/,
    ],
    [
      'a dismissed one',
      ({ github, id }) => (github.review(id, 'ana'), github.review(id, 'ana'), github.dismissReview(id, 'ana')),
      /was dismissed/,
    ],
    [
      'one that was taken back',
      ({ github, id }) => (github.review(id, 'ana'), github.review(id, 'ana', 'CHANGES_REQUESTED')),
      /no approval/,
    ],
  ])('takes no approval from %s', async (_, arrange, words) => {
    const pull = await githubPull();
    arrange(pull);
    pull.github.setCheck(pull.id, 'test');
    expect(await pull.refusal()).toMatch(words);
    expect(merges(pull.github)).toEqual([]);
  });

  test.each([
    ['a closed item', ({ github, item }) => github.closeIssue(item), /is closed/],
    ['a deleted item', ({ github, item }) => github.deleteIssue(item), /no longer exists/],
    [
      'a change request on an older head, followed by a comment',
      ({ github, id, push }) => {
        github.setCollaborator('bo', 'maintain');
        github.review(id, 'bo', 'CHANGES_REQUESTED');
        push();
        github.review(id, 'bo', 'COMMENTED');
        github.review(id, 'ana');
      },
      /bo requested changes/,
    ],
    ...['failure', 'timed_out', 'cancelled', 'action_required'].map((outcome) => [
      `a check that ended in ${outcome}`,
      ({ github, id }) => github.setCheck(id, 'lint', outcome),
      /lint failed/,
    ]),
    [
      'a red status beside a green run of the required name',
      ({ github, id }) => (github.requireChecks(['test']), github.setStatus(id, 'Test', 'error')),
      /Test failed/,
    ],
    [
      'a red check on the second page',
      ({ github, id }) =>
        Array.from({ length: 101 }, (_, n) => github.setCheck(id, `job ${n}`, n === 100 ? 'failure' : 'success')),
      /job 100 failed/,
    ],
    [
      'a conflict',
      ({ project }) => (project.commit({ 'work.txt': 'mine\n' }), project.git('push', '--quiet', 'origin', 'main')),
      /conflicts with main/,
    ],
    ["the base's own rules", ({ github }) => (github.merging.state = 'blocked'), /own rules for main/],
    ['a branch that has to be up to date', ({ github }) => (github.merging.state = 'behind'), /up to date/],
    [
      'a method that is not allowed',
      ({ github, project }) => (
        (github.merging.methods = ['merge']),
        project.configure({ merge: { method: 'rebase' } })
      ),
      /Set merge.method to "merge"/,
    ],
    ...['reviews', 'permission', 'check-runs', 'status', 'branches/main', 'rules/branches/main', 'issues/1'].map(
      (path) => [
        `a failed lookup of ${path}`,
        ({ github }) => github.failNext(new RegExp(`GET .*/${path}(\\?|$)`), { status: 403, message: 'Not for you' }),
        /Not for you/,
      ],
    ),
  ])('refuses %s, even with the waiver', async (_, arrange, words) => {
    const pull = await greenPull();
    arrange(pull);
    expect(await pull.refusal({ withoutChecks: true })).toMatch(words);
    expect(merges(pull.github)).toEqual([]);
  });

  test('refuses a draft', async () => {
    expect(await (await greenPull({ draft: true })).refusal()).toContain('a draft');
  });

  test.each([
    ['no check', () => {}, /No check ran/],
    ['only skipped checks', ({ github, id }) => github.setCheck(id, 'test', 'skipped'), /Every check was skipped/],
    ["only Signalbox's own status", ({ github, id }) => github.setStatus(id, 'Signalbox-Review'), /No check ran/],
    ['a check on an older head', ({ github, id, push }) => (github.setCheck(id, 'test'), push()), /No check ran/],
  ])('merges with %s only by the waiver', async (_, arrange, words) => {
    const pull = await githubPull();
    arrange(pull);
    pull.github.review(pull.id, 'ana');
    expect(await pull.refusal()).toMatch(words);
    expect((await pull.merge({ withoutChecks: true })).result).toBe('merged');
    expect(pull.audit().at(-1)).toMatchObject({ event: 'merge.done', withoutChecks: true });
  });

  test.each([
    ['a pending status', ({ github, id }) => github.setStatus(id, 'deploy', 'pending')],
    ['a required check that is missing', ({ github }) => github.requireChecks(['build'])],
    ['one that a ruleset requires', ({ github }) => github.requireChecks(['build'], { ruleset: true })],
    ['a required check that another App reported', ({ github }) => github.requireChecks(['test'], { app: 2 })],
    ['GitHub to work out whether it merges', ({ github }) => (github.merging.state = 'unknown')],
  ])('waits for %s, even with the waiver', async (_, arrange) => {
    const pull = await greenPull();
    arrange(pull);
    expect((await pull.merge({ withoutChecks: true })).result).toBe('held');
    expect(merges(pull.github)).toEqual([]);
  });

  test.each([
    [
      'a red check that is not required',
      ({ github, id }) => (github.requireChecks(['test']), github.setCheck(id, 'lint', 'failure')),
    ],
    ["Signalbox's own red status", ({ github, id }) => github.setStatus(id, 'signalbox-review', 'failure')],
    ["a stranger's change request", ({ github, id }) => github.review(id, 'eve', 'CHANGES_REQUESTED')],
    ['a comment after the approval', ({ github, id }) => github.review(id, 'ana', 'COMMENTED')],
    [
      'a cancelled run that was started again',
      ({ github, id }) => (
        github.setCheck(id, 'test', 'cancelled'),
        github.setCheck(id, 'test', 'success', { suite: 2 })
      ),
    ],
    [
      'a plan without rulesets',
      ({ github }) =>
        github.failNext(/rules/, {
          status: 403,
          message: 'Upgrade to GitHub Pro or make this repository public to enable this feature.',
        }),
    ],
    ['a reply that is lost', ({ github }) => github.dropNextReply(/^PUT/)],
  ])('merges in spite of %s', async (_, arrange) => {
    const pull = await greenPull();
    arrange(pull);
    expect((await pull.merge()).result).toBe('merged');
    expect(pull.audit().at(-1)).toMatchObject({ event: 'merge.done', actor: 'ana via console' });
  });

  test("fails on a push between the gate's reading and the merge", async () => {
    const { github, push, refusal } = await greenPull();
    const { arrived, release } = github.holdNext(/^PUT/);
    const refused = refusal();
    await arrived;
    push();
    release();
    expect(await refused).toContain('no longer the head');
  });

  test('leaves no order behind a merge that GitHub failed, and takes no credit for a later one', async () => {
    let now = Date.now();
    const { github, api, id, refusal, audit } = await greenPull({ clock: () => now });
    github.failNext(/^PUT/, { status: 502 });
    expect(await refusal()).toContain('is failing');
    now += 120_000;
    await api.pulls.list();
    github.mergePull(id);
    await api.pulls.list();
    expect(audit().at(-1)).toMatchObject({ event: 'merge.done', elsewhere: true });
  });

  test('takes credit for a merge whose reply was lost, though lag made it ask again', async () => {
    const { github, api, id, audit } = await greenPull();
    const lag = github.lag();
    github.dropNextReply(/^PUT/);
    for (const cause of ['cannot be reached', 'not mergeable'])
      await expect(api.pulls.merge({ id })).rejects.toThrow(cause);
    lag.end();
    await api.pulls.list();
    expect(audit().at(-1)).toMatchObject({ event: 'merge.done', approvedBy: ['ana'] });
  });

  test('takes the first method that the repository and its rules allow', async () => {
    const { github, merge } = await greenPull();
    github.merging.methods = ['merge', 'rebase'];
    github.merging.rules.push({ type: 'required_linear_history' });
    await merge();
    expect(merges(github)).toMatchObject([{ body: { merge_method: 'rebase' } }]);
  });

  test('runs commands.ci where the repository has no checks, on a head that it has to fetch', async () => {
    const { github, project, id, audit } = await githubPull({ config: { commands: { ci: 'test -f work.txt' } } });
    github.review(id, 'ana');
    expect(await project.json('pr', 'merge', id)).toMatchObject({ result: 'merged' });
    expect(audit().at(-1)).toMatchObject({ checks: ['commands.ci'] });
  });

  test.each([
    ['an earlier head', ({ github, id, push }) => (github.setCheck(id, 'test', 'failure'), push())],
    [
      'the base',
      ({ github, main }) => github.merging.statuses.push({ id: 1, sha: main(), name: 'test', outcome: 'success' }),
    ],
  ])('does not let commands.ci stand in for a check that ran on %s', async (_, arrange) => {
    const pull = await githubPull({ config: { commands: { ci: 'true' } } });
    arrange(pull);
    pull.github.review(pull.id, 'ana');
    expect(await pull.refusal()).toMatch(/No check ran[^]*Have test run on it/);
  });

  test('says so where the item could not be closed, and closes it later', async () => {
    const { github, item, merge, api } = await greenPull();
    github.failNext(/^PATCH .*issues/);
    expect(await merge()).toEqual({
      result: 'merged',
      text: expect.stringContaining('Closing #1 has not gone through'),
    });
    await api.pulls.list();
    expect(github.issue(item).state).toBe('closed');
  });

  test('asks GitHub once for many views, and afresh for a merge', async () => {
    const { github, api, id, project, refusal } = await greenPull();
    project.configure({ tracker: { poll_seconds: 600 } });
    await Promise.all([api.pulls.gate({ id }), api.pulls.gate({ id })]);
    github.dismissReview(id, 'ana');
    expect((await api.pulls.gate({ id })).conditions.every(({ state }) => state === 'met')).toBe(true);
    expect(github.requests.filter(({ path }) => path.endsWith('/reviews'))).toHaveLength(1);
    expect(await refusal()).toContain('dismissed');
    expect((await api.pulls.gate({ id })).conditions).toContainEqual(
      expect.objectContaining({ key: 'approval', state: 'unmet' }),
    );
  });

  test('shows the changes of a head that someone else pushed', async () => {
    const { api, id, push, head } = await githubPull();
    push();
    expect((await api.pulls.changes({ id })).files).toMatchObject([{ path: 'more.txt' }, { path: 'work.txt' }]);
    expect((await api.pulls.changes({ id, head })).files).toMatchObject([{ path: 'work.txt' }]);
  });
});

describe('an approval in Signalbox', () => {
  test("stands in for the author's where that is switched on", async () => {
    const { github, api, id, merge, audit } = await githubPull(CONSOLE);
    github.setCheck(id, 'test');
    await api.pulls.approve({ id });
    expect((await merge()).result).toBe('merged');
    expect(audit()[0]).toMatchObject({ event: 'pull.approved', actor: 'ana via console', login: 'operator' });
  });

  test.each([
    ['by default', {}, () => {}, /does not count[^]*merge.console_approval[^]*GitHub App/],
    ["with an App's token", CONSOLE, ({ github }) => (github.settings.appToken = true), /a bot approves nothing/],
    ['without write access', CONSOLE, ({ github }) => github.setCollaborator('operator', 'read'), /no write access/],
    [
      "unless the token's account is in approvers",
      CONSOLE,
      ({ project }) => project.configure({ approval: { approvers: ['ana'] } }),
      /operator, .* not in approval.approvers/,
    ],
  ])('is refused %s', async (_, options, arrange, words) => {
    const pull = await githubPull(options);
    arrange(pull);
    const { message, data } = await pull.api.pulls.approve({ id: pull.id }).catch((error) => error);
    expect(`${message} ${data.fix}`).toMatch(words);
    expect(pull.decisions().approvals).toEqual([]);
    expect(pull.audit()).toMatchObject([{ event: 'pull.approval_refused', reason: message }]);
  });

  test('stops counting once it is switched off', async () => {
    const { api, id, project, refusal } = await githubPull(CONSOLE);
    await api.pulls.approve({ id });
    project.configure({ merge: { console_approval: false } });
    expect(await refusal({ withoutChecks: true })).toContain('merge.console_approval is off');
  });

  test('is explained by init and doctor until a choice is made', async () => {
    const { api, project } = await githubPull();
    const finding = async () => (await api.project.doctor()).find(({ name }) => name === 'merge');
    expect((await project.cli('init', '--yes')).stdout).toMatch(/console_approval[^]*GitHub App/);
    expect(await finding()).toMatchObject({ status: 'warning', fix: expect.stringContaining('GitHub App') });
    project.configure(CONSOLE.config);
    expect([(await api.project.init({})).approvalChoice, (await finding()).status]).toEqual([null, 'ok']);
  });
});

describe('a held merge', () => {
  test('exits 1 until something drives, and is made by the driver once the checks are green', async () => {
    const { github, project, id, item, audit } = await heldPull();
    expect(await project.cli('pr', 'merge', id)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('not merged yet'),
    });
    project.start(['run', '--loop']);
    await until(async () => (await project.cli('pr', 'merge', id)).code).toBe(0);
    github.setCheck(id, 'test');
    await until(() => github.issue(item).state).toBe('closed');
    expect(audit()).toMatchObject([{ event: 'merge.ordered' }, { event: 'merge.done', actor: 'ana via console' }]);
  });

  test.each([
    ['a red check', ({ github, id }) => github.setCheck(id, 'test', 'failure'), /test failed/],
    [
      'a push, even one that is approved and green',
      ({ github, id, push }) => (push(), github.review(id, 'ana'), github.setCheck(id, 'test')),
      /was pushed/,
    ],
    ['a dismissal', ({ github, id }) => (github.dismissReview(id, 'ana'), github.setCheck(id, 'test')), /dismissed/],
    ['a closed item', ({ github, id, item }) => (github.closeIssue(item), github.setCheck(id, 'test')), /is closed/],
    ['a close', ({ github, id }) => github.closePull(id), /was closed/],
    [
      'another base',
      ({ github, id, onForge }) => (
        onForge('branch', 'release', 'main'),
        github.retarget(id, 'release'),
        github.setCheck(id, 'test')
      ),
      /main to release/,
    ],
    ['a cancellation', ({ api, id }) => api.pulls.cancelMerge({ id }), /cancelled/],
  ])('lapses on %s', async (_, arrange, words) => {
    const pull = await heldPull();
    await arrange(pull);
    pull.drive();
    await until(() => pull.decisions().order).toBeNull();
    expect((await pull.api.pulls.gate({ id: pull.id })).lapsed.text).toMatch(words);
    expect(pull.audit().filter(({ event }) => event === 'merge.lapsed')).toHaveLength(1);
    expect(merges(pull.github)).toEqual([]);
  });

  test('waits out a stop, even one that comes while the gate is being read', async () => {
    const { github, api, id, drive, stored } = await heldPull();
    github.setCheck(id, 'test');
    const { arrived, release } = github.holdNext(/reviews/);
    const driver = drive();
    await arrived;
    await api.fleet.stop();
    release();
    await driver.quiet();
    expect(merges(github)).toEqual([]);
    await api.fleet.resume();
    await until(() => stored().state).toBe('merged');
  });

  test('is not brought back by a restore', async () => {
    const { project, api, id, decisions } = await heldPull();
    const { path } = await api.upkeep.backup({ file: `${project.dir}/shop.db` });
    await api.pulls.cancelMerge({ id });
    expect((await project.json('restore', path)).withdrawn.merges).toEqual([id]);
    expect(decisions()).toMatchObject({ order: null, lapsed: { text: expect.stringContaining('restored') } });
  });

  test('outlasts a failed lookup', async () => {
    const { github, id, drive, stored } = await heldPull();
    github.setCheck(id, 'test');
    github.failNext(/reviews/, { times: 3 });
    const driver = drive();
    await until(() => driver.problems().merges?.message).toContain('The merge of #2 waits');
    await until(() => stored().state).toBe('merged');
  });

  test('gets no credit for a merge made on GitHub', async () => {
    const { github, api, id, audit, decisions } = await heldPull();
    github.mergePull(id);
    await api.pulls.list();
    expect([audit().at(-1), decisions().order]).toMatchObject([{ event: 'merge.done', elsewhere: true }, null]);
  });
});

describe('a merge queue', () => {
  async function queuedPull() {
    const pull = await greenPull();
    pull.github.requireQueue();
    for (let round = 0; round < 2; round++) expect((await pull.merge()).result).toBe('queued');
    return pull;
  }

  test('is entered once, and leaves the item open until it has merged', async () => {
    const { github, id, item, head, drive, audit, stored } = await queuedPull();
    await drive().quiet();
    expect(github.requests.filter(({ body }) => body?.query?.includes('enqueue'))).toMatchObject([
      { body: { variables: { head } } },
    ]);
    expect([stored().state, github.issue(item).state]).toEqual(['open', 'open']);
    github.mergePull(id);
    await until(() => github.issue(item).state).toBe('closed');
    expect(audit().map(({ event }) => event)).toEqual(['merge.ordered', 'merge.queued', 'merge.done']);
  });

  test('is not entered again after it has put the pull request out', async () => {
    const { github, id, drive, decisions } = await queuedPull();
    github.dequeue(id);
    drive();
    await until(() => decisions().lapsed?.text).toContain('left the merge queue');
    expect([github.pull(id).queued, decisions().sent]).toEqual([false, null]);
  });
});
