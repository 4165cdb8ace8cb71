/** Milliseconds since 1970. */
export type Instant = number;
export type Clock = () => Instant;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function startOfUtcDay(at: Instant): Instant {
  return at - (at % DAY);
}

/** `8s`, `12m 08s`, `2h 05m`; a whole minute or hour drops the smaller unit. */
export function formatDuration(ms: number): string {
  const pair = (big: number, bigUnit: string, small: number, smallUnit: string): string =>
    small === 0 ? `${big}${bigUnit}` : `${big}${bigUnit} ${String(small).padStart(2, '0')}${smallUnit}`;
  if (ms < MINUTE) return `${Math.floor(ms / SECOND)}s`;
  if (ms < HOUR) return pair(Math.floor(ms / MINUTE), 'm', Math.floor((ms % MINUTE) / SECOND), 's');
  return pair(Math.floor(ms / HOUR), 'h', Math.floor((ms % HOUR) / MINUTE), 'm');
}

/** The wait after the n-th failure in a row: it doubles from `baseMs` up to `maxMs`. */
export function backoff(failures: number, baseMs: number, maxMs: number): number {
  return Math.min(baseMs * 2 ** (failures - 1), maxMs);
}

/**
 * Starts a wait, and returns what tells how much of it is left. The wall clock can be set back, and the steady one stands
 * still while the machine sleeps, so the wait is over when either says so.
 */
export function countdown(ms: number, clock: Clock = () => Date.now()): () => number {
  const [wallEnd, steadyEnd] = [clock() + ms, performance.now() + ms];
  return () => Math.max(0, Math.ceil(Math.min(wallEnd - clock(), steadyEnd - performance.now())));
}

/** For a stored wait of `waitMs`. One that has more than that left was begun before the clock was set back, and is over. */
export function isWaitingUntil(end: Instant, waitMs: number, now: Instant): boolean {
  return end > now && end - now <= waitMs;
}
