import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { LineSplitter, MAX_LINE_BYTES } from '../../main/keeper/lines.ts';
import { StreamRedactor } from '../../main/keeper/redaction.ts';
import { longestFirst, redact } from '../../main/model/secrets.ts';
import { DAY } from '../../main/model/time.ts';
import { bytesOf, ODD_VALUES, pathsIn, read, STREAMS, withValue } from './reading.ts';
import { check, chunksOf, damaged, damageWith, textOf } from './support.ts';

const count = z.int().min(0);
const text = z.string().max(50_100);
const name = z.string().max(1100);
const TOKENS = { input: count, output: count, cacheRead: count, cacheWrite: count };
const kind = (type, fields) => z.strictObject({ type: z.literal(type), ...fields });
const EVENT = z.discriminatedUnion('type', [
  kind('session', { id: name.regex(/^[^\0]+$/) }),
  kind('text', { text }),
  kind('tool_call', { id: name, name, input: z.record(z.string(), z.json()) }),
  kind('tool_result', { id: name, output: text, isError: z.boolean(), denied: z.literal(true).optional() }),
  kind('usage', { ...TOKENS, costUsd: z.number().min(0).optional() }),
  kind('result', { ok: z.boolean(), summary: text }),
  kind('notice', { level: z.literal('warning'), text }),
]);
const TOTALS = z.object({ costMicros: count, steps: count, tokens: z.object(TOKENS) });
/** The transcript reads no longer line, and the state is written ten times a second. */
const LONGEST_RECORD = 2 ** 20;

const HUGE_VALUES = [
  JSON.stringify('\u0001'.repeat(LONGEST_RECORD / 4)),
  `${'{"a":['.repeat(10_000)}${']}'.repeat(10_000)}`,
  JSON.stringify(Object.fromEntries(Array.from({ length: 30 }, (_, at) => [at, 'x'.repeat(40_000)]))),
];
const JUNK = [
  '{',
  '}',
  '"',
  '\\',
  ':',
  ',',
  '[',
  '\r',
  '\0',
  ' ',
  '\uFEFF',
  '"type"',
  '"result"',
  '1e999',
  'null',
  '\u2028',
];

const at = (list, index) => list[index % list.length];
const index = fc.noBias(fc.nat());
const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
const value = fc.oneof(
  { weight: 12, arbitrary: fc.noBias(fc.constantFrom(...ODD_VALUES)) },
  { weight: 1, arbitrary: fc.constantFrom(...HUGE_VALUES) },
  { weight: 2, arbitrary: fc.json({ maxDepth: 2 }) },
);
const change = fc.oneof(
  { weight: 6, arbitrary: fc.record({ line: index, path: index, value }) },
  { weight: 1, arbitrary: fc.record({ line: index, copyTo: index }) },
  { weight: 1, arbitrary: fc.record({ line: index, edits: damageWith(JUNK) }) },
);

function changed(original, changes) {
  const lines = [...original];
  for (const { line, path, value, copyTo, edits } of changes) {
    const source = at(original, line);
    if (copyTo !== undefined) lines.splice(copyTo % lines.length, 0, source);
    else if (edits) lines[line % original.length] = damaged(source, edits);
    else lines[line % original.length] = withValue(source, at(pathsIn(JSON.parse(source)), path), value);
  }
  return lines;
}

/** What must hold of any stream at all. */
function expectSound(runner, lines) {
  const { progress, logged, result, ending, usageLimitUntil } = read(runner, [bytesOf(lines)], (now) =>
    TOTALS.parse(now),
  );
  TOTALS.parse(progress);
  for (const line of logged) {
    if (Buffer.byteLength(line) >= LONGEST_RECORD) throw new Error(`An event of ${line.length} characters was logged.`);
    EVENT.parse(JSON.parse(line));
  }
  expect(JSON.stringify({ progress, ending }).length).toBeLessThan(LONGEST_RECORD);
  expect(ending.kind).toMatch(
    result?.ok ? /^(finished|bad_credentials|agent_failed)$/ : /^(?!finished$|__)[a-z_]{5,}$/,
  );
  expect(usageLimitUntil ?? 0).toBeLessThanOrEqual(31 * DAY);
  // A step's final count is never taken back.
  const steps = logged.map((line) => JSON.parse(line)).filter(({ type }) => type === 'usage');
  const tokens = (usage) => Object.keys(TOKENS).reduce((sum, key) => sum + usage[key], 0);
  expect(tokens(progress.tokens)).toBeGreaterThanOrEqual(steps.reduce((sum, step) => sum + tokens(step), 0));
}

