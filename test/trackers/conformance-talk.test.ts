import { describe, expect, test as anyTest, vi } from 'vitest';
import { DAY, MINUTE } from '../../main/model/time.ts';
import { lacksGitea } from '../support/gitea.ts';
import { failureOf, newPull, outwaitLag, startGithub } from './backends.ts';
import { startGitea, watchRequests } from './gitea/backend.ts';

const MARKER = '<!-- signalbox:job 1 -->';
const POSTING = /^POST .*\/comments$/;

const saying = (text, known = null) => ({ body: `${text}\n\n${MARKER}`, marker: MARKER, known });
const byKey = (posts) => posts.toSorted((a, b) => a.key.localeCompare(b.key));

/** Both give the same `people`, who write on the forge, and `loseReply` and `sent`, which lists requests. */
async function onGithub() {
  const backend = await startGithub();
  const { fake } = backend;
  const people = {
    open: (body) => String(fake.addIssue({ body, author: 'reviewer' })),
    close: fake.closeIssue,
    comment: fake.addComment,
    edit: (id, body) => fake.editComment(id, body),
    delete: (id) => fake.deleteComment(id),
    draft: (id, author, body, line) => fake.addReview(id, { author, state: 'PENDING', body, lines: [{ body: line }] }),
    submit: (_id, review) => fake.submitReview(review.id),
  };
  const sent = async (act) => (await backend.during(act)).map(({ method, path }) => `${method} ${path}`);
  return { ...backend, people, sent, loseReply: (match) => fake.dropNextReply(match) };
}

async function onGitea() {
  const backend = await startGitea();
  const { gitea, own } = backend;
  const people = {
    open: async (body) => String((await gitea.api('reviewer', 'POST', '/issues', { title: 'A', body })).number),
    close: (id) => own('PATCH', `/issues/${id}`, { state: 'closed' }),
    comment: async (id, body, author) => (await gitea.comment(id, body, author)).id,
    edit: (id, body) => own('PATCH', `/issues/comments/${id}`, { body }),
    delete: (id) => own('DELETE', `/issues/comments/${id}`),
    async draft(pull, author, body, line) {
      const comments = [{ path: 'work.txt', new_position: 1, body: line }];
      const { id } = await gitea.review(pull, 'PENDING', author, { body, comments });
      return {
        id,
        body,
        lines: (await gitea.api(author, 'GET', `/pulls/${pull}/reviews/${id}/comments`)).map((one) => one.id),
      };
    },
    submit: (pull, { id, body }) =>
      gitea.api('reviewer', 'POST', `/pulls/${pull}/reviews/${id}`, { event: 'COMMENT', body }),
  };
  const requests = watchRequests();
  return { ...backend, people, requests, sent: requests.during, loseReply: requests.loseReply };
}

