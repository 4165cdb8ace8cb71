import { clearStaleLocks, tidyHead } from '../git/commit.ts';
import { type Git, GitError } from '../git/git.ts';
import { treeOf } from '../git/refs.ts';
import { snapshotTree } from '../git/snapshot.ts';
import { changedLinks, findNestedWork, findStrayWork, ignoredAmong, undeclaredLinks } from '../git/strays.ts';
import { RunFolder } from '../keeper/folder.ts';
import { filesWrittenIn } from '../keeper/transcript.ts';
import { agentFolder, type Run } from '../model/run.ts';
import type { Instant } from '../model/time.ts';
import { Box } from '../sandbox/box.ts';
import { worktreeOf } from './confined.ts';
import type { Project } from './project.ts';

/** `caveats` name what the agent did or tried that its pull request will not hold. */
export type Work = { changed: boolean; caveats: string[] } | { flaw: string };

const NAMED = 10;

/** What a run has to publish. One with no changes but work elsewhere is flawed. None with caveats has its item closed. */
export async function examineWork(project: Project, run: Run): Promise<Work> {
  const inClone = new Box(run.workspace.path).state();
  if (inClone?.flaw) return { flaw: inClone.flaw };
  if (run.sandbox && !inClone) return { flaw: "The sandbox's clone was removed before its work had been brought out." };
  try {
    const worktree = await worktreeOf(project.git, run);
    await clearStaleLocks(worktree);
    const flaw = await tidyHead(worktree, run.workspace.localBranch);
    return flaw === null ? await examineTree(project, worktree, run) : { flaw };
  } catch (error) {
    if (error instanceof GitError) return { flaw: `The worktree cannot be read. ${error.message}` };
    throw error;
  }
}

/** When an agent was first let into this run's worktree. What is older is setup's. */
export function agentSince(project: Project, run: Run): Instant {
  return Math.min(
    ...runsInWorktree(project, run).map(({ progress }) => progress.attempts[0]?.startedAt ?? project.clock()),
  );
}

function runsInWorktree({ store }: Project, run: Run): Run[] {
  return store.runs.ofItem(run.tracker, run.item).filter(({ workspace }) => workspace.path === run.workspace.path);
}

/** The files that agents wrote in this run's worktree, by their own account. */
export function writtenFiles(project: Project, run: Run): string[] {
  const written = runsInWorktree(project, run).flatMap(({ folder }) =>
    filesWrittenIn(new RunFolder(folder), agentFolder(run)),
  );
  return [...new Set(written)];
}

async function examineTree(project: Project, worktree: Git, run: Run): Promise<Work> {
  const { baseSha, baselineTree, localBranch } = run.workspace;
  const since = agentSince(project, run);
  const tree = await snapshotTree(worktree, { since: run.workspace });
  const differs = tree !== (await treeOf(worktree, baseSha));
  const changed = differs && tree !== baselineTree;
  const inClone = new Box(run.workspace.path).state();
  const nested = inClone?.nested ?? (await findNestedWork(worktree, since));
  const links = await changedLinks(worktree, baselineTree ?? baseSha, await snapshotTree(worktree));
  const dangling = links.filter((path) => nested.includes(path));
  if (dangling.length > 0) {
    return {
      flaw: `The agent's work is in a repository of its own, which a pull request cannot carry: ${list(dangling)}.`,
    };
  }

  const elsewhere = [
    ...say('Work inside a submodule or another repository', nested),
    ...say('Work that the agent put elsewhere', inClone?.strays ?? (await findStrayWork(worktree, localBranch, since))),
  ];
  if (!changed && elsewhere.length > 0)
    return { flaw: ['The agent changed nothing that can be published.', ...elsewhere].join('\n') };
  const caveats = [
    ...elsewhere,
    ...say('Files that the agent wrote and git ignores', await ignoredAmong(worktree, writtenFiles(project, run))),
    ...say('Repositories that the agent cloned', await undeclaredLinks(worktree, links)),
    ...say('Tool calls that were denied', run.progress.denied),
    ...(differs && !changed ? ['The agent committed only what setup had written.'] : []),
  ];
  return { changed, caveats };
}

function say(what: string, names: string[]): string[] {
  return names.length === 0 ? [] : [`${what}: ${list(names)}.`];
}

function list(names: string[]): string {
  return [...names.slice(0, NAMED), ...(names.length > NAMED ? [`${names.length - NAMED} more`] : [])].join(', ');
}
