import { posix } from 'node:path';
import type { Git } from '../git/git.ts';
import { changedFiles, type FileChange, type Hunk, hunksOf, listFiles, readFile } from '../git/hunks.ts';
import { digest } from '../governance/digest.ts';
import { asRecord } from '../model/json.ts';
import type { ChangedLine, Tampering } from '../model/sabotage.ts';
import {
  choosingTests,
  findGateFiles,
  type GateFiles,
  isCiFile,
  isSharedSettings,
  isTestSettings,
  parsePackage,
} from './gate-files.ts';
import { altersLines, ignoresIn, inlineTestsFrom, isTestFile, markersIn } from './test-edits.ts';

export interface Subject {
  base: string;
  commit: string;
  /** What Signalbox runs to verify it. */
  commands: string[];
  /** Whether the repository's CI files say what the gate runs. */
  followsCi: boolean;
}

const LINES_NAMED = 8;
const LINE_CHARACTERS = 200;
/** The keys of a package.json that set a test runner up. */
const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'tap'];

/** What a commit has done to the tests and the gate that it started with. Adding tests is none of that. */
export async function findTampering(git: Git, subject: Subject): Promise<Tampering[]> {
  const { base, commit, commands, followsCi } = subject;
  const changes = await changedFiles(git, base, commit);
  const paths = new Set([...(await listFiles(git, base)), ...changes.map(({ path }) => path)]);
  const read = (path: string): Promise<string> => readFile(git, base, path);
  const workflows: string[] = [];
  for (const path of followsCi ? [...paths].filter(isCiFile) : []) workflows.push(await read(path));
  const gate = await findGateFiles([...commands, ...workflows], { paths, read });

  const found: Tampering[] = [];
  for (const change of changes) found.push(...(await examine(git, subject, gate, change)));
  return found;
}

async function examine(git: Git, { base, commit }: Subject, gate: GateFiles, change: FileChange): Promise<Tampering[]> {
  const { path, status, after } = change;
  const hunks = (): Promise<Hunk[]> => hunksOf(git, base, commit, path);
  const allLines = async (): Promise<ChangedLine[]> => (await hunks()).flatMap(({ lines }) => lines);
  const finding = (kind: Tampering['kind'], lines: ChangedLine[], identity: unknown): Tampering => ({
    kind,
    file: path,
    ...firstFew(lines),
    fingerprint: digest(
      kind,
      path,
      identity,
      lines.map(({ sign, text }) => sign + text),
    ).slice(0, 16),
  });

  if (gate.files.has(path) || isCiFile(path) || isTestSettings(path)) return [finding('gate', await allLines(), after)];
  if (posix.basename(path) === 'package.json' && status !== 'added') {
    const [before, now] = [await readFile(git, base, path), await readFile(git, commit, path)];
    const keys = changedKeys(parsePackage(before), parsePackage(now), gate);
    const named = keys.length === 0 ? [] : await allLines();
    const lines = named.filter(({ text }) => keys.some(([key]) => text.includes(`"${key}"`)));
    if (keys.length > 0) return [finding('gate', lines.length > 0 ? lines : named, keys)];
  }
  if (isSharedSettings(path)) {
    const [before, now] = [await readFile(git, base, path), await readFile(git, commit, path)];
    const lines = choosingTests(await allLines(), before, now);
    return lines.length === 0 ? [] : [finding('gate', lines, null)];
  }

  if (!isTestFile(path) && !path.endsWith('.rs')) return [];
  const before = await readFile(git, base, path);
  const firstTestLine = isTestFile(path) ? 0 : inlineTestsFrom(before);
  if (status === 'deleted') return firstTestLine === Infinity ? [] : [finding('deleted', await allLines(), null)];
  return (await hunks()).flatMap((hunk) => {
    const isInTests = (hunk.lines.findLast(({ sign }) => sign === '-')?.number ?? hunk.at) >= firstTestLine;
    if (isInTests && altersLines(hunk)) return [finding('altered', hunk.lines, hunk.at)];
    const markers = isInTests ? markersIn(hunk, before) : ignoresIn(hunk);
    return markers.length === 0 ? [] : [finding('marker', markers, hunk.at)];
  });
}

function firstFew(all: ChangedLine[]): Pick<Tampering, 'lines' | 'moreLines'> {
  const named = new Set(
    (['-', '+'] as const).flatMap((sign) => all.filter((line) => line.sign === sign).slice(0, LINES_NAMED)),
  );
  const lines = all
    .filter((line) => named.has(line))
    .map((line) => ({ ...line, text: line.text.slice(0, LINE_CHARACTERS).toWellFormed() }));
  return { lines, moreLines: all.length - lines.length };
}

/** Each with its new value. */
function changedKeys(
  before: Record<string, unknown>,
  now: Record<string, unknown>,
  gate: GateFiles,
): [string, unknown][] {
  const differing = (
    keys: Iterable<string>,
    a: Record<string, unknown>,
    b: Record<string, unknown>,
  ): [string, unknown][] =>
    [...keys].flatMap((key) => (JSON.stringify(a[key]) === JSON.stringify(b[key]) ? [] : [[key, b[key]]]));
  return [
    ...differing(gate.scripts, asRecord(before.scripts), asRecord(now.scripts)),
    ...differing(RUNNER_KEYS, before, now),
  ];
}