describe.each(Object.entries(STREAMS))('%s', (runner, streams) => {
  const stream = index.map((number) => number % streams.length);

  test('neither the cuts between chunks, line endings nor junk between lines change what is read', () => {
    const junk = textOf(JUNK).map((line) => `${line.replaceAll('\n', '')}!`);
    const stray = fc.oneof(junk, fc.constantFrom('', '{}', '[]', '7', '{"type":"unheard_of","usage":{"input":9}}'));
    const strays = fc.array(fc.tuple(index, stray));
    const property = fc.property(stream, strays, sizes, fc.constantFrom('', '\r'), (which, extra, cuts, end) => {
      const lines = streams[which].map((line) => line + end);
      for (const [place, line] of extra) lines.splice(place % (lines.length + 1), 0, line);
      expect(read(runner, chunksOf(bytesOf(lines), cuts))).toEqual(read(runner, [bytesOf(streams[which])]));
    });
    return check(property, 20);
  });

  test('a damaged stream gives sound events, totals and an ending', () => {
    const property = fc.property(stream, fc.array(change, { minLength: 1, maxLength: 6 }), (which, changes) =>
      expectSound(runner, changed(streams[which], changes)),
    );
    return check(property, 50);
  });
});

describe('streams that once went wrong', () => {
  const lines = (...messages) => messages.map((message) => JSON.stringify(message));
  const event = (fields) => ({ type: 'stream_event', event: fields });
  const turn = (id, final = { output_tokens: 100 }) => [
    event({ type: 'message_start', message: { id, usage: { input_tokens: 1000, output_tokens: 1 } } }),
    event({ type: 'message_delta', usage: final }),
  ];
  const claude = (...messages) => read('claude-code', [bytesOf(lines(...messages))]).progress;

  test.for([
    ['command', '{"type":"usage","input":1e308,"output":0.5,"costUsd":1e308}'],
    ['command', `{"type":"tool_call","input":${HUGE_VALUES[1]}}`],
    ['command', `{"type":"tool_call","input":${HUGE_VALUES[2]}}`],
    ['command', `{"type":"tool_call","id":${HUGE_VALUES[0]},"name":${HUGE_VALUES[0]}}`],
    ['command', `{"type":"result","ok":true,"verdict":${HUGE_VALUES[1]}}`],
    ['command', '{"type":"session","id":"a\\u0000"}'],
    ['command', `{"type":"session","id":${HUGE_VALUES[0]}}`],
    ['lemonade', `{"type":"warning","text":${HUGE_VALUES[0]}}`],
    ['lemonade', '{"type":"result","ok":false,"failure":{"kind":"finished"}}'],
    ['claude-code', `{"type":"result","is_error":true,"result":${HUGE_VALUES[0]}}`],
    ['claude-code', '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1e15}}'],
  ])('%s, case %#', ([runner, line]) => expectSound(runner, [line]));

  test.for([undefined, 'same'])('each turn is paid for where a gateway gives them all the id %s', (id) =>
    expect(claude(...turn(id), ...turn(id), ...turn(id))).toMatchObject({ costMicros: 3 * 4500, steps: 3 }),
  );

  test('a final count of zero, or a total of nothing, takes no cost back', () => {
    expect(claude(...turn('a', { input_tokens: 0, output_tokens: 100 })).costMicros).toBe(4500);
    const total = { type: 'result', model_usage_since_last_result: { model: { costUSD: 0 } } };
    expect(claude(...turn('a'), total).costMicros).toBe(4500);
  });

  test('a patch of very many files is logged in proportion to its size', () => {
    const changes = Array.from({ length: 150_000 }, () => ({}));
    const item = { type: 'file_change', changes, aggregated_output: 'x'.repeat(50_000) };
    const { logged } = read('codex', [bytesOf(lines({ type: 'item.completed', item }))]);
    expect(logged.join('').length).toBeLessThan(2 * LONGEST_RECORD);
  });
});

test('the longest line is the same whether it comes whole or in chunks', () => {
  const bytes = Buffer.from(`${'a'.repeat(MAX_LINE_BYTES)}\n${'b'.repeat(MAX_LINE_BYTES + 1)}\nc`);
  for (const size of [65_536, bytes.length]) {
    const seen = [];
    const splitter = new LineSplitter({ line: ({ length }) => seen.push(length), tooLong: (over) => seen.push(-over) });
    for (const chunk of chunksOf(bytes, [size])) splitter.push(chunk);
    splitter.end();
    expect(seen).toEqual([MAX_LINE_BYTES, -MAX_LINE_BYTES - 1, 1]);
  }
});

test('secrets that overlap, or begin alike, are blanked in a stream as in a whole text', () => {
  const secret = fc.string({ unit: fc.constantFrom('A', 'B', 'É'), minLength: 2, maxLength: 5 });
  const secrets = fc.array(secret, { minLength: 1, maxLength: 3 }).map(longestFirst);
  const cuts = fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 1 });
  const property = fc.property(secrets, textOf(['A', 'B', 'É', ' '], 30), cuts, (known, said, cut) => {
    const redactor = new StreamRedactor(known);
    const chunks = chunksOf(Buffer.from(said), cut).map((chunk) => redactor.push(chunk));
    const streamed = Buffer.concat([...chunks, redactor.end()]).toString();
    expect(streamed).toBe(redact(said, known));
    expect(known.filter((value) => streamed.includes(value))).toEqual([]);
  });
  return check(property, 500);
});
