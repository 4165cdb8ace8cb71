import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { MAX_LINE_BYTES } from '../../main/keeper/lines.ts';
import { Capped } from './capped.ts';
import { PARSERS } from './parsers.ts';
import { STREAMS } from './reading.ts';
import { check, IS_LONG } from './support.ts';

const capped = new Capped();
afterAll(() => capped.end());

const KEY = `AKIA${'Q'.repeat(9)}№ `;

/** Each once took quadratic time or worse, or threw. Those of `AT_FULL_SIZE` did so only near the limit. */
const KNOWN = [
  ['the guard', 'a=a;', 'a=$a$a;'],
  ['the guard', 'a=(a);', 'a=("${a[@]}" "${a[@]}");'],
  ['the guard', 'a=a;', 'a=$(printf $a$a%s 1 2 3 4 5 6 7 8 9);'],
  ['the guard', '', 'find :'],
  ['dependency lines', 'Depends on a', '\u0301\u0316'],
  ['ids and commands', '1', '\u0301\u0316'],
  ['verdicts', '', '{"a":'],
  ['cited commands', '', 'a '],
  ['the secret scan', '', KEY],
  ['blanking secrets', '', KEY],
  ['blanking secrets', '', '\u001B]'],
  ["OpenCode's errors", 'Model not found: a/', 'a. Did you mean: , '],
  ['edits to tests', '', 'test('],
  ['edits to tests', '', 'it.'],
  ['edits to tests', '', 'TEST('],
  ['edits to tests', 'a', '\r', 'a'],
  ['edits to tests', '#[cfg(test)]', '#[]'],
  ['edits to tests', '', 'a№\n'],
  ['widened imports', '', 'import a№\n'],
  ["a gate's files", '', 'include '],
  ["a gate's files", '\ntest: {', 'test:'],
  ["a gate's files", '', '$(dirname '],
  ["a gate's files", '\n', ' ', 'test: {'],
  ["a gate's files", '', 'a\n'],
  ["a report's marks", '', ' '],
  ["a report's marks", '', '\n'],
  ['configs', '[security]\nblocked_patterns = ["', 'a ', '"]'],
];
const AT_FULL_SIZE = [["Codex's commands", '"', 'a', '"']];

test.for(KNOWN)('%s: a flood of %j and %j is read in linear time', ([name, ...flood]) =>
  capped.ask('time', name, flood),
);

test.for(IS_LONG ? [...AT_FULL_SIZE, ...KNOWN] : AT_FULL_SIZE)(
  '%s: the most of %j and %j is read',
  ([name, ...flood]) => capped.ask('time', name, flood, true),
);

test.for(Object.entries(PARSERS))('%s: any flood is read in linear time', ([name, parser]) => {
  const piece = fc.noBias(fc.constantFrom(...parser.pieces));
  const pieces = (minLength, maxLength) => fc.array(piece, { minLength, maxLength }).map((parts) => parts.join(''));
  const second = fc.oneof(fc.constant(''), pieces(0, 2));
  const flood = fc.tuple(pieces(0, 2), pieces(1, 2), pieces(0, 1), second, pieces(0, 1));
  return check(
    fc.property(flood, async (parts) => {
      await capped.ask('time', name, parts);
    }),
    parser.runs ?? 10,
    { endOnFailure: true },
  );
});

/** Less than the least that a map or a list takes for an entry with its text. */
const LEAK_BYTES = 24;
const part = (fields) => ({ type: 'part', sessionID: 's', part: { id: '№', ...fields } });

test.for([
  ['codex', 'calls that never end', { type: 'item.started', item: { id: '№', type: 'command_execution' } }],
  ['opencode', 'calls that never end', part({ type: 'tool', state: { status: 'running' } })],
  ['opencode', 'subagents that never end', { type: 'request', sessionID: '№' }],
  ['opencode', 'a step that never ends', part({ type: 'text', text: 'a'.repeat(10) })],
])('%s: %s cannot fill the memory', async ([runner, , message]) => {
  const opening = [JSON.stringify({ type: 'request', sessionID: 's' })];
  expect(await capped.ask('leak', runner, opening, [JSON.stringify(message)])).toBeLessThan(LEAK_BYTES);
});

test.for(IS_LONG ? Object.entries(STREAMS) : [])(
  '%s: no line that is repeated fills the memory',
  ([runner, streams]) => {
    const index = fc.noBias(fc.nat());
    const ids = fc.constantFrom(/("\w*id":")/gi, /("id":")/g);
    const property = fc.property(index, index, ids, async (which, where, id) => {
      const lines = streams[which % streams.length].filter(({ length }) => length < 5000);
      const at = where % lines.length;
      const round = [lines[at].replace(id, '$1№')];
      expect(await capped.ask('leak', runner, lines.slice(0, at), round), round[0]).toBeLessThan(LEAK_BYTES);
    });
    return check(property, 0.4, { endOnFailure: true });
  },
);

test('a line with no end is held in proportion to its size, and only up to the limit', async () => {
  expect(await capped.ask('endless', 1, 100_000)).toBeLessThan(1_000_000);
  expect(await capped.ask('endless', 2 ** 16, IS_LONG ? 2 ** 14 : 2 ** 9)).toBeLessThan(MAX_LINE_BYTES);
});
