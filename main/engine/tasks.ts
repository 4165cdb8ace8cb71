import { setImmediate as breathe } from 'node:timers/promises';
import { type Problem, problemOf } from '../model/problem.ts';
import { backoff, SECOND } from '../model/time.ts';

export type Work = () => Promise<unknown> | void;

/** So many start at a time, or a tick over a hundred runs would hold up the window's clicks for several frames. */
const AT_A_TIME = 32;

/** Runs a tick's work side by side, one at a time for each key, so that nothing slow holds up the rest. */
export class Tasks {
  readonly #busy = new Map<string, { again: Work | null }>();
  readonly #failures = new Map<string, { problem: Problem; count: number; retryAt: number }>();
  readonly #onSettled: () => void;

  constructor(onSettled: () => void) {
    this.#onSettled = onSettled;
  }

  get isIdle(): boolean {
    return this.#busy.size === 0;
  }

  /** The last failure of each task that is still wanted and has not succeeded since. */
  problems(): Record<string, Problem> {
    return Object.fromEntries([...this.#failures].map(([key, { problem }]) => [key, problem]));
  }

  /** A task that is busy runs once more when it ends. One that has failed waits out its back-off. */
  runAll(wanted: Map<string, Work>): void {
    for (const key of this.#failures.keys()) if (!wanted.has(key)) this.#failures.delete(key);
    let count = 0;
    let turn: Promise<unknown> | null = null;
    for (const [key, work] of wanted) {
      count += 1;
      if (count % AT_A_TIME === 0) turn = Promise.resolve(turn).then(() => breathe());
      const busy = this.#busy.get(key);
      if (busy) busy.again = work;
      else if ((this.#failures.get(key)?.retryAt ?? 0) <= performance.now()) void this.#run(key, work, turn);
    }
  }

  endBackoffs(): void {
    for (const failure of this.#failures.values()) failure.retryAt = 0;
  }

  dropRepeats(): void {
    for (const busy of this.#busy.values()) busy.again = null;
  }

  async #run(key: string, first: Work, turn: Promise<unknown> | null): Promise<void> {
    const busy: { again: Work | null } = { again: first };
    this.#busy.set(key, busy);
    try {
      if (turn) await turn;
      for (let work = busy.again; work; work = busy.again) {
        busy.again = null;
        await work();
        this.#failures.delete(key);
      }
    } catch (error) {
      const count = (this.#failures.get(key)?.count ?? 0) + 1;
      const retryAt = performance.now() + backoff(count, SECOND, 15 * SECOND);
      this.#failures.set(key, { problem: problemOf(error), count, retryAt });
    }
    this.#busy.delete(key);
    this.#onSettled();
  }
}
