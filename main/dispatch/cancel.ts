import { endPod } from '../cluster/end.ts';
import { isLeased, podRunIn } from '../cluster/pod-run.ts';
import { hasEnded } from '../cluster/record.ts';
import { endContainers } from '../executors/leases.ts';
import { runMarker } from '../executors/markers.ts';
import { sweep } from '../executors/sweep.ts';
import { stopEverything, type Stopped, withPodsStopped } from '../governance/stop.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { Actor } from '../model/audit.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import { type Cancellation, isCancellation, isUnderWay, type Run } from '../model/run.ts';
import { plural } from '../model/text.ts';
import { SECOND } from '../model/time.ts';
import { configOrDefault, endCancelled, importState } from './end.ts';
import { stopIdleLoops } from './loop-record.ts';
import type { Project } from './project.ts';

/** Ends every process, container and pod of one run or check, its keeper included. Throws if any is left. */
export async function sweepRun(project: Project, { id, folder }: Pick<Run, 'id' | 'folder'>): Promise<void> {
  const target = { marker: runMarker(project.store.dir, id), roots: new RunFolder(folder).processes() };
  const survivors = await sweep(target, graceOf(project));
  if (survivors > 0) {
    throw new Refusal(
      `${plural(survivors, 'process', 'processes')} of ${id} could not be ended.`,
      'They may belong to another user.',
    );
  }
  await endContainers(project.store.dir, target.marker);
  const pod = podRunIn(project.store.dir, new RunFolder(folder));
  if (pod && isLeased(pod)) await endPod(project.clusters, pod, 'killed');
}

/** Ends one run, from any process and in any phase. Its worktree is kept. */
export async function cancelRun(project: Project, id: string, why: Cancellation): Promise<void> {
  const run = project.store.runs.update(id, ({ phase, cancellation }) =>
    phase === 'ended' ? null : { cancellation: cancellation ?? why },
  );
  if (!run) return;
  for (const job of [run, ...project.store.checks.running().filter((check) => check.run === id)]) {
    const folder = new RunFolder(job.folder);
    folder.cancel(run.cancellation ?? why);
    folder.tryClaim(null);
    await sweepRun(project, job);
  }
  importState(project, run, new RunFolder(run.folder).lastState());
  endCancelled(project, id, why);
}

/** Stop all. The store is written last, so that one which is locked or full cannot hold up the killing. */
export async function stopFleet(
  project: Project,
  by: Actor,
  onCount: (alive: number) => void,
): Promise<Stopped & { killed: string[] }> {
  const { store } = project;
  const active = (): Run[] => store.runs.live().filter(isUnderWay);
  const caught = new Set<string>();
  const folders = (): RunFolder[] => {
    const runs = active();
    for (const { id } of runs) caught.add(id);
    return [...runs, ...store.checks.running()].map(({ folder }) => new RunFolder(folder));
  };
  const order = { stateDir: store.dir, graceMs: graceOf(project), folders, onCount };
  const stopHere = async (): Promise<Stopped> => {
    const first = await stopEverything(order);
    // A run that was admitted just before the latch fell was not in the first list.
    const second = await stopEverything(order);
    return { ...second, warnings: [...new Set([...second.warnings, ...first.warnings])] };
  };
  const stopped = await withPodsStopped(stopHere(), project.clusters, store.dir, onCount);
  const { survivors, warnings } = stopped;
  try {
    store.transaction(() => {
      store.settings.set('stopped', true);
      // A stop that keeps trying a cluster is one stop.
      const [last] = stopped.isPending ? store.audit.after(store.audit.last().id - 1, 1) : [];
      if (last?.event !== 'fleet.stopped' || last.actor !== by)
        project.record(by, 'fleet.stopped', { runs: [...caught], survivors });
    });
    store.transaction(() => {
      for (const run of active()) settleStopped(project, run);
      stopIdleLoops(project);
    });
    return { killed: [...caught].filter((id) => store.runs.get(id)?.outcome === 'killed'), ...stopped };
  } catch (error) {
    return {
      killed: [...caught],
      ...stopped,
      warnings: [...warnings, `Could not record the stop: ${problemOf(error).message}`],
    };
  }
}

/** A run that had already come to its own end keeps it, for the driver to act on. A loop's has its gate still to come. */
function settleStopped(project: Project, run: Run): void {
  const pod = podRunIn(project.store.dir, new RunFolder(run.folder));
  // It holds its slot and its cap until a driver, or another stop, has seen its pod end.
  if (pod && isLeased(pod) && !hasEnded(pod)) return;
  const state = new RunFolder(run.folder).lastState();
  importState(project, run, state);
  if (run.loop || !state?.ending || isCancellation(state.ending.kind)) endCancelled(project, run.id, 'stopped');
}

function graceOf(project: Project): number {
  return configOrDefault(project).agent.stop_grace_seconds * SECOND;
}
