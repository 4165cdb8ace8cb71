import { setTimeout as delay } from 'node:timers/promises';
import type { Started } from '../executors/executor.ts';
import type { Plan } from './plan.ts';
import { isStopUnderWay } from './stopper.ts';
import type { Watchdog } from './watchdog.ts';

/** How long a keeper leaves its processes to whoever stops the fleet, before it sees to them itself. */
const TRUST_MS = 2000;

/**
 * Ends what a program has left. A stop already reads the whole process table, and a hundred keepers that each did so too
 * would hold it up. So in a stop the keeper sweeps last, and only if it has not been ended by then.
 */
export class Sweeper {
  readonly #plan: Plan;
  readonly #watchdog: Watchdog;
  readonly #signalled = new Promise<boolean>((resolve) => process.once('SIGTERM', () => resolve(true)));
  #owed: { child: Started; since: number } | null = null;

  constructor(plan: Plan, watchdog: Watchdog) {
    this.#plan = plan;
    this.#watchdog = watchdog;
  }

  /** `drained` resolves when nothing holds the program's output open. Resolves to the number known to have survived. */
  async end(child: Started, drained: Promise<unknown>): Promise<number> {
    const { container, latch, graceMs } = this.#plan;
    if (container || this.#watchdog.ending?.kind !== 'stopped' || !isStopUnderWay(latch)) return child.sweep(graceMs);
    const since = performance.now();
    const timeUp = delay(Math.min(TRUST_MS, graceMs), false);
    // Only if the stop's signal comes before the program's end has the stop seen its session.
    const isSeen = await Promise.race([this.#signalled, child.exited.then(() => false), timeUp]);
    const ended = Promise.all([child.exited, drained]).then(() => true);
    if (!isSeen || !(await Promise.race([ended, timeUp]))) return this.#sweep(child, since);
    this.#owed = { child, since };
    return 0;
  }

  /** For when the ending is recorded. The stop signals keepers once more when nothing else is left. */
  async finish(): Promise<void> {
    if (!this.#owed) return;
    process.removeAllListeners('SIGTERM');
    await delay(Math.min(TRUST_MS, this.#plan.graceMs));
    await this.#sweep(this.#owed.child, this.#owed.since);
  }

  #sweep(child: Started, since: number): Promise<number> {
    return child.sweep(Math.max(0, this.#plan.graceMs - (performance.now() - since)));
  }
}
