import { statSync } from 'node:fs';
import type { Limiter } from '../model/limiter.ts';
import { problemOf } from '../model/problem.ts';
import type { Ending } from '../model/run.ts';
import { backoff, formatDuration, MINUTE, SECOND } from '../model/time.ts';
import type { ClusterApi } from './api.ts';
import type { Clusters } from './clusters.ts';
import { endPod } from './end.ts';
import { jobFor } from './job.ts';
import { mirror } from './mirror.ts';
import { ClusterError, CommandFailed } from './place.ts';
import { dropLease, isLeased, type PodRun, takeLease } from './pod-run.ts';
import type { Instruction } from './protocol.ts';
import { hasEnded, orderedEnding, recordLoss, recordWaiting } from './record.ts';
import type { Sight } from './sight.ts';
import { supplyPod } from './supply.ts';
import type { PodWatch, Trail } from './watch.ts';

/** What the followers of one driver share. */
export interface Following {
  clusters: Clusters;
  env: NodeJS.ProcessEnv;
  isStopped(): boolean;
  supplies: Limiter;
  signal: AbortSignal;
}

const LOOK_MS = 5 * SECOND;
/** A registry may fail for a moment, and a Secret may be in the middle of being replaced. */
const LITTLE_HOPE_MS = 2 * MINUTE;
const SUPPLY_TRIES = 6;
const LOST: Ending = { kind: 'pod_lost', detail: 'Its pod is gone from the cluster.' };

/** Takes one run from its plan to its ending. It keeps only marks in the run's folder, so a new one adopts where the last left off. */
export class Follower {
  readonly #shared: Following;
  readonly #run: PodRun;
  readonly #watch: PodWatch;
  readonly #trail: Trail;
  #since = performance.now();
  #isSupplied = false;
  #obstacleSince: number | null = null;

  constructor(shared: Following, run: PodRun) {
    const { terms, project, job } = run.order;
    this.#shared = shared;
    this.#run = run;
    this.#watch = shared.clusters.watch(terms.place, project);
    this.#trail = this.#watch.follow(job);
  }

  /** What keeps it from seeing its cluster. */
  get trouble(): unknown {
    return this.#watch.trouble;
  }

  wake(): void {
    this.#trail.wake();
  }

