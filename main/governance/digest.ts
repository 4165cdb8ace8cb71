import { hash } from 'node:crypto';

export function digest(...values: unknown[]): string {
  return hash('sha256', JSON.stringify(values));
}
