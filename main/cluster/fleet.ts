import { setMaxListeners } from 'node:events';
import type { RunFolder } from '../keeper/folder.ts';
import type { KeeperReport } from '../keeper/launch.ts';
import { Limiter } from '../model/limiter.ts';
import { endPod } from './end.ts';
import { Follower, type Following } from './follower.ts';
import { hasLapsed, leasedJobs, leasedRuns, podRunIn } from './pod-run.ts';
import { hasEnded } from './record.ts';

/** Each holds a kit in memory, and they share one uplink. */
const SUPPLIES_AT_ONCE = 8;

/** A driver's runs in pods. It has a connection to each pod that is at work, and no process. */
export class PodFleet {
  readonly #stateDir: string;
  readonly #shared: Following;
  readonly #onEnd: () => void;
  readonly #closing = new AbortController();
  readonly #followers = new Map<string, { job: string; follower: Follower; done: Promise<void> }>();
  readonly #failures = new Map<string, unknown>();

  constructor(stateDir: string, shared: Pick<Following, 'clusters' | 'env' | 'isStopped'>, onEnd: () => void) {
    this.#stateDir = stateDir;
    this.#shared = { ...shared, supplies: new Limiter(SUPPLIES_AT_ONCE), signal: this.#closing.signal };
    this.#onEnd = onEnd;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Starts or adopts the run in a folder, and tells how it is doing. */
  tend(folder: RunFolder): KeeperReport {
    const { dir } = folder;
    // It is followed until it has let its pod go, which is just after its ending.
    if (this.#followers.has(dir)) return { state: null, ending: null };
    const failure = this.#failures.get(dir);
    if (this.#failures.delete(dir)) throw failure;
    const state = folder.state();
    const run = state?.ending || this.#closing.signal.aborted ? null : podRunIn(this.#stateDir, folder);
    if (run) {
      const follower = new Follower(this.#shared, run);
      const done = follower
        .follow()
        .catch((error: unknown) => void this.#failures.set(dir, error))
        .finally(() => {
          this.#followers.delete(dir);
          this.#onEnd();
        });
      this.#followers.set(dir, { job: run.order.job, follower, done });
    }
    return { state, ending: state?.ending ?? null };
  }

  /** Throws while a cluster that has runs cannot be seen. */
  requireClusters(): void {
    for (const { follower } of this.#followers.values()) if (follower.trouble) throw follower.trouble;
  }

  /** Removes the Jobs that a stop or a `doctor` was cut short in removing. `live` are the folders that are being tended. */
  async tidy(live: () => string[]): Promise<void> {
    const followed = new Set([...this.#followers.values()].map(({ job }) => job));
    const runs = leasedRuns(
      this.#stateDir,
      leasedJobs(this.#stateDir).filter((job) => !followed.has(job)),
    );
    const tended = new Set(runs.length === 0 ? [] : live());
    const left = runs.filter((run) => !tended.has(run.folder.dir) && (hasEnded(run) || hasLapsed(run)));
    const troubles = await Promise.all(
      left.map((run) => endPod(this.#shared.clusters, run, 'killed', this.#closing.signal)),
    );
    for (const stuck of troubles) if (stuck) throw stuck;
  }

  /** The pods go on, and the next driver adopts them. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const { follower } of this.#followers.values()) follower.wake();
    await Promise.all([...this.#followers.values()].map(({ done }) => done));
  }
}
