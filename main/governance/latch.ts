import { existsSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { identifySelf } from '../executors/process-table.ts';
import { isStopUnderWay, stopperOf } from '../keeper/stopper.ts';
import { Refusal } from '../model/problem.ts';
import type { Store } from '../store/store.ts';

/** The stop latch is a file, which keepers watch, and a setting. Either one is enough to hold everything. */
export function latchFile(stateDir: string): string {
  return join(stateDir, 'stopped');
}

/** Until `endStopping`, or its death, the file names this process as one that is still killing. */
export function setLatchFile(stateDir: string): void {
  writeFileSync(latchFile(stateDir), JSON.stringify(identifySelf()));
}

export function endStopping(stateDir: string): void {
  if (stopperOf(latchFile(stateDir))?.pid === process.pid) truncateSync(latchFile(stateDir));
}

/** A sweep that is still going would take the first new runs with it. */
export async function awaitStopEnd(stateDir: string): Promise<void> {
  while (isStopUnderWay(latchFile(stateDir))) await delay(50);
}

export function isStopped(store: Store): boolean {
  return existsSync(latchFile(store.dir)) || store.settings.get('stopped') !== null;
}

export function refuseIfStopped(store: Store): void {
  if (isStopped(store)) throw new Refusal('Signalbox is stopped, so nothing starts.', 'Run signalbox resume.');
}

export function clearLatch(store: Store): void {
  store.settings.set('stopped', null);
  rmSync(latchFile(store.dir), { force: true });
  store.announce();
}
