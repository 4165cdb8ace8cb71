import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Git } from './git.ts';
import { treeOf } from './refs.ts';
import { changedLinks, undeclaredLinks } from './strays.ts';

/** What a worktree held before any agent was in it. */
export interface Start {
  baseSha: string;
  /** As setup left it. Null where there was no setup. */
  baselineTree: string | null;
}

interface Contents {
  /** Takes only what is to be published of the work since then. */
  since?: Start | null;
  /** Ignored files to take as well. */
  also?: string[];
}

/** In a sparse checkout, a plain `add` refuses new files outside the cone. */
const ADD = ['-c', 'core.sparseCheckout=false', 'add'];
const CHANGED = ['diff', '-z', '--name-only', '--no-renames'];

/** Saving must work with no identity set up and no signing key at hand. */
const SAVER = {
  GIT_AUTHOR_NAME: 'Signalbox',
  GIT_AUTHOR_EMAIL: 'signalbox@localhost',
  GIT_COMMITTER_NAME: 'Signalbox',
  GIT_COMMITTER_EMAIL: 'signalbox@localhost',
};

/** A tree of all that a worktree holds, untracked files included. Its own index is left as it is. */
export async function snapshotTree(worktree: Git, { since = null, also = [] }: Contents = {}): Promise<string> {
  const index = await worktree.text(['rev-parse', '--path-format=absolute', '--git-path', 'index']);
  return treeMadeBy(worktree, async (git, copy) => {
    // Git compares the index's time with its files' to catch an edit made in the same instant.
    if (existsSync(index)) await cp(index, copy, { preserveTimestamps: true });
    await stageWork(git, since);
    await onPaths(git, [...ADD, '--force'], also);
  });
}

/** The baseline once setup has run again and made `after` of `before`. Paths that an agent had changed stay the agent's. */
export async function renewBaseline(worktree: Git, start: Start, before: string, after: string): Promise<string> {
  const baseline = start.baselineTree ?? start.baseSha;
  const touched = new Set(await worktree.fields([...CHANGED, baseline, before]));
  const written = (await worktree.fields([...CHANGED, before, after])).filter((path) => !touched.has(path));
  return treeMadeBy(worktree, async (git) => {
    await git.run(['read-tree', baseline]);
    await onPaths(git, ['reset', '--quiet', after], written);
  });
}

/** A commit of `tree` that reaches every one of `parents`. Where the only parent already is that, it is the parent. */
export async function commitSnapshot(git: Git, tree: string, parents: string[]): Promise<string> {
  const [only, ...others] = new Set(parents);
  if (only !== undefined && others.length === 0 && (await treeOf(git, only)) === tree) return only;
  return commitWith(git, tree, parents, 'Save unpublished work');
}

export function commitWith(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const links = [...new Set(parents)].flatMap((parent) => ['-p', parent]);
  return git.withEnv(SAVER).text(['commit-tree', '--no-gpg-sign', ...links, tree], { input: `${message}\n` });
}

/** Returns the ref. Its name holds the commit, so saving never overwrites other work. */
export async function saveCommit(git: Git, label: string, sha: string): Promise<string> {
  const ref = `refs/signalbox/saved/${label}-${sha.slice(0, 10)}`;
  await git.run(['update-ref', ref, sha]);
  return ref;
}

/** Stages everything. With `start`, not what setup wrote and the agent left alone, nor a link that nobody could follow. */
export async function stageWork(worktree: Git, start: Start | null): Promise<void> {
  await worktree.run([...ADD, '--all']);
  if (start === null) return;
  const { baseSha, baselineTree } = start;
  if (baselineTree !== null) {
    const touched = new Set(await worktree.fields([...CHANGED, '--cached', baselineTree]));
    const written = await worktree.fields([...CHANGED, baseSha, baselineTree]);
    await onPaths(
      worktree,
      ['reset', '--quiet'],
      written.filter((path) => !touched.has(path)),
    );
  }
  const clones = await undeclaredLinks(worktree, await changedLinks(worktree, '--cached', baseSha));
  await onPaths(worktree, ['reset', '--quiet', baseSha], clones);
}

/** `stage` is given an index of its own, which does not exist yet. */
async function treeMadeBy(worktree: Git, stage: (git: Git, index: string) => Promise<void>): Promise<string> {
  const scratch = await mkdtemp(join(tmpdir(), 'signalbox-index-'));
  try {
    const index = join(scratch, 'index');
    const git = worktree.withEnv({ GIT_INDEX_FILE: index });
    await stage(git, index);
    return await git.text(['write-tree']);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function onPaths(git: Git, args: string[], paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  await git.run(['--literal-pathspecs', ...args, '--pathspec-from-file=-', '--pathspec-file-nul'], {
    input: paths.join('\0'),
  });
}
