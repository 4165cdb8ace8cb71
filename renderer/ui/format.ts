import { formatMoney, type Micros } from '../../main/model/money.ts';
import { DAY, formatDuration, HOUR, MINUTE, SECOND, type Instant } from '../../main/model/time.ts';

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
const DATE = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});
const DAY_AND_YEAR = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function formatClock(at: Instant): string {
  return CLOCK.format(at);
}

/** With the time of day, or with the year once that could be mistaken. */
export function formatDate(at: Instant): string {
  return (Date.now() - at < 300 * DAY ? DATE : DAY_AND_YEAR).format(at);
}

/** One unit: `8s`, `12m`, `4d`. */
export function formatAge(ms: number): string {
  if (ms < MINUTE) return `${Math.max(0, Math.floor(ms / SECOND))}s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)}m`;
  return ms < DAY ? `${Math.floor(ms / HOUR)}h` : `${Math.floor(ms / DAY)}d`;
}

/** Tenths of a second where they matter. */
export function formatBrief(ms: number): string {
  return ms < 10 * SECOND ? `${(ms / SECOND).toFixed(1)}s` : formatDuration(ms);
}

export function formatCompact(count: number): string {
  return COMPACT.format(count).replace('K', 'k');
}

export function formatCost(micros: Micros | null): string {
  return micros === null ? 'Unmetered' : formatMoney(micros);
}

export function sentenceCase(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll('_', ' ');
}
