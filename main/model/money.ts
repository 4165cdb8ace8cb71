/** Millionths of a dollar, always a whole number. */
export type Micros = number;

export function toMicros(usd: number): Micros {
  return Math.round(usd * 1e6);
}

export function toUsd(micros: Micros): number {
  return micros / 1e6;
}

/** Cents, or four decimals where cents would round a real cost to nothing. `null` is an unknown cost. */
export function formatMoney(micros: Micros | null): string {
  if (micros === null) return 'unknown';
  return `$${toUsd(micros).toFixed(micros > 0 && micros < 10_000 ? 4 : 2)}`;
}
