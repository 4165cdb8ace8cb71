import type { Context } from '../dispatch/project.ts';
import { SECOND } from '../model/time.ts';

/** When to read something again: every `poll_seconds`, when someone asks for it, and when its token changes. */
export class Poll {
  /** False from a reading that failed until one works. */
  isSound = true;
  isReading = false;
  #last: { endedAt: number; tookMs: number; token: string } | null = null;

  /** Whether the last reading worked, and nothing is known to have changed since. */
  isCurrent(context: Context, revision: string | null): boolean {
    return this.#last?.token === tokenOf(context, revision);
  }

  /** Has the next `ifDue` read. */
  expire(): void {
    this.#last = null;
  }

  /** Resolves to whether it read. */
  async ifDue(context: Context, revision: string | null, read: () => Promise<unknown>): Promise<boolean> {
    const { endedAt = 0, tookMs = 0 } = this.#last ?? {};
    // A tracker that is slow to read gets a longer rest, or the driver would never be idle.
    const restMs = Math.max(context.config.tracker.poll_seconds * SECOND, 2 * tookMs);
    if (this.isCurrent(context, revision) && performance.now() - endedAt < restMs) return false;
    const [startedAt, token] = [performance.now(), tokenOf(context, revision)];
    this.isReading = true;
    try {
      await read();
    } catch (error) {
      this.#last = null;
      this.isSound = false;
      throw error;
    } finally {
      this.isReading = false;
    }
    this.isSound = true;
    this.#last = { endedAt: performance.now(), tookMs: performance.now() - startedAt, token };
    return true;
  }
}

function tokenOf({ tracker, store }: Context, revision: string | null): string {
  return `${tracker.key} ${revision} ${store.settings.get('syncWanted')}`;
}
