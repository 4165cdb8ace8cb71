import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Git } from './git.ts';
import { treeOf } from './refs.ts';

/** What setup did to a fresh worktree. */
export interface SetupChanges {
  from: string;
  tree: string;
}

interface Contents {
  without?: SetupChanges | null;
  /** Ignored files to take as well. */
  also?: string[];
}

/** Saving must work with no identity set up and no signing key at hand. */
const SAVER = {
  GIT_AUTHOR_NAME: 'Signalbox',
  GIT_AUTHOR_EMAIL: 'signalbox@localhost',
  GIT_COMMITTER_NAME: 'Signalbox',
  GIT_COMMITTER_EMAIL: 'signalbox@localhost',
};

/** A tree of all that a worktree holds, untracked files included. Its own index is left as it is. */
export async function snapshotTree(worktree: Git, { without = null, also = [] }: Contents = {}): Promise<string> {
  const index = await worktree.text(['rev-parse', '--path-format=absolute', '--git-path', 'index']);
  const scratch = await mkdtemp(join(tmpdir(), 'signalbox-index-'));
  try {
    const copy = join(scratch, 'index');
    // Git compares the index's time with its files' to catch an edit made in the same instant.
    if (existsSync(index)) await cp(index, copy, { preserveTimestamps: true });
    const git = worktree.withEnv({ GIT_INDEX_FILE: copy });
    await stageWork(git, without);
    await onPaths(git, ['add', '--force'], also);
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

/** Stages everything, but for the files that setup wrote and the agent did not touch. */
export async function stageWork(worktree: Git, setup: SetupChanges | null): Promise<void> {
  await worktree.run(['add', '--all']);
  if (setup === null) return;
  const names = ['diff', '-z', '--name-only', '--no-renames'];
  const touched = new Set(await worktree.fields([...names, '--cached', setup.tree]));
  const untouched = (await worktree.fields([...names, setup.from, setup.tree])).filter((path) => !touched.has(path));
  await onPaths(worktree, ['reset', '--quiet'], untouched);
}

async function onPaths(git: Git, args: string[], paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  await git.run(['--literal-pathspecs', ...args, '--pathspec-from-file=-', '--pathspec-file-nul'], {
    input: paths.join('\0'),
  });
}
