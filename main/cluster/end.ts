// Ends pods. Each is asked for its work and its cost before its Job is deleted, and again for as long as it lingers.
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode, type Problem, problemOf } from '../model/problem.ts';
import { CANCELLATIONS, type Cancellation } from '../model/run.ts';
import { SECOND } from '../model/time.ts';
import type { ClusterApi } from './api.ts';
import type { Clusters } from './clusters.ts';
import { mirror } from './mirror.ts';
import { ClusterError, mayPass } from './place.ts';
import { dropLease, isOwnLabel, leasedRuns, leasesDir, type PodRun } from './pod-run.ts';
import { hasEnded, lostWork, orderedEnding, recordLoss } from './record.ts';
import type { Sight } from './sight.ts';
import type { PodWatch, Trail } from './watch.ts';

/** Beyond its agent's grace. A pod that takes longer over its work is deleted meanwhile, and has its own grace to finish. */
const RECALL_MS = 15 * SECOND;
const AGAIN_MS = 2 * SECOND;
/** Waiting is given up, for now, when no pod has gone for this long. */
const PATIENCE_MS = 30 * SECOND;

export interface PodsStopped {
  survivors: number;
  warnings: string[];
  /** Whether another try may end the survivors. */
  isWorthRetrying: boolean;
}

interface Ender {
  clusters: Clusters;
  why: Cancellation;
  /** `over` is content with a pod in which nothing runs. */
  until: 'over' | 'gone';
  movedAt: number;
  signal?: AbortSignal | undefined;
}

/**
 * Ends one run's pod, and leaves its folder with an ending. Throws if the cluster has not confirmed that. Where the pod has
 * outlasted its grace, as on a dead node, it resolves to that trouble, and the lease stays.
 */
export async function endPod(
  clusters: Clusters,
  run: PodRun,
  why: Cancellation,
  signal?: AbortSignal,
): Promise<ClusterError | null> {
  const stuck = await endOne({ clusters, why, signal, until: 'over', movedAt: performance.now() }, run);
  if (!stuck) dropLease(run);
  return stuck;
}

/** Deletes every Job of a project, and checks that they and their pods are gone. It does nothing where it has had none. */
export async function stopPods(
  clusters: Clusters,
  stateDir: string,
  onCount?: (alive: number) => void,
): Promise<PodsStopped> {
  const stopped: PodsStopped = { survivors: 0, warnings: [], isWorthRetrying: false };
  const troubles = new Map<string, Problem>();
  const fail = (error: unknown, survivors: number): void => {
    troubles.set(problemOf(error).fix ?? problemOf(error).message, problemOf(error));
    stopped.survivors += survivors;
    stopped.isWorthRetrying ||= mayPass(error);
  };
  const runs = leasedRuns(stateDir);
  let alive = runs.length;
  const groups = Map.groupBy(runs, ({ order }) => JSON.stringify([order.terms.place, order.project]));
  const stopGroup = async (group: PodRun[]): Promise<void> => {
    const ender: Ender = { clusters, why: 'stopped', until: 'gone', movedAt: performance.now() };
    const ended = await Promise.all(
      group.map(async (run) => {
        const wasLive = !hasEnded(run);
        try {
          const stuck = await endOne(ender, run);
          if (stuck) fail(stuck, 1);
          const lost = wasLive && lostWork(run);
          if (lost) stopped.warnings.push(`The pod of ${run.order.id} could not hand over. ${lost}`);
          if (stuck) return [];
          onCount?.((alive -= 1));
          return [run];
        } catch (error) {
          fail(error, 1);
          return [];
        }
      }),
    );
    const [first] = group;
    try {
      if (first && stopped.survivors === 0 && isOwnLabel(stateDir, first.order.project))
        await clearLabel(clusters, first);
      ended.flat().forEach(dropLease);
    } catch (error) {
      fail(error, 1);
    }
  };
  await Promise.all([...groups.values()].map(stopGroup));
  for (const { message, fix } of troubles.values()) {
    const forGood = `If the cluster is gone for good, delete the files in ${leasesDir(stateDir)}.`;
    stopped.warnings.push(
      `Could not make sure that no pod is left. ${message}\n${[fix ?? [], forGood].flat().join(' ')}`,
    );
  }
  return stopped;
}

