import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../model/problem.ts';
import type { Store } from '../store/store.ts';

/** The stop latch is a file, which keepers watch, and a setting. Either one is enough to hold everything. */
export function latchFile(stateDir: string): string {
  return join(stateDir, 'stopped');
}

export function setLatchFile(stateDir: string): void {
  writeFileSync(latchFile(stateDir), '');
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
