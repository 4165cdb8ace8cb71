import type { Context } from '../dispatch/project.ts';
import { SECOND } from '../model/time.ts';

/** When to read something again: every `poll_seconds`, when someone asks for it, and when its token changes. */
export class Poll {
  #last: { at: number; token: string } | null = null;

  /** Whether the last reading worked, and nothing is known to have changed since. */
  isCurrent(context: Context, revision: string | null): boolean {
    return this.#last?.token === tokenOf(context, revision);
  }

  /** Resolves to whether it read. */
  async ifDue(context: Context, revision: string | null, read: () => Promise<void>): Promise<boolean> {
    const age = performance.now() - (this.#last?.at ?? 0);
    if (this.isCurrent(context, revision) && age < context.config.tracker.poll_seconds * SECOND) return false;
    const reading = { at: performance.now(), token: tokenOf(context, revision) };
    try {
      await read();
    } catch (error) {
      this.#last = null;
      throw error;
    }
    this.#last = reading;
    return true;
  }
}

function tokenOf({ tracker, store }: Context, revision: string | null): string {
  return `${tracker.key} ${revision} ${store.settings.get('syncWanted')}`;
}
