// A program of its own. It plays a cassette in the working directory and speaks the command runner's protocol.
import { spawnSync } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { readCassette } from './cassettes.ts';

const cassette = readCassette(process.argv[2] ?? '');
const take = (process.env.SIGNALBOX_RESUME_SESSION && cassette.onResume) || cassette;

process.exitCode = take.exitCode;
for (const entry of take.entries) {
  await delay(entry.afterMs);
  if ('event' in entry) print(entry.event);
  else if (!apply(entry.patch)) break;
}

function print(event: object): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}

function apply(patch: string): boolean {
  const git = (...args: string[]): { status: number | null; stderr: string } =>
    spawnSync('git', ['apply', '--whitespace=nowarn', ...args], { input: patch, encoding: 'utf8' });
  const isInPlace = git('--reverse', '--check').status === 0;
  const { status, stderr } = isInPlace ? { status: 0, stderr: '' } : git();
  if (status === 0) return true;
  print({ type: 'result', ok: false, summary: `The cassette's change does not fit this commit:\n${stderr}` });
  process.exitCode = 0;
  return false;
}
