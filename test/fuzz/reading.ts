import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { judgeAttempt } from '../../main/keeper/judge.ts';
import { LineSplitter } from '../../main/keeper/lines.ts';
import { StreamReader } from '../../main/keeper/reader.ts';
import { NO_PROGRESS } from '../../main/model/run.ts';
import { runnerNamed } from '../../main/runners/registry.ts';
import { ROOT } from '../support/outside.ts';
import { FINDING, READY, SUCCEED } from '../support/script.ts';

const rate = (base) => ({ base, tiers: [] });
const RATES = {
  input: rate(3),
  output: rate(15),
  cacheRead: rate(0.3),
  cacheWrite: rate(3.75),
  cacheWriteHour: rate(6),
};
export const PRICES = { main: { rates: RATES, overridden: false }, byModel: {} };
const TERMS = { model: 'claude-sonnet-4-6', session: null, cwd: '/repo', env: { HOME: '/nobody' }, reach: () => null };

const recorded = (cli) =>
  readdirSync(join(ROOT, 'test/recordings', cli))
    .sort()
    .map((name) =>
      readFileSync(join(ROOT, 'test/recordings', cli, name), 'utf8')
        .split('\n')
        .filter(Boolean),
    )
    .filter((lines) => lines.length > 0);
const scripted = (...events) => [
  [...[...SUCCEED, ...READY].flatMap(({ emit }) => emit ?? []), ...events].map((event) => JSON.stringify(event)),
];

/** For each runner that streams, the lines of each of its streams. */
export const STREAMS = {
  'claude-code': recorded('claude'),
  codex: recorded('codex'),
  opencode: recorded('opencode'),
  pi: recorded('pi'),
  command: scripted({
    type: 'result',
    ok: true,
    summary: 'Done.',
    stubbed: 'no key',
    verdict: { findings: [FINDING] },
  }),
  lemonade: scripted(
    { type: 'warning', text: 'Slow.' },
    { type: 'usage', input: 5, step: false },
    { type: 'result', ok: false, summary: '', failure: { kind: 'empty_turn', detail: 'Nothing.' } },
  ),
};

/** The keeper's splitter, translator, reader and meter. Only its files are left out. */
export function newReading(runner, log, afterLine = (_progress) => {}, terms = {}) {
  const progress = structuredClone(NO_PROGRESS);
  const journal = { progress, log, notice: (text, level) => log({ type: 'notice', level, text }) };
  const halts = [];
  const keeping = { journal, watchdog: { checkCaps() {}, halt: (ending) => (halts[0] ??= ending) }, clock: () => 0 };
  const reader = new StreamReader(keeping, runnerNamed(runner).translator({ ...TERMS, ...terms }), PRICES, {});
  const splitter = new LineSplitter({ line: (text) => reader.consume(text) && afterLine(progress), tooLong() {} });
  return { progress, halts, reader, splitter };
}

/** Takes a whole stream through those and the judge. */
export function read(runner, chunks, afterLine?, terms?) {
  const logged = [];
  const log = (event) => void logged.push(JSON.stringify(event));
  const { progress, halts, reader, splitter } = newReading(runner, log, afterLine, terms);
  for (const chunk of chunks) splitter.push(chunk);
  splitter.end();
  const last = { exit: { code: 0, signal: null }, output: '', stdout: '' };
  reader.end(last);
  const { result, usageLimitUntil } = reader;
  const { ending } = judgeAttempt({ ...last, result, usageLimitUntil, resumed: false, gotGoing: true }, [], 0);
  return { progress, logged, result, usageLimitUntil, ending: halts[0] ?? ending };
}

export const bytesOf = (lines) => Buffer.from(lines.join('\n'));

/** The path to each value in a JSON value. */
export function pathsIn(value, path = []) {
  const inner = value instanceof Object ? Object.keys(value) : [];
  return inner.flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])]);
}

/** For `withValue`. */
export const ODD_VALUES = [
  undefined,
  ...'null true 0 -1 0.5 1e15 1e308 1e999 "" "7" "-x" "\\u0000" "\\ud800" "finished" "__proto__" [] {} [null] [{}]'.split(
    ' ',
  ),
  '{"__proto__":{"type":"result"},"toString":1}',
];

/** A line with the value at `path` replaced by `source`, which is JSON text, or taken out. */
export function withValue(line, path, source) {
  const message = JSON.parse(line);
  path.slice(0, -1).reduce((value, key) => value[key], message)[path.at(-1)] = source && '<HERE>';
  return JSON.stringify(message).replace('"<HERE>"', () => source);
}