  /** Resolves when the run has an ending, whoever gave it one, or the driver closes. */
  async follow(): Promise<void> {
    const [run, { signal, clusters }] = [this.#run, this.#shared];
    using trail = this.#trail;
    for (let failures = 0; !signal.aborted && !hasEnded(run);) {
      const [start, seen] = [performance.now(), trail.sight];
      try {
        await this.#step(await clusters.api(run.order.terms.place));
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        const wasFollowing = run.folder.has('pod-started') && performance.now() - start > 6 * LOOK_MS;
        failures = wasFollowing ? 1 : failures + 1;
        // A stream that breaks once is simply taken up again.
        if (failures > 1) this.#noteTrouble(error, failures);
        const why = failures > 1 && run.folder.cancellation();
        // An order that cannot be sent in is carried out by deleting the Job. What fails here has just been noted.
        if (why) await endPod(clusters, run, why, signal).catch(() => {});
      }
      if (trail.sight === seen && !signal.aborted && !hasEnded(run))
        await trail.changed(failures === 0 ? LOOK_MS : backoff(failures, SECOND / 4, 3 * LOOK_MS));
    }
  }

  async #step(api: ClusterApi): Promise<void> {
    const run = this.#run;
    const ordered = this.#orderedEnding();
    // Whoever acts on the ending deletes the Job.
    if (ordered && !run.folder.has('pod-started')) return recordLoss(run, this.#trail.sight, ordered);
    if (!run.folder.has('job-made')) return this.#makeJob(api).then(() => this.#step(api));
    await this.#watch.requireCurrent();
    const { sight } = this.#trail;
    if (sight === null) return this.#awaitPod();
    const isPastGrace = sight.goneBy !== null && Date.now() > sight.goneBy + LOOK_MS;
    if (sight.stage === 'over' || sight.stage === 'gone' || isPastGrace) return this.#lose(sight.fate ?? LOST);
    if (sight.stage === 'kept') {
      if (!run.folder.has('pod-started') && sight.fate) return this.#lose(sight.fate);
      if (!run.folder.has('pod-started') && sight.obstacle) return this.#awaitStart(sight);
      const { signal } = this.#shared;
      return mirror({ api, run, trail: this.#trail, instructions: () => this.#instructions(), signal }, sight.name);
    }
    if (sight.stage === 'open' && !this.#isSupplied) return this.#supply(api, sight);
    return this.#awaitStart(sight);
  }

  async #makeJob(api: ClusterApi): Promise<void> {
    const run = this.#run;
    const wasLeased = isLeased(run);
    if (!run.folder.state()) recordWaiting(run, null, 'Making its Job');
    takeLease(run);
    // A stop sets its latch and then reads the leases, so one of the two sees the other.
    if (this.#orderedEnding()) {
      if (!wasLeased) dropLease(run);
      throw new Error('It was ended before its Job was made.');
    }
    try {
      await api.createJob(jobFor(run.order, 'keep'));
    } finally {
      // A stop may have looked for it just before it was there. With its lease, it is looked for again.
      if (run.folder.cancellation() !== null) takeLease(run);
    }
    run.folder.mark('job-made');
    this.#since = performance.now();
  }

  async #awaitPod(): Promise<void> {
    const run = this.#run;
    const waiting = 'Waiting for the cluster to make its pod';
    const hasHadPod = Boolean(run.folder.state()?.progress.pod?.name);
    if (hasHadPod) return (await this.#watch.look(run.order.job)) ? undefined : this.#lose(LOST);
    if (performance.now() - this.#since < LOOK_MS) return recordWaiting(run, null, waiting);
    const { takenAt, jobs, refusals } = await this.#watch.census();
    if (this.#trail.sight || takenAt < this.#since) return;
    if (!jobs.has(run.order.job)) return this.#lose({ kind: 'pod_lost', detail: 'Its Job is gone from the cluster.' });
    const refusal = refusals.get(run.order.job);
    const detail = refusal === undefined ? waiting : `The cluster refuses its pod: ${refusal}`;
    if (this.#isOverdue() && !(await this.#watch.look(run.order.job)))
      this.#giveUp({ kind: 'pod_not_started', detail });
    else recordWaiting(run, null, detail);
  }

  async #supply(api: ClusterApi, sight: Sight): Promise<void> {
    const { folder, order } = this.#run;
    const { env, supplies, signal } = this.#shared;
    recordWaiting(this.#run, sight, 'Sending the checkout to its pod');
    const variables = Object.fromEntries(order.fromHere.map((name) => [name, env[name]]));
    const files = {
      'plan.json': folder.text('plan.json'),
      'prompt.md': folder.text('prompt.md'),
      'variables.json': JSON.stringify(variables),
    };
    await supplies.run(() => supplyPod(api, sight.name, order.box, files, signal));
    this.#isSupplied = true;
  }

  async #awaitStart(sight: Sight): Promise<void> {
    const { obstacle, node } = sight;
    const hasLittleHope = obstacle !== null && obstacle.hope !== 'much';
    this.#obstacleSince = hasLittleHope ? (this.#obstacleSince ?? performance.now()) : null;
    const isHopeless =
      obstacle?.hope === 'none' || performance.now() - (this.#obstacleSince ?? Infinity) > LITTLE_HOPE_MS;
    const detail = obstacle?.detail ?? (node === null ? 'Waiting for a node' : 'Starting its pod');
    if (obstacle && isHopeless) return this.#lose({ kind: obstacle.kind, detail });
    // One that has got as far as its supply has waited for the console, and not for the cluster.
    if (!this.#isSupplied && this.#isOverdue() && (await this.#watch.look(sight.job))?.stage === 'pending')
      return this.#giveUp({ kind: obstacle?.kind ?? 'pod_not_started', detail });
    recordWaiting(this.#run, sight, detail);
  }

  #instructions(): Instruction[] {
    const { folder } = this.#run;
    // Whoever ends a pod orders that first, and then looks for this mark.
    if (!folder.has('pod-started')) folder.mark('pod-started');
    this.#orderedEnding();
    const why = folder.cancellation();
    if (why) return [{ kind: 'cancel', why }];
    return folder.isPauseAsked() ? [{ kind: 'pause' }, { kind: 'start' }] : [{ kind: 'start' }];
  }

  #orderedEnding(): Ending | null {
    if (this.#shared.isStopped()) this.#run.folder.cancel('stopped');
    return orderedEnding(this.#run);
  }

  #noteTrouble(error: unknown, failures: number): void {
    const run = this.#run;
    const { message } = problemOf(error);
    if (run.folder.has('pod-started'))
      return recordWaiting(run, this.#trail.sight, `Out of touch with its pod, where its caps still hold. ${message}`);
    const isInvalid =
      error instanceof ClusterError && (error.status === 400 || error.status === 422) && !run.folder.has('job-made');
    if (isInvalid || (error instanceof CommandFailed && failures >= SUPPLY_TRIES))
      this.#lose({ kind: 'pod_not_started', detail: message });
    else if (performance.now() - this.#since > run.order.terms.startMs && !this.trouble)
      this.#giveUp({ kind: 'pod_not_started', detail: message });
    else recordWaiting(run, this.#trail.sight, message);
  }

  #isOverdue(): boolean {
    const { folder, order } = this.#run;
    const madeAt = statSync(folder.path('job-made')).mtimeMs;
    // A pod may have waited for its supply all that time, and be starting just now.
    return (
      Date.now() - madeAt > order.terms.startMs &&
      performance.now() - this.#since > Math.min(order.terms.startMs, MINUTE)
    );
  }

  #giveUp({ kind, detail }: Ending): void {
    const waited = formatDuration(this.#run.order.terms.startMs);
    this.#lose({ kind, detail: `${detail}\nIt did not start within ${waited} (sandbox.kubernetes.start_minutes).` });
  }

  #lose(cause: Ending): void {
    recordLoss(this.#run, this.#trail.sight, orderedEnding(this.#run) ?? cause);
  }
}
