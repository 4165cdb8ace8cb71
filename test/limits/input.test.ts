import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfigFile } from '../../main/config/file.ts';
import { itemValues } from '../../main/dispatch/prompt.ts';
import { renderFile } from '../../main/dispatch/templates.ts';
import { readAnchors } from '../../main/governance/anchors.ts';
import { requireGuidance } from '../../main/model/guidance.ts';
import { mentions } from '../../main/model/mention.ts';
import { judgeVerdict } from '../../main/review/verdict.ts';
import { readCassette } from '../../main/runners/replay/cassettes.ts';
import { folderWith } from '../config/folder.ts';
import { FINDING } from '../support/script.ts';
import { hugeFile, many, MB } from './support.ts';

const HASH = 'ab'.repeat(32);
const CASSETTE = JSON.stringify({ format: 1, purpose: 'issue', item: '7', entries: [] });

test.for([
  ['template', 1, '{{ size }}', (path) => renderFile(path, { size: 'simple' }).trim(), 'simple'],
  ['anchors file', 64, `7 ${HASH}`, (path) => readAnchors(path).standing[0].id, 7],
  ['cassette', 64, CASSETTE, (path) => readCassette(path).item, '7'],
] as const)('the %s is read to its end at %i MB, and refused at 8 GB', ([what, limit, end, read, expected]) => {
  const path = join(folderWith({}), 'file');
  // Blank lines, since each line may take more memory than its text.
  writeFileSync(path, Buffer.concat([Buffer.alloc(limit * MB - end.length, '\n'), Buffer.from(end)]));
  expect(read(path)).toBe(expected);
  expect(() => read(hugeFile(path))).toThrow(`over the limit of ${limit} MB for the ${what}`);
});

test('a bad anchor is named by its line, empty ones counted', () => {
  const path = join(folderWith({ file: `\n\n7 ${HASH}\n\n# A note.\nbad\n` }), 'file');
  expect(() => readAnchors(path)).toThrow('Line 6 of');
});

test('guidance may have 10,000 characters', () => {
  expect(requireGuidance('é'.repeat(10_000), 'It')).toHaveLength(10_000);
  for (const length of [10_001, 5 * MB])
    expect(() => requireGuidance('é'.repeat(length), 'It')).toThrow('over the limit of 10000 characters');
});

test.for(['patterns', 'prefix_patterns', 'exact_patterns'])('one of blocked_%s may have 4,000 characters', (kind) => {
  const parse = (words) =>
    parseConfigFile('a.toml', `security.blocked_${kind} = ["${'abcd '.repeat(words - 1)}abcde"]`);
  expect(parse(800).size).toBe(1);
  expect(() => parse(200_000)).toThrow(/^a\.toml:1: .{0,200}over the limit of 4,000 characters/);
});

test("a prompt takes a tracker's body of 1 MB, and the newest 20,000 characters of comments", () => {
  const values = (body, ...comments) =>
    itemValues(
      { name: 'shop' },
      { id: '1', title: 'Work', body, labels: [] },
      comments.map((text) => ({ author: 'ana', body: text })),
    );
  expect(values('a'.repeat(MB)).item.body).toHaveLength(MB);
  expect(() => values('a'.repeat(50 * MB))).toThrow('The body of #1 is over the limit of 1 MB.');
  const half = 'a'.repeat(10_000);
  expect(values('', half, half)).toMatchObject({ comments: [{ body: half }, { body: half }], omittedComments: 0 });
  expect(values('', ...many(5000, () => half))).toMatchObject({ comments: { length: 2 }, omittedComments: 4998 });
  expect(values('', 'a'.repeat(MB)).comments[0].body).toBe(`${half}${half}\n[${MB - 20_000} more characters left out]`);
});

test('a post is read for mentions up to 65,536 characters and 2,000 lines', () => {
  const after = (text) => mentions(`${text}\n\n@box`, 'box');
  expect([65_530, 65_531, 25 * MB].map((length) => after('a'.repeat(length)))).toEqual([true, false, false]);
  expect(mentions(`${'a'.repeat(65_531)}\n\n@bot`, 'box')).toBe(false);
  expect([1997, 1998, MB].map((lines) => after('\n'.repeat(lines)))).toEqual([true, false, false]);
});

test('a verdict may have 100 pieces of evidence', () => {
  const evidence = (length) => many(length, () => ({ command: 'make', result: 'ok' }));
  const judged = (length) =>
    judgeVerdict(JSON.stringify({ verdict: 'READY', head_sha: 'a', evidence: evidence(length) }), 'a', ['make']);
  expect(judged(100).evidence).toHaveLength(100);
  expect(judged(10_000).flaw).toMatch(/malformed.*100 items.*evidence/);
});

test('a verdict may have 100 findings', () => {
  const judged = (length) =>
    judgeVerdict(
      JSON.stringify({ verdict: 'NEEDS_CHANGES', head_sha: 'a', findings: many(length, () => FINDING) }),
      'a',
      [],
    );
  expect(judged(100).findings).toHaveLength(100);
  expect(judged(10_000).flaw).toMatch(/malformed.*100 items.*findings/);
});
