import { existsSync, readFileSync } from 'node:fs';
import { isAlive } from '../executors/process-table.ts';
import type { ProcessId } from '../model/run.ts';

/** The process that a stop latch names as still killing. The file may be half written. */
export function stopperOf(latch: string): ProcessId | null {
  const text = existsSync(latch) ? readFileSync(latch, 'utf8') : '';
  return text.endsWith('}') ? (JSON.parse(text) as ProcessId) : null;
}

export function isStopUnderWay(latch: string): boolean {
  const stopper = stopperOf(latch);
  return stopper !== null && isAlive(stopper);
}
