import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Git, GitError } from './git.ts';
import { isOccupied } from './occupants.ts';
import { gitFolderOf, readSeal, salvage, seal, sealFolderOf, settingsOf } from './seal.ts';

export const CHECK_OUT = ['reset', '--quiet', '--hard', '--no-recurse-submodules'];
/** With these, an index stands by itself, and git looks at each file that it names. */
const PLAIN_INDEX = { 'core.splitIndex': 'false', 'core.fsmonitor': 'false' };
const DISCARDED = '.removed';

/**
 * Keeps the untouched files of large worktrees that are removed, so that the next checkout writes only what differs. A
 * spare holds nobody's work: where anything about one fails, it is deleted and the checkout is an ordinary one.
 */
export class Spares {
  readonly #limit: () => number;

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  /** Fills a new worktree that is still empty. */
  async checkOut(empty: Git, commit: string): Promise<void> {
    const isSparse = existsSync(join(gitFolderOf(empty.cwd), 'info/sparse-checkout'));
    if (isSparse || this.#limit() === 0) {
      await empty.run(CHECK_OUT);
      return;
    }
    const worktree = empty.withConfig(PLAIN_INDEX);
    if (!(await fillFromSpare(worktree, commit))) await worktree.run(CHECK_OUT);
    await tryWithSpare(() => seal(worktree, commit));
  }

  /** For the worktree that was at `path`, and has been moved to `remains` to be deleted. */
  async keep(git: Git, path: string, remains: string): Promise<void> {
    const [folder, shelf] = [sealFolderOf(path), shelfOf(dirname(path))];
    if (!existsSync(folder)) return;
    await tryWithSpare(async () => {
      // A link in the worktree's place leads to files that are somebody else's.
      if (this.#limit() === 0 || !lstatSync(remains).isDirectory()) return;
      // A person's shell in one of its folders would find itself in the next run's worktree.
      if (await isOccupied(remains)) return;
      await salvage(git, remains, join(folder, 'files'), readSeal(folder));
      mkdirSync(shelf, { recursive: true });
      renameSync(folder, join(shelf, `${Date.now()}-${randomUUID()}`));
    });
    await discard(folder);
    // The driver trims too, and shows what will not go.
    await tryWithSpare(() => this.trim(dirname(path)));
  }

  /** Deletes the oldest that are over the limit, among the worktrees in `dir`. */
  async trim(dir: string): Promise<void> {
    const shelf = shelfOf(dir);
    if (!existsSync(shelf)) return;
    for (const spare of listSpares(shelf).slice(this.#limit())) renameSync(spare, `${spare}${DISCARDED}`);
    for (const name of readdirSync(shelf)) if (name.endsWith(DISCARDED)) await discard(join(shelf, name));
  }
}

/** False, with the worktree still empty, if there is no spare that fits. */
async function fillFromSpare(worktree: Git, commit: string): Promise<boolean> {
  const { cwd } = worktree;
  const [folder, index] = [sealFolderOf(cwd), join(gitFolderOf(cwd), 'index')];
  await discard(folder);
  const [spare] = listSpares(shelfOf(dirname(cwd)));
  if (spare === undefined) return false;
  let isFilled = false;
  await tryWithSpare(async () => {
    renameSync(spare, folder);
    if (!(await fits(worktree, folder, commit))) return;
    for (const name of readdirSync(join(folder, 'files'))) renameSync(join(folder, 'files', name), join(cwd, name));
    copyFileSync(join(folder, 'index'), index);
    await worktree.run(CHECK_OUT);
    await worktree.run(['clean', '--quiet', '-ffdx']);
    isFilled = true;
  });
  await discard(folder);
  if (isFilled) return true;
  const made = readdirSync(cwd).flatMap((name) => (name === '.git' ? [] : join(cwd, name)));
  for (const path of [...made, index, `${index}.lock`]) await discard(path);
  return false;
}

/** Git leaves an unchanged file alone, even where other attributes or settings would now write it differently. */
async function fits(worktree: Git, spare: string, commit: string): Promise<boolean> {
  const sealed = readSeal(spare);
  const [settings, hasSameAttributes] = await Promise.all([
    settingsOf(worktree),
    worktree.test(['diff-tree', '-r', '--quiet', sealed.commit, commit, '--', ':(glob)**/.gitattributes']),
  ]);
  return hasSameAttributes && settings === sealed.settings;
}

function shelfOf(dir: string): string {
  return join(dir, 'spares');
}

/** The newest first. */
function listSpares(shelf: string): string[] {
  const names = existsSync(shelf) ? readdirSync(shelf).filter((name) => /^\d+-[\da-f-]+$/.test(name)) : [];
  return names
    .toSorted()
    .toReversed()
    .map((name) => join(shelf, name));
}

function discard(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/** A failure of git or the disk, or a seal that was cut short, costs only the spare. */
async function tryWithSpare(work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof GitError || error instanceof SyntaxError || (error instanceof Error && 'syscall' in error)))
      throw error;
  }
}
