import { existsSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import { tidyHead } from '../git/commit.ts';
import { type Git, GitError } from '../git/git.ts';
import { treeOf } from '../git/refs.ts';
import { type SetupChanges, snapshotTree } from '../git/snapshot.ts';
import { findDirtySubmodules, findStrayWork, findUnpublishedRepositories } from '../git/strays.ts';
import { RunFolder } from '../keeper/folder.ts';
import { filesWritten } from '../keeper/transcript.ts';
import type { Run, Workspace } from '../model/run.ts';
import type { Project } from './project.ts';

/** `caveats` name what the agent did or tried that its pull request will not hold. */
export type Work = { changed: boolean; caveats: string[] } | { flaw: string };

const NAMED = 10;

/** What a run has to publish. One with no changes but work elsewhere is flawed, so that its item is not closed. */
export async function examineWork(project: Project, run: Run): Promise<Work> {
  const worktree = project.git.inWorktree(run.workspace.path);
  try {
    const flaw = await tidyHead(worktree, run.workspace.localBranch);
    return flaw === null ? await examineTree(project, worktree, run) : { flaw };
  } catch (error) {
    if (error instanceof GitError) return { flaw: `The worktree cannot be read. ${error.message}` };
    throw error;
  }
}

export function setupChangesOf({ baseSha, baselineTree }: Workspace): SetupChanges | null {
  return baselineTree === null ? null : { from: baseSha, tree: baselineTree };
}

/** The files that agents wrote in this run's worktree, by their own account, and that git ignores. */
export async function ignoredWork({ git, store }: Project, run: Run): Promise<string[]> {
  const { path } = run.workspace;
  const written = store.runs
    .ofItem(run.tracker, run.item)
    .filter(({ workspace }) => workspace.path === path)
    .flatMap(({ folder }) => filesWritten(new RunFolder(folder)))
    .map((file) => relative(path, resolve(path, file)))
    .filter((file) => file !== '' && !file.startsWith('..') && !isAbsolute(file) && existsSync(resolve(path, file)));
  const ignored = new Set<string>();
  const worktree = git.inWorktree(path);
  // Git gives up, with 128, at a path inside a submodule or behind a link. The rest are then asked about singly.
  const ask = async (files: string[]): Promise<void> => {
    const options = { input: files.join('\0'), tolerate: [1, 128] };
    const { stdout, exitCode } = await worktree.run(['check-ignore', '-z', '--stdin'], options);
    if (exitCode === 128 && files.length > 1) for (const file of files) await ask([file]);
    else for (const file of stdout.split('\0')) if (file !== '') ignored.add(file);
  };
  if (written.length > 0) await ask([...new Set(written)]);
  return [...ignored];
}

async function examineTree(project: Project, worktree: Git, run: Run): Promise<Work> {
  const { baseSha, baselineTree, localBranch } = run.workspace;
  const tree = await snapshotTree(worktree, { without: setupChangesOf(run.workspace) });
  const changed = tree !== baselineTree && tree !== (await treeOf(worktree, baseSha));
  const dangling = await findUnpublishedRepositories(worktree, baseSha, tree);
  if (changed && dangling.length > 0) {
    return {
      flaw: `The agent's work is in a repository of its own, which a pull request cannot carry: ${list(dangling)}.`,
    };
  }

  const leftOut = [
    ...say('Uncommitted edits inside a submodule', await findDirtySubmodules(worktree)),
    ...say('Files that the agent wrote and git ignores', await ignoredWork(project, run)),
    ...(changed ? [] : say('Work that the agent put elsewhere', await findStrayWork(worktree, localBranch))),
  ];
  if (!changed && leftOut.length > 0)
    return { flaw: ['The agent changed nothing that can be published.', ...leftOut].join('\n') };
  return { changed, caveats: [...leftOut, ...say('Tool calls that were denied', run.progress.denied)] };
}

function say(what: string, names: string[]): string[] {
  return names.length === 0 ? [] : [`${what}: ${list(names)}.`];
}

function list(names: string[]): string {
  return [...names.slice(0, NAMED), ...(names.length > NAMED ? [`${names.length - NAMED} more`] : [])].join(', ');
}
