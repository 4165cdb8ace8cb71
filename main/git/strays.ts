// Finds work that a commit of the worktree would not hold.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from './git.ts';

const GITLINK = '160000';

/** The paths at which `tree` newly points to a commit that nobody else could fetch. */
export async function findUnpublishedRepositories(worktree: Git, baseSha: string, tree: string): Promise<string[]> {
  const fields = await worktree.fields(['diff-tree', '-r', '-z', '--ignore-submodules=none', baseSha, tree]);
  const links = fields.filter((_, index) => index % 2 === 1 && fields[index - 1]?.split(' ')[1] === GITLINK);
  if (links.length === 0) return [];
  const declared = await worktree.fields(['config', '-z', '--file=.gitmodules', '--get-regexp', '\\.path$'], {
    tolerate: [1],
  });
  const unpublished: string[] = [];
  for (const path of links) {
    const isSubmodule = declared.some((entry) => entry.endsWith(`\n${path}`));
    const inner = worktree.inWorktree(join(worktree.cwd, path));
    const hasOwnCommits =
      existsSync(join(inner.cwd, '.git')) &&
      (await inner.text(['rev-list', '-1', 'HEAD', '--not', '--remotes'])) !== '';
    if (!isSubmodule || hasOwnCommits) unpublished.push(path);
  }
  return unpublished;
}

/** Those with uncommitted edits, or with a branch that was never pushed. */
export async function findDirtySubmodules(worktree: Git): Promise<string[]> {
  if (!existsSync(join(worktree.cwd, '.gitmodules'))) return [];
  const unsaved = '$(git status --porcelain; git rev-list -1 --branches --not --remotes)';
  const script = `if [ -n "${unsaved}" ]; then printf '%s\\0' "$displaypath"; fi`;
  return worktree.fields(['submodule', '--quiet', 'foreach', '--recursive', script]);
}

/** Branches that hold a commit made in this worktree which its head lacks, and stashes made on its branch. */
export async function findStrayWork(worktree: Git, branch: string): Promise<string[]> {
  const made = (await worktree.text(['reflog', '--format=%H %gs'])).matchAll(/^(\w+) commit/gm);
  const containing = [...made].slice(0, 100).map(([, sha]) => `--contains=${sha}`);
  const args = ['for-each-ref', '--format=%(refname:short)', '--no-merged=HEAD', ...containing, 'refs/heads'];
  const branches = containing.length === 0 ? [] : (await worktree.text(args)).split('\n');
  const stashes = (await worktree.text(['stash', 'list', '--format=%gd %gs'])).split('\n');
  const own = stashes.filter((line) => line.includes(`n ${branch}: `)).map((line) => line.split(' ')[0] ?? '');
  return [...branches, ...own].filter((name) => name !== '');
}
