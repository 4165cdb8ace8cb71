import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Git } from './git.ts';
import { treeOf } from './refs.ts';

const GITLINK = '160000';
/** Saving must work with no identity set up and no signing key at hand. */
const SAVER = {
  GIT_AUTHOR_NAME: 'Signalbox',
  GIT_AUTHOR_EMAIL: 'signalbox@localhost',
  GIT_COMMITTER_NAME: 'Signalbox',
  GIT_COMMITTER_EMAIL: 'signalbox@localhost',
};

/** A tree of all that a worktree holds, untracked files included. Its own index is left as it is. */
export async function snapshotTree(worktree: Git): Promise<string> {
  const index = await worktree.text(['rev-parse', '--path-format=absolute', '--git-path', 'index']);
  const scratch = await mkdtemp(join(tmpdir(), 'signalbox-index-'));
  try {
    const copy = join(scratch, 'index');
    // Git compares the index's time with its files' to catch an edit made in the same instant.
    if (existsSync(index)) await cp(index, copy, { preserveTimestamps: true });
    const git = worktree.withEnv({ GIT_INDEX_FILE: copy });
    await git.run(['add', '--all']);
    return await git.text(['write-tree']);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** A commit of `tree` that reaches every one of `parents`. Where the only parent already is that, it is the parent. */
export async function commitSnapshot(git: Git, tree: string, parents: string[]): Promise<string> {
  const [only, ...others] = new Set(parents);
  if (only !== undefined && others.length === 0 && (await treeOf(git, only)) === tree) return only;
  const links = [...new Set(parents)].flatMap((parent) => ['-p', parent]);
  return git.withEnv(SAVER).text(['commit-tree', '--no-gpg-sign', '-m', 'Save unpublished work', ...links, tree]);
}

/** Returns the ref. Its name holds the commit, so saving never overwrites other work. */
export async function saveCommit(git: Git, label: string, sha: string): Promise<string> {
  const ref = `refs/signalbox/saved/${label}-${sha.slice(0, 10)}`;
  await git.run(['update-ref', ref, sha]);
  return ref;
}

/** Whether there is work inside a submodule or a nested repository. No ref of this repository can hold that. */
export async function hasNestedWork(worktree: Git, baseSha: string, tree: string): Promise<boolean> {
  const changes = await worktree.fields(['diff-tree', '-r', '-z', '--ignore-submodules=none', baseSha, tree]);
  if (changes.some((field) => field.startsWith(':') && field.split(' ')[1] === GITLINK)) return true;
  if (!existsSync(join(worktree.cwd, '.gitmodules'))) return false;
  const unsaved = 'git status --porcelain; git rev-list -1 --branches --not --remotes';
  return (await worktree.text(['submodule', '--quiet', 'foreach', '--recursive', unsaved])) !== '';
}
