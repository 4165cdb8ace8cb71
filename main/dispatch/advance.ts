import { isStopped } from '../governance/latch.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { Keepers } from '../keeper/launch.ts';
import { isWithheld, type Run } from '../model/run.ts';
import { cancelRun } from './cancel.ts';
import { concludeRun } from './conclude.ts';
import { importState } from './end.ts';
import { prepareRun } from './prepare.ts';
import type { Project } from './project.ts';
import { publishRun } from './publish.ts';
import { retireWorktree } from './worktree.ts';

/**
 * Does whatever is next for one item's runs. A driver makes one such call per item at a time, so the item's branch
 * and worktrees are never changed from two sides.
 */
export async function advanceItem(project: Project, keepers: Keepers, tracker: string, item: string): Promise<void> {
  const { store, clock } = project;
  const latest = store.runs.latestOfItem(tracker, item);
  if (latest && latest.phase !== 'ended') return advanceRun(project, keepers, latest);

  const awaited = store.queueNotes.get(tracker, item).retry?.continues;
  for (const run of store.runs.ofItem(tracker, item)) {
    if (run.pruneAt !== null && run.pruneAt <= clock() && run.id !== awaited) await retireWorktree(project, run);
  }
}

async function advanceRun(project: Project, keepers: Keepers, run: Run): Promise<void> {
  const { store, clock } = project;
  const isClosed =
    (run.phase === 'running' || isWithheld(run)) && store.items.get(run.tracker, run.item)?.state === 'closed';
  const isCaught = run.phase === 'preparing' && isStopped(store);
  const cancellation = run.cancellation ?? (isClosed ? 'item_closed' : isCaught ? 'stopped' : null);
  if (cancellation) return cancelRun(project, run.id, cancellation);

  switch (run.phase) {
    case 'preparing':
      return prepareRun(await project.connect(), run);
    case 'running': {
      const { state, ending } = keepers.tend(new RunFolder(run.folder));
      importState(project, run, state);
      return ending ? concludeRun(project, store.runs.get(run.id) ?? run, ending) : undefined;
    }
    case 'publishing':
      // Publishing runs the repository's hooks, so it waits out a stop too.
      if (isStopped(store) || isWithheld(run) || (run.publishFailure?.retryAt ?? 0) > clock()) return;
      return publishRun(await project.connect(), run);
    case 'ended':
      return;
  }
}
