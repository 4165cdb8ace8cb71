import { problemOf, Refusal } from '../model/problem.ts';
import { type Git, GitError } from './git.ts';
import { currentBranch, findBranches, isAncestor, listBranches, resolveCommit } from './refs.ts';
import { remoteDefaultBranch } from './remote.ts';
import type { SharedGit } from './shared.ts';

export interface Base {
  name: string;
  sha: string;
}

export interface BaseName {
  name: string;
  /** The local branch's commit, if that was seen on the way. */
  localSha?: string | undefined;
}

const FIX = 'Set branches.base to the branch that pull requests should go into.';

/** The name of the base where pull requests are on the remote. */
export async function remoteBaseName(git: Git, remote: string): Promise<BaseName> {
  const name = await remoteDefaultBranch(git, remote);
  if (name === null) throw new Refusal(`The remote ${remote} has no default branch.`, FIX);
  return { name };
}

/** The name of the base where pull requests stay in the repository. */
export async function localBaseName(git: Git, remote: string | null): Promise<BaseName> {
  const pointer =
    remote && (await git.text(['symbolic-ref', '--quiet', `refs/remotes/${remote}/HEAD`], { tolerate: [1] }));
  const candidates = [pointer?.replace(`refs/remotes/${remote}/`, '') || [], 'main', 'master'].flat();
  const branches = await findBranches(git, candidates);
  const found = candidates.find((candidate) => branches.has(candidate));
  if (found === undefined && (await listBranches(git)).size === 0)
    throw new Refusal('This repository has no commit to start from.', 'Make a first commit.');
  const name = found ?? (await currentBranch(git));
  if (name === null) throw new Refusal('There is no main or master branch, and none is checked out.', FIX);
  return { name, localSha: branches.get(name) };
}

export async function fetchRemoteBase(git: Git, shared: SharedGit, remote: string, name: string): Promise<Base> {
  try {
    return { name, sha: await shared.fetch(git, remote, name) };
  } catch (error) {
    throw new Refusal(
      `Cannot fetch the base branch ${name} from ${remote}. ${problemOf(error).message}`,
      `Check that git fetch ${remote} ${name} works without asking anything, and check branches.base.`,
    );
  }
}

/** The local branch, or the remote's where that is simply ahead of it. No remote is needed, or has to answer. */
export async function findLocalBase(
  git: Git,
  shared: SharedGit,
  remote: string | null,
  { name, localSha }: BaseName,
): Promise<Base> {
  const local = localSha ?? (await resolveCommit(git, `refs/heads/${name}`));
  const fetched = remote === null ? null : await shared.fetch(git, remote, name).catch(whenOffline);
  const sha = fetched !== null && (local === null || (await isAncestor(git, local, fetched))) ? fetched : local;
  if (sha === null) throw missingBase(name);
  return { name, sha };
}

export function missingBase(name: string): Refusal {
  return new Refusal(`The base branch ${name} does not exist.`, FIX);
}

function whenOffline(error: unknown): null {
  if (error instanceof GitError) return null;
  throw error;
}
