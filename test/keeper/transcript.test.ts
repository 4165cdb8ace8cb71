import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { RunFolder } from '../../main/keeper/folder.ts';
import { LineSplitter } from '../../main/keeper/lines.ts';
import { readRaw, readTranscript, searchTranscript } from '../../main/keeper/transcript.ts';

function logOf(events) {
  const folder = new RunFolder(mkdtempSync(join(tmpdir(), 'signalbox-log-')));
  onTestFinished(() => rmSync(folder.dir, { recursive: true }));
  appendFileSync(
    folder.path('events.jsonl'),
    events.map((event, at) => `${JSON.stringify({ ...event, at })}\n`).join(''),
  );
  return folder;
}

function walk(read, forward) {
  const rows = [];
  for (
    let page = read(forward ? { after: 0 } : {});
    page.start < page.end;
    page = read(forward ? { after: page.end } : { before: page.start })
  ) {
    rows[forward ? 'push' : 'unshift'](...page.rows);
  }
  return rows;
}

test('lines are the same however the bytes are cut', async () => {
  const line = fc.string({ unit: 'grapheme' }).map((text) => `<${text}>`);
  const property = fc.property(fc.array(line), fc.integer({ min: 1, max: 9 }), (lines, size) => {
    const bytes = Buffer.from(lines.join('\n'));
    const seen = [];
    const splitter = new LineSplitter({ line: (text) => seen.push(text), tooLong: () => seen.push(null) });
    for (let at = 0; at < bytes.length; at += size) splitter.push(bytes.subarray(at, at + size));
    splitter.end();
    expect(seen).toEqual(lines);
  });
  await fc.assert(property, { seed: 1 });
});

test('paging either way gives every row once, each call with its result', () => {
  const turns = Array.from({ length: 700 }, (_, n) => [
    { type: 'text', text: `é${'x'.repeat((n * 7919) % 9000)}` },
    { type: 'tool_call', id: 'same', name: 'Bash', input: { command: `step ${n}` } },
    { type: 'usage', input: 1, output: 1, cacheRead: 0, cacheWrite: 0 },
    { type: 'tool_result', id: 'same', output: `output ${n}`, isError: false },
  ]);
  const folder = logOf(turns.flat());
  appendFileSync(folder.path('events.jsonl'), '{"type":"text","text":"still being wri');

  const rows = walk((cursor) => readTranscript(folder, cursor), true);
  expect(rows).toHaveLength(1400);
  expect(rows.filter(({ type }) => type === 'tool_call').map(({ result }) => result.output)).toEqual(
    turns.map((_, n) => `output ${n}`),
  );
  expect(walk((cursor) => readTranscript(folder, cursor), false)).toEqual(rows);
  expect(readTranscript(folder, {}).rows).toHaveLength(200);
});

test('a raw line of any length is paged through in bounded pieces', () => {
  const folder = logOf([]);
  appendFileSync(folder.path('raw.log'), `first\n${'x'.repeat(3_500_000)}\nlast\n`);
  for (const forward of [true, false]) {
    const rows = walk((cursor) => readRaw(folder, cursor), forward);
    expect([rows[0].text, rows[1].text[0], rows.at(-1).text]).toEqual(['first', 'x', 'last']);
    expect(Math.max(...rows.map(({ text }) => text.length))).toBeLessThan(11_000);
  }
});

test("search finds a word in a tool's output on the row of its call", async () => {
  const folder = logOf([
    { type: 'text', text: 'Nothing here.' },
    { type: 'tool_call', id: 'a', name: 'Bash', input: { command: 'npm test' } },
    { type: 'tool_result', id: 'a', output: '1 "Über" failed', isError: true },
  ]);
  expect(await searchTranscript(folder, '"über"')).toEqual([readTranscript(folder, {}).rows[1].offset]);
  expect(await searchTranscript(folder, 'tool_call')).toEqual([]);
});
