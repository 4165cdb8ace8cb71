import { configOrDefault } from '../dispatch/end.ts';
import type { Project } from '../dispatch/project.ts';
import { retryPublishing } from '../dispatch/publish.ts';
import type { TickReport } from '../epics/tick.ts';
import { latchFile } from '../governance/latch.ts';
import { isStopUnderWay } from '../keeper/stopper.ts';
import { type Problem, problemOf, Refusal } from '../model/problem.ts';
import { SECOND } from '../model/time.ts';
import { hasStore } from '../store/connection.ts';
import { FolderWatch } from './folder-watch.ts';
import { type DriverLock, tryLock } from './lock.ts';
import { keepMissedStop } from './moved.ts';
import { Tasks } from './tasks.ts';
import { type Duties, startsQueue, Tick, ticksEpics } from './tick.ts';

export interface DriveOptions extends Duties {
  /** How other processes name it. */
  command: string;
}

const LOCK_RETRY_MS = 200;
const STOP_BEAT_MS = 100;
/** Ticks come from changes. These catch what makes none: a keeper's death, a back-off that has run out. */
const BUSY_BEAT_MS = SECOND;
const IDLE_BEAT_MS = 5 * SECOND;

/** Waits for the driver lock, then ticks whenever anything changes. */
export class Driver {
  readonly #project: Project;
  readonly #options: DriveOptions;
  readonly #tick: Tick;
  readonly #tasks = new Tasks(() => this.#settled());
  readonly #folders: FolderWatch;
  readonly #unsubscribe: () => void;
  #lock: DriverLock | null = null;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;
  #isWoken = false;
  #isClosing = false;
  #isWaitingOutStop = false;
  #syncWanted: number | null = null;
  #ownProblem: Problem | null = null;
  #whenQuiet: (() => void)[] = [];

  constructor(project: Project, options: DriveOptions) {
    this.#project = project;
    this.#options = options;
    this.#tick = new Tick(project, options, () => this.#wake());
    this.#folders = new FolderWatch(project, () => this.#wake());
    this.#unsubscribe = project.store.onChange(() => this.#folders.isImporting || this.#wake());
    this.#turn();
  }

  get isDriving(): boolean {
    return this.#lock !== null;
  }

  /** False once it has been told to close. */
  get isOpen(): boolean {
    return !this.#isClosing;
  }

  /** Its last tick of each epic. */
  get epicReports(): ReadonlyMap<string, TickReport> {
    return this.#tick.epics.reports;
  }

  /** By task. */
  problems(): Record<string, Problem> {
    const { refusal } = this.#tick;
    return {
      ...this.#tasks.problems(),
      ...(refusal && { refusal }),
      ...(this.#ownProblem && { driver: this.#ownProblem }),
    };
  }

  /** Resolves the next time that every change so far has been acted on, and no task is under way. */
  quiet(): Promise<void> {
    return new Promise((resolve) => this.#whenQuiet.push(resolve));
  }

  /** Lets the tasks under way finish, and hands the lock on. Agents go on under their keepers. */
  async close(): Promise<void> {
    this.#isClosing = true;
    this.#isWoken = false;
    this.#isWaitingOutStop = false;
    this.#tick.stopStarting();
    this.#tasks.dropRepeats();
    this.#unsubscribe();
    clearTimeout(this.#timer);
    this.#folders.close();
    if (!this.#tasks.isIdle) await this.quiet();
    await this.#tick.pods.close();
    this.#lock?.release();
    this.#lock = null;
    this.#releaseWaiters();
  }

  #wake(): void {
    if (this.#isWoken || this.#isClosing) return;
    this.#isWoken = true;
    setImmediate(() => this.#turn());
  }

  #turnIn(ms: number): void {
    if (this.#isClosing || performance.now() + ms >= this.#dueAt) return;
    clearTimeout(this.#timer);
    this.#dueAt = performance.now() + ms;
    this.#timer = setTimeout(() => {
      this.#dueAt = Infinity;
      this.#wake();
    }, ms);
  }

  #turn(): void {
    if (this.#isClosing) return;
    this.#isWoken = false;
    try {
      refuseIfGone(this.#project);
      keepMissedStop(this.#project);
      this.#turnIn(this.#lock || this.#takeOver() ? this.#drive() : LOCK_RETRY_MS);
      this.#ownProblem = null;
    } catch (error) {
      this.#ownProblem = problemOf(error);
      this.#turnIn(BUSY_BEAT_MS);
    }
    this.#settled();
  }

  #takeOver(): boolean {
    const { store, env, root } = this.#project;
    const { command, harness = env.SIGNALBOX_HARNESS || null, workers = null } = this.#options;
    this.#lock = tryLock(store, {
      command,
      harness,
      workers,
      startsQueue: startsQueue(this.#options),
      ticksEpics: ticksEpics(this.#options.scope),
      brief: false,
    });
    if (!this.#lock) return false;
    store.settings.set('place', { root, stateDir: store.dir });
    store.outbox.resetBackoff();
    for (const run of store.runs.live()) retryPublishing(this.#project, run.id);
    return true;
  }

  /** Returns the longest time until the next tick. */
  #drive(): number {
    const { store } = this.#project;
    // Whoever stops the fleet also settles its runs, and needs the processors.
    this.#isWaitingOutStop = isStopUnderWay(latchFile(store.dir));
    if (this.#isWaitingOutStop) return STOP_BEAT_MS;
    const syncWanted = store.settings.get('syncWanted');
    if (syncWanted !== this.#syncWanted) this.#tasks.endBackoffs();
    this.#syncWanted = syncWanted;
    const live = store.runs.live();
    const folders = new Map<string, string | null>([
      ...store.checks.running().map(({ folder }) => [folder, null] as const),
      ...live.map(({ folder, id }) => [folder, id] as const),
    ]);
    this.#folders.follow(folders);
    this.#tasks.runAll(new Map([['progress', () => this.#folders.importAll()], ...this.#tick.tasks(live)]));
    const isBusy = folders.size > 0 || !store.outbox.isEmpty() || Object.keys(this.problems()).length > 0;
    return Math.min(isBusy ? BUSY_BEAT_MS : IDLE_BEAT_MS, configOrDefault(this.#project).tracker.poll_seconds * SECOND);
  }

  #settled(): void {
    try {
      if (this.#lock) this.#project.store.settings.set('driverProblems', this.problems());
    } catch (error) {
      this.#ownProblem = problemOf(error);
    }
    if (this.#tasks.isIdle && !this.#isWoken && !this.#isWaitingOutStop) this.#releaseWaiters();
  }

  #releaseWaiters(): void {
    for (const resolve of this.#whenQuiet.splice(0)) resolve();
  }
}

/** The open store outlives a move. A tick would take every keeper for dead, and make folders in the old place. */
function refuseIfGone({ root, store }: Project): void {
  if (hasStore(store.dir)) return;
  throw new Refusal(`${root} has moved or is gone.`, 'Put it back, or start Signalbox again in its new place.');
}