describe.each([
  { name: 'GitHub', start: onGithub, skip: false },
  { name: 'Gitea', start: onGitea, skip: lacksGitea },
])('talk on $name', ({ name, start, skip }) => {
  const test = anyTest.skipIf(skip);

  test('finds every kind of post, by polling and by subject, and nothing that is pending', async () => {
    const { talk, forge, commit, people, sent, fake, requests } = await start();
    const since = Date.now() - DAY;
    await commit('agent/issue-1', { 'work.txt': 'work\n' });
    const pull = { id: (await forge.open(newPull())).id, isPull: true };
    const issue = { id: await people.open('It leaks.'), isPull: false };
    await people.draft(pull.id, 'operator', 'Unsent.', 'Unsent.');
    const review = await people.draft(pull.id, 'reviewer', 'Nearly.', 'Here.');
    const onIssue = await people.comment(issue.id, 'Typo.', 'visitor');
    const first = await talk.postsSince(since);
    expect(byKey(first.posts).map(({ body }) => body)).toEqual(['The report.', 'It leaks.', 'Typo.']);

    // A draft's own time must differ from that of its submission.
    const drafted = first.posts.find(({ body }) => body === 'Typo.').createdAt;
    if (name === 'Gitea') await vi.waitUntil(() => Date.now() >= drafted + 1000, { timeout: 5000 });
    await people.submit(pull.id, review);
    await people.edit(onIssue, 'Me too.');
    const onPull = await people.comment(pull.id, 'Why?', 'reviewer');
    for (const { id } of [issue, pull]) await people.close(id);
    const { posts, next } = await talk.postsSince(first.next);
    const post = (key, subject, author, body, more = {}) => ({
      key,
      subject,
      author,
      body,
      bot: false,
      path: null,
      line: null,
      ...more,
    });
    expect(byKey(posts)).toMatchObject([
      post(`body ${pull.id}`, pull, 'operator', 'The report.'),
      post(`body ${issue.id}`, issue, 'reviewer', 'It leaks.'),
      ...byKey([
        post(`comment ${onIssue}`, issue, 'visitor', 'Me too.', { createdAt: drafted }),
        post(`comment ${onPull}`, pull, 'reviewer', 'Why?'),
      ]),
      post(`line ${review.lines[0]}`, pull, 'reviewer', 'Here.', { path: 'work.txt', line: 1 }),
      post(`review ${review.id}`, pull, 'reviewer', 'Nearly.'),
    ]);
    for (const { createdAt } of byKey(posts).slice(-2)) expect(createdAt).toBeGreaterThan(drafted);
    expect(byKey([...(await talk.postsOn(issue)), ...(await talk.postsOn(pull))])).toEqual(byKey(posts));
    for (const isPull of [false, true]) expect(await talk.postsOn({ id: '99', isPull })).toEqual([]);
    expect(next).toBeGreaterThan(since);
    expect(await talk.postsSince(next + DAY)).toEqual({ posts: [], next: next + DAY });

    const idle = async () => expect(await talk.postsSince(next)).toEqual({ posts, next });
    if (name === 'GitHub') {
      const used = fake.quotaUsed();
      await idle();
      expect(fake.quotaUsed()).toBe(used);
    } else {
      const idleAt = (at) => {
        requests.once(/^GET \/issues\?/, async (pass) => {
          const reply = await pass();
          const headers = { ...Object.fromEntries(reply.headers), date: new Date(at).toUTCString() };
          return new Response(reply.body, { headers });
        });
        return sent(idle);
      };
      // Reviews that were read in the second of a change are read again, and then no more.
      const counts = [];
      for (const at of [drafted, Date.now() + MINUTE, Date.now() + MINUTE]) counts.push((await idleAt(at)).length);
      expect(counts.slice(1).map((count) => count > 2)).toEqual([true, false]);
    }
    const said = await talk.say(pull, saying('Seen.'));
    expect((await talk.postsSince(next)).posts).toContainEqual(
      expect.objectContaining({ key: `comment ${said}`, subject: pull }),
    );
  });

  test('keeps one comment of its own, whatever is lost, quoted, pasted or deleted', async () => {
    const { talk, open, people, sent, loseReply } = await start();
    const issue = { id: await people.open('It leaks.'), isPull: false };
    const decoys = [`Mine.\n\n${MARKER}`, `> Working.\n> ${MARKER}`, `${MARKER}\n\nWhat is this?`];
    const pasted = await people.comment(issue.id, decoys[0], 'reviewer');
    for (const body of decoys.slice(1)) await people.comment(issue.id, body, 'operator');
    const expectOwn = async (text) =>
      expect((await talk.postsOn(issue)).slice(1).map(({ body }) => body)).toEqual([...decoys, saying(text).body]);

    loseReply(POSTING);
    expect((await failureOf(talk.say(issue, saying('Queued.')))).fault).toBe('unavailable');
    const id = await talk.say(issue, saying('Working.', String(pasted)));
    await expectOwn('Working.');

    for (const known of [id, null]) {
      const requests = await sent(async () => expect(await open().talk.say(issue, saying('Working.', known))).toBe(id));
      expect(requests.filter((line) => !line.startsWith('GET'))).toEqual([]);
    }
    expect(await talk.say(issue, saying('Done.', id))).toBe(id);
    await expectOwn('Done.');

    await people.delete(id);
    const again = await Promise.all([1, 2].map(() => talk.say(issue, saying('Again.', id))));
    expect(new Set([id, ...again]).size).toBe(2);
    await expectOwn('Again.');
    expect((await failureOf(talk.say({ id: '99', isPull: false }, saying('Lost.')))).fault).toBe('rejected');
  });
});

describe('talk on GitHub alone', () => {
  anyTest(
    'reads back as many pages as have changed, knows bots, and finds an edit to an old line comment',
    async () => {
      const { talk, fake, commit } = await onGithub();
      commit('work');
      const { lines } = fake.addReview(fake.addPull({ branch: 'work' }), { lines: [{ body: 'Old.' }] });
      fake.addBot('Copilot');
      const issue = fake.addIssue({ author: 'Copilot' });
      for (let count = 0; count < 130; count++) fake.addComment(issue, 'More.');
      const { posts, next } = await talk.postsSince(0);
      expect(posts).toHaveLength(133);
      expect(posts.filter(({ bot }) => bot).map(({ key }) => key)).toEqual([`body ${issue}`]);

      const used = fake.quotaUsed();
      const linesSince = async () => (await talk.postsSince(next)).posts.filter(({ path }) => path);
      expect(await linesSince()).toEqual([]);
      expect(fake.quotaUsed()).toBe(used);
      fake.editLineComment(lines[0], 'New.');
      expect(await linesSince()).toMatchObject([{ body: 'New.' }]);
      fake.failNext(/reviews/, { status: 404 });
      expect(await linesSince()).toEqual([]);
    },
  );

  anyTest('waits for a comment that may yet turn up, and posts anew one that is deleted as it writes', async () => {
    const { talk, fake, people } = await onGithub();
    const issue = { id: people.open(''), isPull: false };
    fake.failNext(POSTING, { status: 502 });
    for (const text of ['First.', 'Second.']) await failureOf(talk.say(issue, saying(text)));
    expect(fake.commentWrites()).toHaveLength(1);

    outwaitLag();
    const id = await talk.say(issue, saying('Third.'));
    const { arrived, release } = fake.holdNext(/^PATCH/);
    const rewriting = talk.say(issue, saying('Fourth.', id));
    await arrived;
    fake.deleteComment(id);
    release();
    const anew = Number(await rewriting);
    expect(fake.comments(issue.id)).toMatchObject([{ id: anew, body: saying('Fourth.').body }]);
  });
});
