import { expect, onTestFinished, test, vi } from 'vitest';
import { failureOf, newItem, newPull, startGithub } from '../backends.ts';

/** Stops the clock that the client and the fake share, and returns a way to move it. Timers stay real. */
function stopClock() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  return (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
}

test.each(['primary', 'secondary'])('a short %s limit is waited out, and the write lands once', async (kind) => {
  const { tracker, fake, writes } = await startGithub();
  const held = fake.holdNext(/^POST/);
  const creating = tracker.create(newItem());
  await held.arrived;
  fake.rateLimit({ kind, seconds: 1 });
  held.release();
  await creating;
  expect(writes().map(({ status }) => status)).toEqual([kind === 'primary' ? 403 : 429, 201]);
  expect(fake.issues()).toHaveLength(1);
});

test.each(['primary', 'secondary'])(
  'a long %s limit fails at once, and nothing is sent until it ends',
  async (kind) => {
    const skip = stopClock();
    const { tracker, forge, fake, open } = await startGithub();
    fake.rateLimit({ kind, seconds: 1800 });
    for (const call of [() => tracker.listOpen(), () => tracker.create(newItem()), () => forge.read(['1'])]) {
      const error = await failureOf(call());
      expect(error.fault).toBe('unavailable');
      expect(error.message).toMatch(/rate limit .* until \d\d:\d\d:\d\d UTC/);
    }
    expect(fake.requests).toHaveLength(1);

    fake.rateLimit({ seconds: 0 });
    expect(await open().tracker.listOpen()).toEqual([]);
    await failureOf(tracker.listOpen());
    skip(1900);
    expect(await tracker.listOpen()).toEqual([]);
  },
);

test('a limit with no headers holds for a minute, and then for two', async () => {
  const skip = stopClock();
  const { tracker, fake } = await startGithub();
  fake.failNext(/^GET/, { status: 403, message: 'You have exceeded a secondary rate limit.', times: 2 });
  expect((await failureOf(tracker.listOpen())).fix).toContain('Wait 1m.');
  skip(60);
  expect((await failureOf(tracker.listOpen())).fix).toContain('Wait 2m.');
  skip(120);
  expect(await tracker.listOpen()).toEqual([]);
});

test("the last request of a quota succeeds, and the next waits by GitHub's clock", async () => {
  stopClock();
  const { tracker, fake } = await startGithub();
  const headers = { 'x-ratelimit-remaining': 0, 'x-ratelimit-reset': 1600, date: new Date(1_000_000).toUTCString() };
  fake.failNext(/^GET/, { status: 200, body: [], headers });
  expect(await tracker.listOpen()).toEqual([]);
  expect((await failureOf(tracker.listOpen())).fix).toContain('Wait 10m.');
  expect(fake.requests).toHaveLength(1);
});

test('a short limit that keeps coming back is given up on', async () => {
  const { tracker, fake } = await startGithub();
  fake.failNext(/^GET/, { status: 429, headers: { 'retry-after': 0 }, times: Infinity });
  expect((await failureOf(tracker.listOpen())).fault).toBe('unavailable');
  expect(fake.requests).toHaveLength(3);
});

test("GraphQL's quota, which fails with status 200, does not hold REST back", async () => {
  const { forge, fake, commit } = await startGithub({ enterprise: true });
  commit();
  const pull = await forge.open(newPull({ draft: true }));
  fake.failNext(/graphql/, {
    status: 200,
    body: { errors: [{ type: 'RATE_LIMITED', message: 'API rate limit exceeded.' }] },
    headers: { 'x-ratelimit-remaining': 0, 'x-ratelimit-reset': Math.floor(Date.now() / 1000) + 3600 },
  });
  expect((await failureOf(forge.markReady(pull.id))).message).toContain('hourly rate limit');
  expect(await forge.read([pull.id])).toEqual([pull]);
});

test('a clock that is set back does not lengthen a limit', async () => {
  const skip = stopClock();
  const { tracker, fake } = await startGithub();
  fake.failNext(/^GET/, { status: 429, headers: { 'retry-after': 600 } });
  await failureOf(tracker.listOpen());
  skip(-86_400);
  expect((await failureOf(tracker.listOpen())).fix).toMatch(/Wait (10m|9m \d\ds)\./);
});
