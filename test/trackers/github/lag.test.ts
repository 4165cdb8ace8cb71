// Reads that are answered as of a moment ago.
import fs, { mkdtempSync, rmSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failureOf, newPull, outwaitLag, startGithub } from '../backends.ts';

const MARKER = '<!-- a -->';
const BODY = `Done.\n${MARKER}`;
const ISSUE = { id: '1', isPull: false };
const CLAIM = { add: ['in-progress'], remove: ['ready'] };

/** `next` is the backend of a process that starts later. */
async function twoProcesses() {
  const cacheDir = mkdtempSync(join(tmpdir(), 'signalbox-lag-'));
  onTestFinished(() => rmSync(cacheDir, { recursive: true }));
  const backend = await startGithub({ cacheDir });
  backend.fake.addIssue({ labels: ['ready'] });
  return { ...backend, next: backend.open({ cacheDir }) };
}

/** The next read alone is stale. */
function staleOnce(fake) {
  let left = 0;
  const { lies } = fake.lag(() => left-- > 0);
  return { lies, arm: () => (left = 1) };
}

test.each(['before', 'halfway through'])('labels are not read as they were %s our change', async (moment) => {
  const { tracker, fake, next } = await twoProcesses();
  let stale = staleOnce(fake);
  if (moment !== 'before') fake.onNext(/^DELETE/, { hold: () => (stale = staleOnce(fake)) });
  await tracker.relabel('1', CLAIM);
  stale.arm();
  expect([(await next.tracker.get('1')).labels, stale.lies()]).toEqual([['in-progress'], 1]);
});

test("a person's change just after ours is believed, though it undoes ours", async () => {
  const { tracker, fake } = await twoProcesses();
  await tracker.relabel('1', CLAIM);
  fake.removeLabel(1, 'in-progress');
  fake.addLabels(1, ['ready']);
  expect((await tracker.get('1')).labels).toEqual(['ready']);
});

test('an issue that was seen closed is not seen open again, unless that lasts', async () => {
  const { tracker, fake } = await twoProcesses();
  fake.lag();
  await tracker.close('1', 'completed');
  expect(await failureOf(tracker.get('1'))).toMatchObject({ fault: 'unavailable' });
  outwaitLag();
  expect((await tracker.get('1')).state).toBe('open');
});

test('a pull request that was just opened is not taken for gone', async () => {
  const { forge, fake, commit, next } = await twoProcesses();
  commit();
  const stale = staleOnce(fake);
  const { id } = await forge.open(newPull());
  stale.arm();
  expect([await next.forge.read([id]), stale.lies()]).toMatchObject([[{ id, state: 'open' }], 1]);
});

test.each([
  ['an issue', ({ tracker }) => tracker.commentOnce('1', BODY, MARKER)],
  ['a pull request', ({ forge }) => forge.commentOnce('2', BODY, MARKER)],
  ['a job', ({ talk }) => talk.say(ISSUE, { body: BODY, marker: MARKER, known: null })],
])('a comment for %s that is not listed yet is not sent again', async (_, post) => {
  const first = await twoProcesses();
  const { fake, commit, writes, next } = first;
  commit();
  fake.addPull({ branch: 'agent/issue-1' });
  const lag = fake.lag();
  fake.dropNextReply(/^POST/);
  for (const backend of [first, next]) expect((await failureOf(post(backend))).fault).toBe('unavailable');
  lag.end();
  await post(next);
  expect([writes().length, [...fake.comments(1), ...fake.comments(2)].length]).toEqual([1, 1]);
});

test('a comment waits while a full disk could not tell the next process of it', async () => {
  const { tracker, writes } = await twoProcesses();
  const full = vi.spyOn(fs, 'renameSync').mockImplementation(() => {
    throw Object.assign(new Error('No space left.'), { code: 'ENOSPC' });
  });
  onTestFinished(() => (full.mockRestore(), syncBuiltinESMExports()));
  syncBuiltinESMExports();
  expect((await failureOf(tracker.commentOnce('1', BODY, MARKER))).message).toContain('The disk is full');
  expect(writes()).toEqual([]);
  full.mockRestore();
  syncBuiltinESMExports();
  await tracker.commentOnce('1', BODY, MARKER);
  expect(writes()).toHaveLength(1);
});

test("a job's comment that cannot be read yet is rewritten", async () => {
  const { talk, fake } = await twoProcesses();
  fake.lag();
  const known = await talk.say(ISSUE, { body: `Begun.\n${MARKER}`, marker: MARKER, known: null });
  await talk.say(ISSUE, { body: BODY, marker: MARKER, known });
  expect(fake.comments(1)).toMatchObject([{ body: BODY }]);
});
