// What comes out of a pod as plain files.
import { chmodSync, lstatSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { INSIDE } from '../model/sandbox.ts';

/** Agents' sessions are far smaller. Caches of packages are larger, and setup makes them again. */
const HOME_BYTES = 128 * 2 ** 20;

/** It runs no git, so nothing in the clone can have it run anything. The file appears whole or not at all. */
export async function archiveClone(file: string): Promise<void> {
  makeReadable(INSIDE.workspace);
  await create({ file: `${file}.tmp`, gzip: true, portable: true, cwd: INSIDE.workspace }, ['.']);
  renameSync(`${file}.tmp`, file);
}

export async function archiveHome(file: string): Promise<void> {
  await create({ file, gzip: true, cwd: INSIDE.home }, smallestAtHome());
}

/** All of it is this user's, whatever modes the agent has left. */
function makeReadable(path: string): void {
  const stats = lstatSync(path);
  const needed = stats.isDirectory() ? 0o500 : stats.isFile() ? 0o400 : 0;
  if ((stats.mode & needed) !== needed) chmodSync(path, stats.mode | needed);
  for (const name of stats.isDirectory() ? readdirSync(path) : []) makeReadable(join(path, name));
}

function smallestAtHome(): string[] {
  const entries = readdirSync(INSIDE.home).map((name) => ({ name, bytes: sizeOf(join(INSIDE.home, name)) }));
  let left = HOME_BYTES;
  return entries
    .sort((a, b) => a.bytes - b.bytes)
    .flatMap(({ name, bytes }) => ((left -= bytes) < 0 ? [] : `./${name}`));
}

/** It stops counting once that is too much to carry. */
function sizeOf(path: string): number {
  const stats = lstatSync(path);
  let bytes = stats.size;
  for (const name of stats.isDirectory() ? readdirSync(path) : [])
    if (bytes <= HOME_BYTES) bytes += sizeOf(join(path, name));
  return bytes;
}
