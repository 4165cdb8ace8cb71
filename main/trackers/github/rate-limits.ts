import { TrackerError } from '../../model/problem.ts';
import { backoff, countdown, formatDuration, MINUTE, SECOND } from '../../model/time.ts';
import { sleep } from './lane.ts';
import { graphqlErrorTypes, headerOf, reasonOf, type Reply } from './reply.ts';

/** REST and GraphQL each have an hourly quota. The secondary limit covers both. */
export type Quota = 'rest' | 'graphql';

const LONGEST_WAIT_MS = 5 * SECOND;

export class RateLimits {
  readonly #left = { rest: countdown(0), graphql: countdown(0), secondary: countdown(0) };
  #refusalsInARow = 0;

  /** Waits out a short limit, and throws for a long one. */
  async pass(quota: Quota): Promise<void> {
    for (let wait = this.#waitFor(quota); wait > 0; wait = this.#waitFor(quota)) {
      if (wait > LONGEST_WAIT_MS) throw this.fault(quota);
      await sleep(wait);
    }
  }

  /** Learns from a reply, and says whether it was a refusal over a limit. */
  note(quota: Quota, reply: Reply): boolean {
    const reset = headerOf(reply, 'x-ratelimit-remaining') === '0' ? msUntilReset(reply) : null;
    if (reset !== null) this.#hold(quota, reset);

    const retryAfter = Number(headerOf(reply, 'retry-after'));
    const refused =
      reply.status === 429 ||
      (reply.status === 403 && (retryAfter >= 0 || reset !== null || /rate limit/i.test(reasonOf(reply)))) ||
      (quota === 'graphql' && graphqlErrorTypes(reply).some((type) => type.startsWith('RATE_LIMIT')));
    this.#refusalsInARow = refused ? this.#refusalsInARow + 1 : 0;
    if (!refused) return false;

    if (retryAfter >= 0) this.#hold('secondary', retryAfter * SECOND);
    else if (reset === null) this.#hold('secondary', backoff(this.#refusalsInARow, MINUTE, 15 * MINUTE));
    return true;
  }

  fault(quota: Quota): TrackerError {
    const wait = this.#waitFor(quota);
    const time = new Date(Date.now() + wait).toISOString().slice(11, 19);
    const cause =
      this.#left[quota]() > this.#left.secondary()
        ? "GitHub's hourly rate limit for this token is used up"
        : "GitHub's secondary rate limit holds this token back";
    return new TrackerError(
      'unavailable',
      `${cause} until ${time} UTC.`,
      `Wait ${formatDuration(wait)}. If it keeps happening, raise tracker.poll_seconds or use another account's token.`,
    );
  }

  #waitFor(quota: Quota): number {
    return Math.max(this.#left[quota](), this.#left.secondary());
  }

  #hold(limit: Quota | 'secondary', ms: number): void {
    if (ms > this.#left[limit]()) this.#left[limit] = countdown(ms);
  }
}

// Measured on GitHub's clock, since this machine's may be wrong.
function msUntilReset(reply: Reply): number | null {
  const reset = Number(headerOf(reply, 'x-ratelimit-reset')) * SECOND;
  const now = Date.parse(headerOf(reply, 'date') ?? '') || Date.now();
  return Number.isNaN(reset) ? null : Math.max(reset - now, SECOND);
}
