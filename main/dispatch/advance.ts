import { runMarker } from '../executors/markers.ts';
import { isStopped } from '../governance/latch.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { Keepers } from '../keeper/launch.ts';
import { type Cancellation, type Ending, isUnderWay, isWithheld, type Run } from '../model/run.ts';
import { isPod } from '../sandbox/terms.ts';
import type { Cleared } from './agent-plan.ts';
import { cancelRun } from './cancel.ts';
import { collect } from './collect.ts';
import { concludeRun } from './conclude.ts';
import { importState } from './end.ts';
import { type OnCleared, prepareRun } from './prepare.ts';
import type { Context, Project } from './project.ts';
import { isBackingOff, publishRun } from './publish.ts';
import { isNeededByLoop, saveInPlace } from './loop-worktree.ts';
import { retireWorktree } from './worktree.ts';

/** What a run does in each phase, unless it implements an item. Claims, cancellation, failures and back-offs are the same for all. */
export interface Phases {
  plan?: (context: Context, run: Run, onCleared: OnCleared) => Promise<void>;
  conclude?: (project: Project, run: Run, ending: Ending) => Promise<void>;
  publish?: (context: Context, run: Run) => Promise<void>;
}

/**
 * Does whatever is next for one item's runs. A driver makes one such call per item at a time, so the item's branch
 * and worktrees are never changed from two sides.
 */
export async function advanceItem(project: Project, keepers: Keepers, tracker: string, item: string): Promise<void> {
  const latest = project.store.runs.latestOfItem(tracker, item);
  if (!latest || latest.phase === 'ended') return pruneRuns(project, tracker, item);
  if (!latest.errand) await advanceRun(project, keepers, latest, {});
}

/** Brings out, saves and removes what the item's ended runs have left. */
export async function pruneRuns(project: Project, tracker: string, item: string): Promise<void> {
  const { store, clock } = project;
  const awaited = store.queueNotes.get(tracker, item).retry?.continues;
  for (const run of store.runs.ofItem(tracker, item)) {
    if (run.phase !== 'ended') continue;
    // It takes a container, so it waits out a stop.
    if (run.workspace.isInClone && isStopped(store)) continue;
    const now = run.workspace.isInClone ? await collect(project, run) : run;
    if (run.pruneAt === null || run.pruneAt > clock() || run.id === awaited) continue;
    await (isNeededByLoop(project, now) ? saveInPlace(project, now) : retireWorktree(project, now));
  }
}

/** Why a live run is to be ended from outside, if it is. */
export function cancellationOf({ store }: Project, run: Run): Cancellation | null {
  const isAtWork = run.phase === 'running' || run.phase === 'verifying' || isWithheld(run);
  if (run.cancellation) return run.cancellation;
  if (isAtWork && store.items.get(run.tracker, run.item)?.state === 'closed') return 'item_closed';
  // A run that is running hears of a stop from its keeper.
  return run.phase !== 'running' && isUnderWay(run) && isStopped(store) ? 'stopped' : null;
}

export async function advanceRun(project: Project, keepers: Keepers, run: Run, phases: Phases): Promise<void> {
  const { store, clock } = project;
  const cancellation = cancellationOf(project, run);
  if (cancellation) return cancelRun(project, run.id, cancellation);

  switch (run.phase) {
    case 'preparing':
      return prepareAndLaunch(project, keepers, run, phases);
    case 'running': {
      const { state, ending } = keepers.tend(new RunFolder(run.folder));
      if (!ending) return;
      importState(project, run, state);
      return concludeRun(project, store.runs.get(run.id) ?? run, ending, phases.conclude);
    }
    case 'publishing':
      // Publishing runs the repository's hooks, so it waits out a stop too.
      if (isStopped(store) || isWithheld(run) || isBackingOff(run, clock())) return;
      return publishRun(await project.connect(), run, phases.publish);
    case 'verifying':
    case 'ended':
      return;
  }
}

/** The keeper is the slowest part of a start, so it loads while the worktree is made. */
async function prepareAndLaunch(project: Project, keepers: Keepers, run: Run, phases: Phases): Promise<void> {
  const folder = new RunFolder(run.folder);
  const onCleared = ({ passEnv, agent, terms }: Cleared): void => {
    if (!terms || !isPod(terms))
      keepers.startEarly(folder, runMarker(project.store.dir, run.id), [...passEnv, ...agent.passEnv]);
  };
  try {
    await prepareRun(await project.connect(), run, phases.plan, onCleared);
    const now = project.store.runs.get(run.id);
    if (now?.phase === 'running' && !cancellationOf(project, now)) keepers.tend(folder);
  } finally {
    keepers.dismiss(folder);
  }
}
