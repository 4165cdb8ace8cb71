import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { hermesRunner } from '../../main/runners/hermes/index.ts';
import { readFile } from '../../main/runners/lemonade/files.ts';
import { folderWith } from '../config/folder.ts';
import { bytesOf, read } from '../fuzz/reading.ts';
import { newSite } from '../guard/site.ts';
import { hugeFile, many, MB } from './support.ts';

const logOf = (runner, ...messages) =>
  read(runner, [bytesOf(messages.map((message) => JSON.stringify(message)))]).logged.map((line) => JSON.parse(line));

test.for([
  ['text', (text) => ({ text }), ({ text }) => text],
  ['tool_call', (text) => ({ id: 't', name: 'write', input: { text } }), ({ input }) => input.text],
  ['tool_result', (output) => ({ id: 't', output }), ({ output }) => output],
  ['result', (summary) => ({ ok: true, summary }), ({ summary }) => summary],
])('the log keeps 50,000 characters of a %s, and says what it left out', ([type, put, get]) => {
  const logged = (length) => get(logOf('command', { type, ...put('a'.repeat(length)) })[0]);
  const kept = 'a'.repeat(50_000);
  expect(logged(50_000)).toBe(kept);
  expect(logged(15 * MB)).toBe(`${kept}\n[${15 * MB - 50_000} more characters left out]`);
});

test("the log keeps 64 fields of a call's input, 64 levels deep", () => {
  const logged = (input) => logOf('command', { type: 'tool_call', input })[0].input;
  const wide = (length) => Object.fromEntries(many(length, (at) => [`k${at}`, at]));
  const deep = (levels) => ({ a: JSON.parse('['.repeat(levels) + ']'.repeat(levels)) });
  for (const input of [wide(64), deep(64)]) expect(logged(input)).toEqual(input);
  expect(logged(wide(100_000))).toEqual({ ...wide(64), '…': '[99936 more fields left out]' });
  expect(logged(deep(2000))).toEqual({ a: '[nested too deeply to show]' });
});

test("the log keeps 110,000 characters of a call's input, and 500 of each field after that", () => {
  const kept = (...lengths) => {
    const input = Object.fromEntries(lengths.map((length, at) => [`k${at}`, 'a'.repeat(length)]));
    return Object.values(logOf('command', { type: 'tool_call', input })[0].input).map(
      (text) => /a*/.exec(text)[0].length,
    );
  };
  expect(kept(50_000, 50_000, 10_000)).toEqual([50_000, 50_000, 10_000]);
  expect(kept(MB, MB, MB, MB)).toEqual([50_000, 50_000, 10_000, 500]);
});

test('the log shows 1,000 files of one patch', () => {
  const shown = (length) =>
    logOf('codex', {
      type: 'item.started',
      item: { type: 'file_change', changes: many(length, () => ({ path: 'a' })) },
    });
  expect([1000, 100_000].map((length) => shown(length).length)).toEqual([1000, 1000]);
});

test('Hermes gets a prompt of 30 kB as an argument, and a longer one whole in a file', () => {
  const launch = (prompt) => {
    const given = {};
    const give = (name, text) => ((given[name] = text), name);
    const { args } = hermesRunner.launch({
      prompt,
      give,
      model: null,
      session: null,
      cwd: '/repo',
      folder: '/run',
      reach: () => null,
    });
    return [args.includes(prompt), given['task.md'] === prompt];
  };
  expect(launch('é'.repeat(15_000))).toEqual([true, false]);
  expect(launch('é'.repeat(MB))).toEqual([false, true]);
});

test('a local model reads a file of 16 MB to its end', () => {
  const before = process.cwd();
  process.chdir(folderWith({}));
  try {
    writeFileSync('file', `${`${'a'.repeat(127)}\n`.repeat(MB / 8 - 1)}${'z'.repeat(128)}`);
    expect(readFile('file', MB / 8)).toBe('z'.repeat(128));
    expect(() => readFile(hugeFile('file'), 1)).toThrow('file is over 16 MB');
  } finally {
    process.chdir(before);
  }
});

test('the guard follows a command up to its limits, and denies one beyond them', () => {
  const { project, judge } = newSite();
  onTestFinished(() => project.dispose());
  const rules = (start) => ['ls', 'git push'].map((end) => judge('Bash', { command: start + end }));
  const written = (length) => `cat > a.txt <<'END'\n${'a line.\n'.repeat(length / 8)}END\n`;
  for (const start of ['nohup '.repeat(29), 'a=;'.repeat(49_999), written(2 * MB)])
    expect(rules(start)).toEqual([null, 'push']);
  for (const start of ['nohup '.repeat(30), 'a=;'.repeat(50_000), written(50 * MB), `a=a;${'a=$a$a;'.repeat(99)}`])
    expect(judge('Bash', { command: `${start}ls` })).toBe('unreadable');
});

test("the guard follows a loop's rounds for 2,000 commands, and a word's braces for 256 words", () => {
  const { project, judge } = newSite();
  onTestFinished(() => project.dispose());
  const loop = (rounds) => `for a in ${'status '.repeat(rounds - 1)}push; do git $a; done`;
  const braces = (pairs) => `touch ${'{a,b}'.repeat(pairs - 1)}{a,/../../out}`;
  const rules = [loop(1990), loop(100_000), braces(8), braces(500)].map((command) => judge('Bash', { command }));
  expect(rules).toEqual(['push', null, 'outside', null]);
});
