import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failureOf, newItem, newPull, startGithub } from '../backends.ts';

const fault = (kind, message, fix = /\w/) => ({
  fault: kind,
  message: expect.stringMatching(message),
  fix: expect.stringMatching(fix),
});

describe('a GitHub that is down', () => {
  test('is an error and never an empty or cached answer, until it is back', async () => {
    const { tracker, forge, fake } = await startGithub();
    fake.addIssue();
    await tracker.listOpen();
    fake.goDown();
    const calls = [tracker.listOpen(), tracker.get('1'), tracker.hasWriteAccess('operator'), forge.read(['1'])];
    for (const error of await Promise.all(calls.map(failureOf))) {
      expect(error).toMatchObject(fault('unavailable', /cannot be reached at http/, /tracker\.api_url/));
    }
    fake.comeBack();
    expect(await tracker.listOpen()).toHaveLength(1);
  });

  test('is given up on at the deadline when it never answers', async () => {
    const { tracker, fake } = await startGithub({ deadlineMs: 200 });
    fake.holdNext(/^GET/);
    expect(await failureOf(tracker.listOpen())).toMatchObject(fault('unavailable', /no answer in 0\.2 s/));
  });

  test('is asked three times for a read', async () => {
    const { tracker, fake } = await startGithub();
    fake.failNext(/^GET/, { status: 503, times: 5 });
    expect(await failureOf(tracker.listOpen())).toMatchObject(fault('unavailable', /is failing/));
    expect(await tracker.listOpen()).toEqual([]);
    expect(fake.requests).toHaveLength(6);
  });

  test('on the second page fails the whole list', async () => {
    const { tracker, fake } = await startGithub();
    for (let count = 0; count < 101; count++) fake.addIssue();
    fake.failNext(/page=2/, { times: Infinity });
    expect((await failureOf(tracker.listOpen())).fault).toBe('unavailable');
  });
});

describe('a token that will not do', () => {
  test('is named by its source, and never shown', async () => {
    const { tracker, fake, env } = await startGithub();
    env.GITHUB_TOKEN = 'ghp_wrong';
    const error = await failureOf(tracker.listOpen());
    expect(error).toMatchObject(fault('credentials', /does not accept the token from GITHUB_TOKEN/));
    fake.failNext(/^GET/, { status: 403, message: 'Token ghp_wrong is blocked' });
    const echoed = await failureOf(tracker.listOpen());
    expect(inspect([error, echoed], { depth: null })).not.toContain('ghp_wrong');
    expect(fake.requests).toHaveLength(2);
  });

  test('cannot see the repository, which is not the same as a missing item', async () => {
    const { tracker, forge, fake } = await startGithub();
    fake.addIssue();
    await tracker.verify();
    fake.settings.visible = false;
    const calls = [tracker.verify(), tracker.listOpen(), tracker.get('1'), tracker.hasWriteAccess('operator')];
    for (const error of await Promise.all([...calls, forge.read(['1'])].map(failureOf))) {
      expect(error).toMatchObject(fault('credentials', /acme\/shop does not exist .* cannot see it/, /project\.repo/));
    }
  });

  test('cannot write, so each write can wait for one that can', async () => {
    const { tracker, forge, fake, commit } = await startGithub();
    fake.addIssue({ labels: ['ready'] });
    commit();
    const pull = await forge.open(newPull({ draft: true }));
    fake.setCollaborator('operator', 'read');
    for (const call of [
      () => tracker.verify(),
      () => tracker.create(newItem({ labels: ['ready'] })),
      () => tracker.relabel('1', { add: ['p1'], remove: [] }),
      () => tracker.relabel('1', { add: [], remove: ['ready'] }),
      () => tracker.close('1', 'completed'),
      () => forge.open(newPull()),
      () => forge.markReady(pull.id),
    ]) {
      expect(await failureOf(call())).toMatchObject(fault('credentials', /no write access|denies/, /can push/));
    }
    expect(fake.issues()).toMatchObject([{ labels: ['ready'], state: 'open' }]);
  });
});

test('verify names an archived repository, and one with issues turned off', async () => {
  const { tracker, fake } = await startGithub({ settings: { archived: true } });
  expect(await failureOf(tracker.verify())).toMatchObject(fault('credentials', /archived/));
  Object.assign(fake.settings, { archived: false, hasIssues: false });
  expect(await failureOf(tracker.verify())).toMatchObject(fault('rejected', /Issues are turned off/));
});

test('a comment on a locked issue is rejected for good', async () => {
  const { tracker, fake } = await startGithub();
  fake.addIssue();
  fake.failNext(/^POST/, { status: 403, message: 'Unable to create comment because issue is locked.' });
  expect(await failureOf(tracker.commentOnce('1', 'Hello', 'Hello'))).toMatchObject(fault('rejected', /locked/));
});

test("a page that is not the API's is an error, not an empty list", async () => {
  const { tracker, fake } = await startGithub();
  fake.failNext(/^GET/, { status: 200, body: '<html>Sign in</html>', headers: { 'content-type': 'text/html' } });
  expect(await failureOf(tracker.listOpen())).toMatchObject(fault('unavailable', /not what GitHub's API gives/));
  fake.violations.length = 0;
});

test.each([
  [{ message: 'Something went wrong while executing your query.' }, 'unavailable'],
  [{ message: 'The token lacks a scope.', type: 'INSUFFICIENT_SCOPES' }, 'credentials'],
  [{ message: 'The pull request is closed.', type: 'UNPROCESSABLE' }, 'rejected'],
])('the GraphQL error %j is %s', async (error, kind) => {
  const { forge, fake, commit } = await startGithub();
  commit();
  const { id } = await forge.open(newPull({ draft: true }));
  fake.failNext(/graphql/, { status: 200, body: { data: null, errors: [error] } });
  expect(await failureOf(forge.markReady(id))).toMatchObject(fault(kind, error.message));
});

test('nothing is printed, on a failure or a deprecation either', async () => {
  const { tracker, fake } = await startGithub();
  const printers = ['log', 'debug', 'info', 'warn', 'error'].map((name) => vi.spyOn(console, name));
  onTestFinished(() => vi.restoreAllMocks());
  fake.failNext(/^GET/, { status: 200, body: [], headers: { deprecation: 'true' } });
  for (let count = 0; count < 3; count++) await tracker.listOpen();
  await tracker.get('9');
  expect(printers.flatMap((printer) => printer.mock.calls)).toEqual([]);
});
