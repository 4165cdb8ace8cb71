import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { bytesOf, ODD_VALUES, pathsIn, read, withValue } from './reading.ts';
import { check } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'signalbox-fuzz-'));
afterAll(() => rmSync(folder, { recursive: true }));
mkdirSync(join(folder, 'sessions/2026/01/31'), { recursive: true });
const TERMS = { folder, env: { CODEX_HOME: folder }, reach: (path) => (existsSync(path) ? path : null) };
const FILES = { codex: 'sessions/2026/01/31/rollout-t.jsonl', hermes: 'usage.json' };

const sum = (steps, kind) => steps.reduce((total, step) => total + step[kind], 0);

/** How each runner tells of these steps. `copies` is how often it repeats what it may repeat. */
const TELLINGS = {
  'claude-code': (steps, copies) =>
    steps.flatMap(({ input, output, cacheRead }, at) => {
      const message = {
        id: `m${at}`,
        usage: { input_tokens: input, output_tokens: 1, cache_read_input_tokens: cacheRead },
      };
      return [
        { type: 'stream_event', event: { type: 'message_start', message } },
        ...Array(copies).fill({ type: 'assistant', message }),
        { type: 'stream_event', event: { type: 'message_delta', usage: { output_tokens: output } } },
      ];
    }),
  opencode: (steps, copies) =>
    steps.flatMap(({ input, output, cacheRead }, at) => {
      const tokens = { input, output: output - 1, reasoning: 1, cache: { read: cacheRead } };
      return Array(copies).fill({ sessionID: `s${at % 2}`, part: { id: `p${at}`, type: 'step-finish', tokens } });
    }),
  pi: (steps, copies) =>
    steps.flatMap((usage) => {
      const message = { role: 'assistant', provider: 'anthropic', model: 'claude-sonnet-4-6', usage };
      return [
        { type: 'message_start', message: { ...message, usage: { ...usage, output: 1 } } },
        { type: 'message_end', message },
        ...Array(copies).fill({ type: 'turn_end', message }),
      ];
    }),
  codex: (steps) =>
    steps.map(({ input, output, cacheRead }) => ({
      type: 'token_usage_record',
      payload: { usage: { input_tokens: input + cacheRead, cached_input_tokens: cacheRead, output_tokens: output } },
    })),
  hermes: (steps) => {
    const tokensOf = (some) => ({
      input_tokens: sum(some, 'input'),
      output_tokens: sum(some, 'output'),
      cache_read_tokens: sum(some, 'cacheRead'),
    });
    const auxiliary = tokensOf(steps.slice(1));
    return [{ ...tokensOf(steps.slice(0, 1)), auxiliary, api_calls: steps.length, session_id: 'h', completed: true }];
  },
  command: (steps) => steps.map((usage) => ({ type: 'usage', ...usage })),
  lemonade: (steps) => steps.map((usage) => ({ type: 'usage', ...usage })),
};

function progressOf(runner, lines) {
  if (FILES[runner]) writeFileSync(join(folder, FILES[runner]), `${lines.join('\n')}\n`);
  const stream = FILES[runner] ? ['{"type":"thread.started","thread_id":"t"}'] : lines;
  return read(runner, [bytesOf(stream)], undefined, TERMS).progress;
}

// In tens, so that each costs whole micro-dollars.
const count = fc.integer({ min: 1, max: 100_000 }).map((tens) => tens * 10);
const anySteps = fc.array(fc.record({ input: count, output: count, cacheRead: count }), { minLength: 1 });

describe.each(Object.entries(TELLINGS))('%s', (runner, tell) => {
  const linesOf = (steps, copies) => tell(steps, copies).map((message) => JSON.stringify(message));

  test('each step is paid for once, at its final count', () => {
    const property = fc.property(anySteps, fc.integer({ min: 1, max: 3 }), (steps, copies) => {
      const [input, output, cacheRead] = ['input', 'output', 'cacheRead'].map((kind) => sum(steps, kind));
      expect(progressOf(runner, linesOf(steps, copies))).toMatchObject({
        steps: steps.length,
        tokens: { input, output, cacheRead, cacheWrite: 0 },
        costMicros: 3 * input + 15 * output + (3 * cacheRead) / 10,
      });
    });
    return check(property, 20);
  });

  if (!(runner in FILES)) return;
  test('any value in the file that it keeps leaves whole totals', () => {
    const index = fc.noBias(fc.nat());
    const property = fc.property(anySteps, index, fc.noBias(fc.constantFrom(...ODD_VALUES)), (steps, where, value) => {
      const [first, ...rest] = linesOf(steps, 1);
      const paths = pathsIn(JSON.parse(first));
      const progress = progressOf(runner, [withValue(first, paths[where % paths.length], value), ...rest]);
      for (const total of [progress.costMicros, progress.steps, ...Object.values(progress.tokens)])
        expect(Number.isSafeInteger(total) && total >= 0, `${total}`).toBe(true);
    });
    return check(property, 60);
  });
});
