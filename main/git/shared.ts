import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from '../model/problem.ts';
import { type Git, GitError } from './git.ts';
import { copyIncludedFiles } from './include.ts';
import { overNetwork } from './network.ts';
import { resolveCommit } from './refs.ts';
import { CHECK_OUT, Spares } from './spares.ts';
import { changedLinks, linksOf } from './strays.ts';

const TRIES = 3;

/**
 * The commands that change what all worktrees share. Git fails on its own locks when these run side by side, so
 * they take turns. Only the driver calls them, which makes one queue in one process enough.
 */
export class SharedGit {
  readonly spares: Spares;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(sparesAllowed: () => number) {
    this.spares = new Spares(sparesAllowed);
  }

  /** Fetches into a ref of Signalbox's own, so that the operator's `git status` reads as before. */
  fetch(git: Git, remote: string, branch: string): Promise<string> {
    const ref = 'refs/signalbox/fetched';
    const quietly = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
    return this.#inTurn(async () => {
      await overNetwork(git, remote, ['fetch', ...quietly, '--refmap=', remote, `+refs/heads/${branch}:${ref}`]);
      return git.text(['rev-parse', ref]);
    });
  }

  /** Checks `sha` out at `path`, on `branch` (which is reset) or detached, with its submodules and included files. */
  async addWorktree(git: Git, path: string, sha: string, branch: string | null): Promise<void> {
    await this.#addEmptyWorktree(git, path, sha, branch);
    await this.spares.checkOut(git.inWorktree(path), sha);
    await this.addSubmodules(git.inWorktree(path), null);
    await copyIncludedFiles(git, git.inWorktree(path), [git, git.inWorktree(path)]);
  }

  /** With nothing but the commit's own files. */
  async addPlainWorktree(git: Git, path: string, sha: string, branch: string | null): Promise<void> {
    await this.#addEmptyWorktree(git, path, sha, branch);
    await git.inWorktree(path).run(CHECK_OUT);
  }

  /**
   * They are fetched with the operator's credentials. With `trusted`, that is only from addresses which that commit names:
   * none is fetched if `.gitmodules` differs from it, and one that has moved comes without submodules of its own.
   */
  async addSubmodules(worktree: Git, trusted: string | null): Promise<void> {
    if (!existsSync(join(worktree.cwd, '.gitmodules'))) return;
    if (trusted !== null && !(await worktree.test(['diff-tree', '--quiet', trusted, 'HEAD', '--', '.gitmodules'])))
      return;
    await this.#inTurn(() => retried(() => worktree.run(['submodule', '--quiet', 'init'])));
    const update = ['--literal-pathspecs', 'submodule', '--quiet', 'update', '--init'];
    const moved = trusted === null ? [] : await changedLinks(worktree, trusted, 'HEAD');
    if (moved.length === 0) await worktree.run([...update, '--recursive']);
    for (const link of moved.length === 0 ? [] : await linksOf(worktree))
      await worktree.run([...update, ...(moved.includes(link) ? [] : ['--recursive']), '--', link]);
  }

  /** Deletes it without a look. The caller has saved whatever matters. */
  async removeWorktree(git: Git, path: string): Promise<void> {
    // Moved aside first, so that it is never found half deleted, and its branch is freed even if some files will not go.
    const aside = `${path}.removed`;
    const remains = existsSync(aside) ? join(aside, randomUUID()) : aside;
    if (existsSync(path)) await rename(path, remains);
    // 128: it was never registered. `worktree prune` is not used, since it would touch the operator's own too.
    await this.#inTurn(() => git.run(['worktree', 'remove', '--force', '--force', path], { tolerate: [128] }));
    await this.spares.keep(git, path, remains);
    await rm(aside, { recursive: true, force: true, maxRetries: 3 }).catch((error: unknown) => {
      if (!hasCode(error, 'EACCES', 'EPERM', 'EBUSY', 'ENOTEMPTY')) throw error;
    });
  }

  /** Does nothing if the branch has moved from `sha` or is checked out. */
  async deleteBranch(git: Git, branch: string, sha: string): Promise<void> {
    const { tip, checkedOut } = await inspectBranch(git, branch);
    if (tip === sha && !checkedOut)
      await this.#inTurn(() => git.run(['update-ref', '-d', `refs/heads/${branch}`, sha]));
  }

  async #addEmptyWorktree(git: Git, path: string, sha: string, branch: string | null): Promise<void> {
    makeIgnoredFolder(dirname(path));
    const head = branch === null ? ['--detach'] : ['--no-track', '-B', branch];
    await this.#inTurn(() =>
      retried(() => git.run(['worktree', 'add', '--quiet', '--no-checkout', ...head, path, sha])),
    );
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.#lastTurn.then(work, work);
    this.#lastTurn = turn;
    return turn;
  }
}

export async function inspectBranch(git: Git, branch: string): Promise<{ tip: string | null; checkedOut: boolean }> {
  // A listing reads the ref of every branch beside it, and most that are asked about are new.
  if ((await resolveCommit(git, `refs/heads/${branch}`)) === null) return { tip: null, checkedOut: false };
  const text = await git.text([
    'for-each-ref',
    '--format=%(refname) %(objectname) %(worktreepath)',
    `refs/heads/${branch}`,
  ]);
  const [, tip = null, path = ''] =
    text
      .split('\n')
      .map((line) => line.split(' '))
      .find(([ref]) => ref === `refs/heads/${branch}`) ?? [];
  return { tip, checkedOut: path !== '' };
}

/** The operator's or an agent's own git may hold a lock for a moment. */
async function retried(work: () => Promise<unknown>): Promise<void> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      await work();
      return;
    } catch (error) {
      if (!(error instanceof GitError) || attempt === TRIES) throw error;
      await delay(200 * attempt);
    }
  }
}

/** Inside the repository, a folder of worktrees would otherwise show in `git status`. */
function makeIgnoredFolder(dir: string): void {
  mkdirSync(dir, { recursive: true });
  if (!existsSync(join(dir, '.gitignore'))) writeFileSync(join(dir, '.gitignore'), '*\n');
}
