import { setTimeout as delay } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { asRecord, asText } from '../model/json.ts';
import { backoff, SECOND } from '../model/time.ts';
import type { ClusterApi } from './api.ts';
import { ClusterError, LABELS } from './place.ts';
import { type Sight, sightOf } from './sight.ts';

const RETRY_MS = { first: 250, longest: 10 * SECOND };
const CENSUS_MS = 15 * SECOND;

interface Census {
  takenAt: number;
  jobs: Set<string>;
  refusals: Map<string, string>;
}

/** One Job's pod, as the watch last saw it. */
export class Trail implements Disposable {
  /** Null until it has had one. */
  sight: Sight | null = null;
  readonly #leave: () => void;
  readonly #waiters = new Set<() => void>();

  constructor(leave: () => void) {
    this.#leave = leave;
  }

  /** Resolves at the next news, or after `ms`. */
  changed(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(done);
        resolve();
      };
      const timer = setTimeout(done, ms);
      this.#waiters.add(done);
    });
  }

  wake(): void {
    for (const done of this.#waiters) done();
  }

  [Symbol.dispose](): void {
    this.#leave();
    this.wake();
  }
}

/** One watch for the pods of all of a project's Jobs. It goes on from its last version, and lists again where that has expired. */
export class PodWatch {
  /** What keeps it from being current. */
  trouble: unknown = null;
  readonly selector: string;
  readonly #api: Promise<ClusterApi>;
  readonly #trails = new Map<string, Set<Trail>>();
  #pods = new Map<string, Sight>();
  #running: { abort: AbortController; hasListed: Promise<void> } | null = null;
  #census: { result: Promise<Census>; until: number } | null = null;

  constructor(api: Promise<ClusterApi>, project: string) {
    this.#api = api;
    this.selector = `${LABELS.project}=${project}`;
  }

  follow(job: string): Trail {
    const trails = this.#trails.get(job) ?? new Set();
    const trail = new Trail(() => {
      if (trails.delete(trail) && trails.size === 0) this.#trails.delete(job);
      if (this.#trails.size > 0) return;
      this.#running?.abort.abort();
      [this.#running, this.#pods, this.trouble] = [null, new Map<string, Sight>(), null];
    });
    trail.sight = this.#pods.get(job) ?? null;
    this.#trails.set(job, trails.add(trail));
    if (!this.#running) {
      const [abort, first] = [new AbortController(), Promise.withResolvers<void>()];
      this.#running = { abort, hasListed: first.promise };
      void this.#run(abort.signal, first.resolve);
    }
    return trail;
  }

  /** Waits for its first list. Throws while the cluster does not answer. */
  async requireCurrent(): Promise<void> {
    await this.#running?.hasListed;
    if (this.trouble) throw this.trouble;
  }

  /** Asks afresh. A watch can be behind without knowing, as after the machine's sleep. */
  async look(job: string): Promise<Sight | null> {
    let sight: Sight | null = null;
    await (await this.#api).listPods(`${this.selector},${LABELS.job}=${job}`, (pod) => (sight = sightOf(pod)));
    return sight;
  }

  /** For Jobs that have no pod: those that are there, and why the cluster refused their pods. All who ask share one. */
  census(): Promise<Census> {
    const take = async (): Promise<Census> => {
      const [api, jobs, takenAt] = [await this.#api, new Set<string>(), performance.now()];
      await api.listJobs(this.selector, ({ metadata }) => jobs.add(metadata?.name ?? ''));
      return { takenAt, jobs, refusals: await api.refusedPods() };
    };
    if (!this.#census || this.#census.until < performance.now())
      this.#census = { result: take(), until: performance.now() + CENSUS_MS };
    return this.#census.result;
  }

  async #run(signal: AbortSignal, onListed: () => void): Promise<void> {
    for (let [version, failures] = ['', 0]; !signal.aborted;) {
      try {
        const api = await this.#api;
        // Only a list shows that the cluster is back, since a watch may be quiet.
        if (version === '' || failures > 1) version = await this.#list(api, signal);
        if (signal.aborted) break;
        this.#setTrouble(null);
        onListed();
        const onEvent = (type: string, pod: V1Pod): void => {
          if (signal.aborted) return;
          version = type === 'ERROR' ? '' : (pod.metadata?.resourceVersion ?? version);
          if (type === 'ERROR' && asRecord(pod).code !== 410)
            this.#setTrouble(new ClusterError(`The cluster ended the watch: ${asText(asRecord(pod).message)}`, null));
          else if (type !== 'ERROR' && type !== 'BOOKMARK') this.#see(sightOf(pod, type === 'DELETED'));
        };
        const [start, from] = [performance.now(), version];
        await api.watchPods(this.selector, version, onEvent, signal).finally(() => {
          if (version !== from || performance.now() - start > RETRY_MS.longest) failures = 0;
        });
      } catch (error) {
        if (error instanceof ClusterError && error.status === 410) version = '';
        // One broken connection is no news.
        else if ((version === '' || failures > 0) && !signal.aborted) this.#setTrouble(error);
        failures += 1;
        onListed();
      }
      await delay(backoff(Math.max(failures, 1), RETRY_MS.first, RETRY_MS.longest), null, { signal }).catch(() => {});
    }
    onListed();
  }

  async #list(api: ClusterApi, signal: AbortSignal): Promise<string> {
    const found = new Map<string, Sight>();
    const version = await api.listPods(this.selector, (pod) => {
      const sight = sightOf(pod);
      found.set(sight.job, sight);
    });
    if (signal.aborted) return '';
    for (const [job, last] of this.#pods) if (!found.has(job)) this.#see({ ...last, stage: 'gone' });
    for (const sight of found.values()) this.#see(sight);
    return version;
  }

  #see(sight: Sight): void {
    if (sight.stage === 'gone') this.#pods.delete(sight.job);
    else this.#pods.set(sight.job, sight);
    for (const trail of this.#trails.get(sight.job) ?? []) {
      trail.sight = sight;
      trail.wake();
    }
  }

  #setTrouble(trouble: unknown): void {
    const isNews = (trouble === null) !== (this.trouble === null);
    this.trouble = trouble;
    for (const trails of isNews ? this.#trails.values() : []) for (const trail of trails) trail.wake();
  }
}
