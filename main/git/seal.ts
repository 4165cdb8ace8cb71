import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Git } from './git.ts';

/** What a worktree was when git had checked it out, and nothing else had been in it. It is kept with git's index of then. */
export interface Seal {
  commit: string;
  /** A digest of the settings that decide what a checkout writes. */
  settings: string;
  /** By the file system's clock. Any change to a file moves its change time past this, and no program can set that back. */
  time: number;
  folderMode: number;
}

/** A smaller worktree is made anew as fast as it is reused. */
export const FEWEST_FILES = 2000;

/** Beside the worktree, and not in it. */
export function sealFolderOf(worktree: string): string {
  return `${worktree}.seal`;
}

export function readSeal(folder: string): Seal {
  return JSON.parse(readFileSync(join(folder, 'seal.json'), 'utf8')) as Seal;
}

/** For a worktree that nothing but git has been in. */
export function gitFolderOf(worktree: string): string {
  return resolve(worktree, readFileSync(join(worktree, '.git'), 'utf8').replace('gitdir: ', '').trimEnd());
}

export async function settingsOf(worktree: Git): Promise<string> {
  const config = await worktree.text(['config', '-z', '--get-regexp', String.raw`^(core|filter|index|lfs)\.`]);
  const attributes = join(gitFolderOf(worktree.cwd), '../../info/attributes');
  return createHash('sha256')
    .update(config)
    .update(existsSync(attributes) ? readFileSync(attributes) : '')
    .digest('hex');
}

/** Call it straight after the checkout. It passes over a small worktree. */
export async function seal(worktree: Git, commit: string): Promise<void> {
  const { cwd } = worktree;
  const index = readFileSync(join(gitFolderOf(cwd), 'index'));
  if (index.readUInt32BE(8) < FEWEST_FILES) return;
  const settings = await settingsOf(worktree);
  utimesSync(cwd, new Date(), new Date());
  const { ctimeMs: time, mode: folderMode } = lstatSync(cwd);
  const folder = sealFolderOf(cwd);
  mkdirSync(folder);
  writeFileSync(join(folder, 'index'), index);
  writeFileSync(join(folder, 'seal.json'), JSON.stringify({ commit, settings, time, folderMode } satisfies Seal));
}

/**
 * Moves to the new folder `to` what is still as git wrote it. Nothing that the run could have changed is believed: not its
 * index, its ignore rules or a file's modification time. The top folder stays behind, with whoever has it open.
 */
export async function salvage(git: Git, from: string, to: string, sealed: Seal): Promise<void> {
  const tracked = new Set(await git.fields(['ls-tree', '-rtz', '--name-only', '--full-tree', sealed.commit]));
  const isKeptFolder = (path: string): boolean =>
    lstatSync(join(from, path)).mode === sealed.folderMode && tracked.has(path);
  const prune = async (folder: string): Promise<void> => {
    for (const entry of await readdir(join(from, folder), { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`;
      const isKept = entry.isDirectory()
        ? isKeptFolder(path)
        : lstatSync(join(from, path)).ctimeMs < sealed.time && tracked.has(path);
      if (!isKept) await rm(join(from, path), { recursive: true });
      else if (entry.isDirectory()) await prune(path);
    }
  };
  await mkdir(to);
  for (const name of (await readdir(from)).filter(isKeptFolder)) {
    await prune(name);
    await rename(join(from, name), join(to, name));
  }
}
