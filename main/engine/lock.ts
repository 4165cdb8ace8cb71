import { join } from 'node:path';
import Database from 'better-sqlite3';
import { identifySelf, isAlive } from '../executors/process-table.ts';
import { hasCode } from '../model/problem.ts';
import type { ProcessId } from '../model/run.ts';
import type { DriverRecord } from '../store/settings.ts';
import type { Store } from '../store/store.ts';

export interface DriverLock {
  release(): void;
}

/**
 * Null where another process drives. The lock is an exclusive transaction on a file of its own, so the system
 * releases it when its holder dies, and at no other time.
 */
export function tryLock(store: Store, holder: Omit<DriverRecord, keyof ProcessId>): DriverLock | null {
  const file = new Database(join(store.dir, 'driver.lock'), { timeout: 0 });
  try {
    file.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    store.settings.set('driver', { ...identifySelf(), ...holder });
  } catch (error) {
    file.close();
    if (hasCode(error, 'SQLITE_BUSY')) return null;
    throw error;
  }
  return {
    release() {
      try {
        store.settings.set('driver', null);
      } finally {
        file.close();
      }
    },
  };
}

/** For showing and naming only. Whether anyone drives is settled by trying the lock. */
export function currentDriver(store: Store): DriverRecord | null {
  const record = store.settings.get('driver');
  return record && isAlive(record) ? record : null;
}
