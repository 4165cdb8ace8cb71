import { randomUUID } from 'node:crypto';
import { closeSync, fsyncSync, lstatSync, mkdirSync, openSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { problemOf, Refusal } from '../model/problem.ts';
import { headFile } from '../store/audit-head.ts';
import { storeFile } from '../store/connection.ts';

export interface Destination {
  file: string;
  /** Replace a file that is there. */
  force?: boolean | undefined;
}

/** Has `fill` write a draft that only its owner can read, and puts that in place whole. Returns the full path. */
export async function writeNewFile(
  stateDir: string,
  { file, force }: Destination,
  fill: (draft: string) => Promise<void> | void,
): Promise<string> {
  const path = resolve(file);
  const draft = join(dirname(path), `.signalbox-${randomUUID().slice(0, 8)}.tmp`);
  try {
    refuseTaken(stateDir, path, force === true);
    const descriptor = openSync(draft, 'wx', 0o600);
    try {
      await fill(draft);
      fsyncSync(descriptor);
      refuseTaken(stateDir, path, force === true);
      renameSync(draft, path);
    } finally {
      closeSync(descriptor);
      rmSync(draft, { force: true });
    }
    return path;
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    const fix = 'Check the path, its permissions and the free space on its disk.';
    throw new Refusal(`Cannot write ${path}: ${problemOf(cause).message}`, fix, { cause });
  }
}

function refuseTaken(stateDir: string, path: string, force: boolean): void {
  mkdirSync(dirname(path), { recursive: true });
  const real = join(realpathSync(dirname(path)), basename(path));
  if (real.replace(/-(wal|shm|journal)$/, '') === storeFile(stateDir) || real === headFile(stateDir)) {
    throw new Refusal(`${path} is part of the store.`, 'Name another file.');
  }
  const there = lstatSync(path, { throwIfNoEntry: false });
  if (there && !there.isFile()) throw new Refusal(`${path} is there already, and is not a file.`, 'Name a new file.');
  if (there && !force)
    throw new Refusal(`${path} is there already.`, 'Name another file, or add --force to replace it.');
}
