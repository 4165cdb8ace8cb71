import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogWindow, MAX_ROWS } from '../../renderer/log/log-window.ts';

/** A log in which row n takes the ten bytes from 10n. */
function logOf(length, pageRows = 250) {
  const file = { length, unfinished: new Set(), broken: false };
  const read = async ({ after, before = file.length * 10 }) => {
    if (file.broken) throw new Error('The log is gone.');
    const from = after === undefined ? Math.max(0, before / 10 - pageRows) : after / 10;
    const to = after === undefined ? before / 10 : Math.min(file.length, from + pageRows);
    const rows = Array.from({ length: to - from }, (_, n) => ({
      offset: (from + n) * 10,
      unfinished: file.unfinished.has(from + n),
    }));
    return { rows, start: from * 10, end: to * 10, size: file.length * 10 };
  };
  const log = new LogWindow(read, (row) => row.unfinished);
  return { file, log, numbers: () => log.state.get().rows.map(({ offset }) => offset / 10) };
}

test('whatever is done, the window is a bounded stretch of the log with no gap or repeat', async () => {
  const step = fc.tuple(fc.constantFrom('grow', 'earlier', 'later', 'reveal', 'follow', 'leave'), fc.nat(1500));
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 25 }), fc.integer({ min: 1, max: 900 }), async (steps, pageRows) => {
      const { file, log, numbers } = logOf(2000, pageRows);
      await log.refresh();
      for (const [action, n] of steps) {
        if (action === 'grow') file.length += n;
        if (action === 'leave') log.setFollowing(false);
        else await log[action === 'grow' ? 'refresh' : action](n * 10);
        const { start, end } = log.state.get();
        expect(numbers().length).toBeLessThanOrEqual(MAX_ROWS);
        expect(numbers()).toEqual(Array.from({ length: (end - start) / 10 }, (_, i) => start / 10 + i));
      }
    }),
  );
});

test('while following, it keeps up with a burst far longer than itself', async () => {
  const { file, log, numbers } = logOf(10);
  await log.refresh();
  file.length = 50_000;
  await log.refresh();
  expect(numbers().at(-1)).toBe(49_999);
});

test('while not following, growth leaves the rows as they are', async () => {
  const { file, log, numbers } = logOf(100);
  await log.refresh();
  log.setFollowing(false);
  file.length = 5000;
  await log.refresh();
  expect(numbers()).toHaveLength(100);
  expect(log.state.get().size).toBe(50_000);
});

test('a row is finished by a result that comes pages later', async () => {
  const { file, log } = logOf(5, 20);
  file.unfinished.add(2);
  for (; file.length < 100; file.length += 10) await log.refresh();
  expect(log.state.get().rows[2].unfinished).toBe(true);
  file.unfinished.clear();
  await log.refresh();
  expect(log.state.get().rows[2]).toEqual({ offset: 20, unfinished: false });
});

test('a failed read is shown until one works', async () => {
  const { file, log } = logOf(5);
  file.broken = true;
  await log.refresh();
  expect(log.state.get().error.message).toBe('The log is gone.');
  file.broken = false;
  await log.refresh();
  expect(log.state.get()).toMatchObject({ error: null, end: 50 });
});