/** Resolves to what is wrong with a pod that has outlasted its grace, for which nothing more can be done. */
async function endOne(ender: Ender, run: PodRun): Promise<ClusterError | null> {
  const { folder, order } = run;
  try {
    // Before anything is read of it: whoever starts a pod marks that first, and then looks for this.
    if (!hasEnded(run)) folder.cancel(ender.why);
  } catch (error) {
    // A disk that takes nothing must not keep an agent running.
    if (!hasCode(error, 'ENOSPC', 'EDQUOT', 'EROFS', 'EACCES')) throw error;
  }
  const api = await ender.clusters.api(order.terms.place);
  const watch = ender.clusters.watch(order.terms.place, order.project);
  using trail = watch.follow(order.job);
  await watch.requireCurrent();

  let recalling: Promise<void> | null = null;
  let hindrance: string | null = null;
  const recall = (): Promise<void> =>
    (recalling ??= recallPod(api, run, trail, ender.why)
      .then(
        () => void (hindrance = null),
        (error: unknown) => void (hindrance = problemOf(error).message),
      )
      .finally(() => (recalling = null)));
  if (!hasEnded(run)) await Promise.race([recall(), delay(order.graceMs + RECALL_MS, null, { ref: false })]);

  let [isDiscarded, recallAt] = [false, performance.now() + AGAIN_MS];
  const urge = async ({ name, stage }: Sight): Promise<void> => {
    if (folder.has('pod-started') && !hasEnded(run)) {
      if (performance.now() < recallAt) return;
      await recall();
      recallAt = performance.now() + AGAIN_MS;
      if (hasEnded(run)) ender.movedAt = performance.now();
    } else if (!isDiscarded && stage !== 'gone') {
      await api.discardPod(name);
      isDiscarded = true;
    }
  };
  // A container that is just starting misses its signal, and a kubelet does not shorten a grace that it has begun.
  // A failure here must not spare the Job, and comes again below.
  if (trail.sight) await urge(trail.sight).catch(() => {});
  await api.deleteJob(order.job);
  ender.movedAt = performance.now();
  const stuck = await awaitEnd(ender, watch, trail, urge, () => (hasEnded(run) ? null : hindrance));
  recordLoss(run, trail.sight, orderedEnding(run) ?? { kind: ender.why, detail: CANCELLATIONS[ender.why] });
  return stuck;
}

async function recallPod(api: ClusterApi, run: PodRun, trail: Trail, otherwise: Cancellation): Promise<void> {
  if (trail.sight?.stage !== 'kept' || !run.folder.has('pod-started')) return;
  const why = run.folder.cancellation() ?? otherwise;
  await mirror({ api, run, trail, instructions: () => [{ kind: 'cancel', why }] }, trail.sight.name);
}

async function awaitEnd(
  ender: Ender,
  watch: PodWatch,
  trail: Trail,
  urge: (sight: Sight) => Promise<void>,
  hindrance: () => string | null,
): Promise<ClusterError | null> {
  for (; ; await trail.changed(AGAIN_MS)) {
    ender.signal?.throwIfAborted();
    await watch.requireCurrent();
    const { sight } = trail;
    if (!sight || sight.stage === 'gone' || sight.stage === ender.until) break;
    const where = `Pod ${sight.name}${sight.node === null ? '' : ` on the node ${sight.node}`}`;
    if (sight.node !== null && sight.goneBy !== null && Date.now() > sight.goneBy + PATIENCE_MS)
      return new ClusterError(
        `${where} has outlasted its grace.`,
        'If that node is dead, remove it from the cluster.',
        409,
      );
    await urge(sight);
    if (trail.sight !== sight || performance.now() - ender.movedAt < PATIENCE_MS) continue;
    const why = hindrance();
    throw why === null
      ? new ClusterError(`${where} has been deleted, and is not gone yet.`, 'See that its node is well.')
      : new ClusterError(
          `${where} has been deleted, and cannot hand its work over: ${why}`,
          'Mend that within ten minutes of the deletion, or what it did since its last checkpoint is lost.',
        );
  }
  ender.movedAt = performance.now();
  return null;
}

/** Until a fresh look finds nothing with the project's label, whether or not it has a lease. */
async function clearLabel(clusters: Clusters, { order: { terms, project } }: PodRun): Promise<void> {
  const [api, watch] = [await clusters.api(terms.place), clusters.watch(terms.place, project)];
  for (const start = performance.now(); ; await delay(SECOND / 4)) {
    const jobs = new Set<string>();
    await api.listJobs(watch.selector, ({ metadata }) => jobs.add(metadata?.name ?? ''));
    await Promise.all([...jobs].map((job) => api.deleteJob(job)));
    await api.listPods(watch.selector, ({ metadata }) => jobs.add(metadata?.name ?? ''));
    if (jobs.size === 0) return;
    if (performance.now() - start > PATIENCE_MS)
      throw new ClusterError(
        `These have been deleted, and are not gone yet: ${[...jobs].slice(0, 5).join(', ')}.`,
        null,
      );
  }
}
