import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { hasCode, Refusal } from '../model/problem.ts';
import { MINUTE } from '../model/time.ts';
import type { Project } from './project.ts';

const PATIENCE_MS = 2 * MINUTE;
const LOOK_MS = 50;

/** One merge at a time over all processes, since each changes the next one's facts. It is held as the driver lock is. */
export async function inMergeTurn<Result>({ store }: Project, work: () => Promise<Result>): Promise<Result> {
  const file = new Database(join(store.dir, 'merge.lock'), { timeout: 0 });
  try {
    for (const deadline = performance.now() + PATIENCE_MS; !take(file); await delay(LOOK_MS)) {
      if (performance.now() > deadline)
        throw new Refusal('Another merge is still under way.', 'Try again once it has ended.');
    }
    return await work();
  } finally {
    file.close();
  }
}

function take(file: Database.Database): boolean {
  try {
    file.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return true;
  } catch (error) {
    if (hasCode(error, 'SQLITE_BUSY')) return false;
    throw error;
  }
}
