import type { Git } from './git.ts';

/** Null where there is no such commit. */
export async function resolveCommit(git: Git, revision: string): Promise<string | null> {
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`];
  return (await git.text(args, { tolerate: [1] })) || null;
}

export async function hasObject(git: Git, id: string): Promise<boolean> {
  return git.test(['cat-file', '-e', id]);
}

export async function treeOf(git: Git, commit: string): Promise<string> {
  return git.text(['rev-parse', '--verify', `${commit}^{tree}`]);
}

/** A commit that this repository does not have is no ancestor. */
export async function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  const { exitCode } = await git.run(['merge-base', '--is-ancestor', ancestor, descendant], { tolerate: [1, 128] });
  return exitCode === 0;
}

/** The commits of those of these local branches that exist. Unlike a listing, it reads no other branch's ref. */
export async function findBranches(git: Git, names: string[]): Promise<Map<string, string>> {
  const input = names.map((name) => `refs/heads/${name} ${name}\n`).join('');
  return byName(await git.text(['cat-file', '--buffer', '--batch-check=%(objectname) %(rest)'], { input }));
}

/** Local branches with their commits. With `mergedInto`, only those that it contains. */
export async function listBranches(git: Git, mergedInto?: string): Promise<Map<string, string>> {
  const filter = mergedInto === undefined ? [] : [`--merged=${mergedInto}`];
  return byName(
    await git.text(['for-each-ref', '--format=%(objectname) %(refname:lstrip=2)', ...filter, 'refs/heads']),
  );
}

/** Null on a detached head. */
export async function currentBranch(git: Git): Promise<string | null> {
  const ref = await git.text(['symbolic-ref', '--quiet', 'HEAD'], { tolerate: [1] });
  return ref.replace('refs/heads/', '') || null;
}

function byName(lines: string): Map<string, string> {
  return new Map([...lines.matchAll(/^([\da-f]+) (.+)$/gm)].map(([, sha = '', name = '']) => [name, sha]));
}
