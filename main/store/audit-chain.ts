import { hash } from 'node:crypto';
import { setImmediate as breathe } from 'node:timers/promises';
import Database from 'better-sqlite3';
import type { AuditRow, Link } from '../model/audit.ts';
import { hasCode, problemOf } from '../model/problem.ts';
import { GENESIS, readHead } from './audit-head.ts';
import { isDamage } from './faults.ts';

export const AUDIT_COLUMNS = 'id, at, actor, event, policy, payload, prev_hash AS prevHash, hash';
const ROWS_PER_BREATH = 500;

/** What something outside the database says of one row. */
export interface Witness extends Link {
  /** Such as "the outside head". */
  name: string;
}

/** Null where there is no outside head. */
export function headWitness(stateDir: string): Witness | null {
  const head = readHead(stateDir);
  return head && { ...head, name: 'the outside head' };
}

export interface ChainReport {
  /** The last sound row. */
  last: Link;
  flaw: { row: number; message: string } | null;
  lastRestore: AuditRow | null;
}

/** SHA-256 over the fields as netstrings: no field's text can pass for the edge of another. See docs/audit.md. */
export function hashOf({ id, at, actor, event, policy, payload, prevHash }: Omit<AuditRow, 'hash'>): string {
  // String() caches its results in V8's old generation, so memory would grow with the log.
  const fields = [id.toFixed(0), at.toFixed(0), actor, event, policy, payload, prevHash];
  return hash('sha256', fields.map((field) => `${Buffer.byteLength(field)}:${field},`).join(''));
}

/**
 * Walks the log of a database file up to its first flaw. It reads one snapshot through a connection of its own, so
 * the witnesses must have been read before the call.
 */
export async function checkChain(path: string, witnesses: Witness[]): Promise<ChainReport> {
  const waiting = witnesses.filter(({ id }) => id > 0).sort((a, b) => b.id - a.id);
  const report: ChainReport = { last: GENESIS, flaw: null, lastRestore: null };
  const flawed = (message: string): ChainReport => ({ ...report, flaw: { row: report.last.id + 1, message } });
  const db = new Database(path, { readonly: true });
  try {
    // Each page is read once, so a cache would only grow.
    db.pragma('cache_size = 16');
    let vouchedFor = 0;
    for (const row of db.prepare<[], AuditRow>(`SELECT ${AUDIT_COLUMNS} FROM audit_events ORDER BY id`).iterate()) {
      if (!(row.id > report.last.id))
        return { ...report, flaw: { row: row.id, message: `Row ${row.id} was inserted.` } };
      const flaw = flawIn(row, report.last);
      if (flaw !== null) return flawed(flaw);
      for (let witness = waiting.at(-1); witness?.id === row.id; witness = waiting.at(-1)) {
        if (witness.hash !== row.hash) return flawed(describeRewrite(witness, vouchedFor));
        vouchedFor = row.id;
        waiting.pop();
      }
      report.last = row;
      if (row.event === 'store.restored') report.lastRestore = row;
      if (row.id % ROWS_PER_BREATH === 0) await breathe();
    }
    const [furthest] = waiting;
    return furthest
      ? flawed(`${missing(report.last.id + 1, furthest.id)} from the end, says ${furthest.name}.`)
      : report;
  } catch (error) {
    // SQLITE_ERROR is how a missing column shows.
    if (!isDamage(error) && !hasCode(error, 'SQLITE_ERROR')) throw error;
    return flawed(`Row ${report.last.id + 1} cannot be read: ${problemOf(error).message}.`);
  } finally {
    db.close();
  }
}

function flawIn(row: AuditRow, last: Link): string | null {
  if (row.id !== last.id + 1) return `${missing(last.id + 1, row.id - 1)}.`;
  if (!hasItsTypes(row) || hashOf(row) !== row.hash) {
    return `Row ${row.id} does not match its hash: it was edited, moved or inserted.`;
  }
  return row.prevHash === last.hash ? null : `Row ${row.id} does not follow the row before it: one was replaced.`;
}

/** A table that was made anew may hold anything. */
function hasItsTypes({ id, at, actor, event, policy, payload, prevHash }: AuditRow): boolean {
  return (
    [id, at].every(Number.isSafeInteger) &&
    [actor, event, policy, payload, prevHash].every((field) => typeof field === 'string')
  );
}

function missing(from: number, to: number): string {
  return from === to ? `Row ${from} is missing` : `Row ${from} and all up to row ${to} are missing`;
}

function describeRewrite({ id, name }: Witness, vouchedFor: number): string {
  const start = vouchedFor + 1 < id ? `, starting somewhere from row ${vouchedFor + 1} to there` : '';
  return `Row ${id} is not the row that ${name} names: the chain was recomputed${start}.`;
}
