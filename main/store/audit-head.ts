import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Link } from '../model/audit.ts';
import { hasCode } from '../model/problem.ts';

/** What the first row follows. */
export const GENESIS: Link = { id: 0, hash: '0'.repeat(64) };

/** The log's last row is also named here, outside the database, so that cutting off the tail shows. */
export function headFile(stateDir: string): string {
  return join(stateDir, 'audit.head');
}

/** Null where the file is missing or garbled. */
export function readHead(stateDir: string): Link | null {
  try {
    const [, id, hash] = /^\s*(\d{1,15}) ([0-9a-f]{64})\s*$/.exec(readFileSync(headFile(stateDir), 'utf8')) ?? [];
    return hash === undefined ? null : { id: Number(id), hash };
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return null;
    throw error;
  }
}

/** Call it with the store's write lock held, which is what keeps two processes from writing it out of order. */
export function writeHead(stateDir: string, { id, hash }: Link): void {
  const draft = `${headFile(stateDir)}.tmp`;
  writeFileSync(draft, `${id} ${hash}\n`, { flush: true });
  renameSync(draft, headFile(stateDir));
}
