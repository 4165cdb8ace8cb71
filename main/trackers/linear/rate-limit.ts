import { setTimeout as delay } from 'node:timers/promises';
import { TrackerError } from '../../model/problem.ts';
import { countdown, formatDuration, HOUR, type Instant, MINUTE, SECOND } from '../../model/time.ts';

const LONGEST_WAIT_MS = 3 * SECOND;

/** Linear's two hourly quotas, of requests and of their complexity. Nothing is sent while either is used up. */
export class RateLimit {
  #left = countdown(0);

  /** Waits out a short limit, and throws for a long one. */
  async pass(): Promise<void> {
    const wait = this.#left();
    if (wait > LONGEST_WAIT_MS) throw this.fault();
    if (wait > 0) await delay(wait);
  }

  /** `now` is by Linear's clock, since this machine's may be wrong. */
  note(headers: Headers, isRefusal: boolean, now: Instant): void {
    const figure = (name: string): number => Number(headers.get(name) ?? NaN);
    const untilReset = (quota: string): number => figure(`x-ratelimit-${quota}-reset`) - now;
    const spent = ['requests', 'complexity'].filter((quota) => figure(`x-ratelimit-${quota}-remaining`) <= 0);
    if (!isRefusal && spent.length === 0) return;
    // A refusal with neither at nought is of a query that costs more than the complexity that is left.
    const reset = Math.max(...(spent.length > 0 ? spent : ['complexity']).map(untilReset));
    const wait = [figure('retry-after') * SECOND, reset].find(Number.isFinite) ?? MINUTE;
    this.#left = countdown(Math.max(this.#left(), Math.min(Math.max(wait, SECOND), HOUR)));
  }

  fault(): TrackerError {
    const wait = this.#left();
    return new TrackerError(
      'unavailable',
      `Linear's rate limit for this key is used up until ${new Date(Date.now() + wait).toISOString().slice(11, 19)} UTC.`,
      `Wait ${formatDuration(wait)}. If it keeps happening, raise tracker.poll_seconds.`,
    );
  }
}
