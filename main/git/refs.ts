import type { Git } from './git.ts';

/** Null where there is no such commit. */
export async function resolveCommit(git: Git, revision: string): Promise<string | null> {
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`];
  return (await git.text(args, { tolerate: [1] })) || null;
}

export async function treeOf(git: Git, commit: string): Promise<string> {
  return git.text(['rev-parse', '--verify', `${commit}^{tree}`]);
}

/** A commit that this repository does not have is no ancestor. */
export async function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  const { exitCode } = await git.run(['merge-base', '--is-ancestor', ancestor, descendant], { tolerate: [1, 128] });
  return exitCode === 0;
}

/** More names than this are not put on a command line. */
const NAMES_ASKED = 50;

/** Local branches with their commits: those of `names`, and maybe others. With `mergedInto`, only those that it contains. */
export async function listBranches(
  git: Git,
  names: string[] | null,
  mergedInto?: string,
): Promise<Map<string, string>> {
  const filter = mergedInto === undefined ? [] : [`--merged=${mergedInto}`];
  const refs = names && names.length <= NAMES_ASKED ? names.map((name) => `refs/heads/${name}`) : ['refs/heads'];
  const text = await git.text(['for-each-ref', '--format=%(objectname) %(refname:lstrip=2)', ...filter, ...refs]);
  return new Map([...text.matchAll(/^(\S+) (.+)$/gm)].map(([, sha = '', name = '']) => [name, sha]));
}

/** Null on a detached head. */
export async function currentBranch(git: Git): Promise<string | null> {
  const ref = await git.text(['symbolic-ref', '--quiet', 'HEAD'], { tolerate: [1] });
  return ref.replace('refs/heads/', '') || null;
}
