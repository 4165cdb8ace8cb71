import { join } from 'node:path';
import Database from 'better-sqlite3';
import { hashOf } from '../../main/store/audit-chain.ts';

/** Works on a store's file as someone with the sqlite3 shell would. */
export function withDatabase(path, work) {
  const db = new Database(path.endsWith('signalbox') ? join(path, 'signalbox.db') : path);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

export const tamper = (path, sql) => withDatabase(path, (db) => void db.exec(sql));

/** Gives every row from `from` to `to` the hash that fits it, and returns the last as a head file has it. */
export function recompute(path, from = 1, to = Infinity) {
  return withDatabase(path, (db) => {
    let last = { id: 0, hash: '0'.repeat(64) };
    for (const row of db.prepare('SELECT * FROM audit_events ORDER BY id').all()) {
      if (row.id >= from && row.id <= to) {
        row.hash = hashOf({ ...row, prevHash: last.hash });
        db.prepare('UPDATE audit_events SET prev_hash = ?, hash = ? WHERE id = ?').run(last.hash, row.hash, row.id);
      }
      last = row;
    }
    return `${last.id} ${last.hash}\n`;
  });
}

/** Appends rows of an ordinary size, in one commit. */
export function fillLog({ store, record }, count) {
  store.transaction(() => {
    for (let n = 1; n <= count; n += 1) {
      const payload = { run: `r${n}`, item: String(n), outcome: 'completed', costMicros: 1_250_000 };
      record(n % 2 === 0 ? 'signalbox' : 'ana via cli', n % 2 === 0 ? 'run.ended' : 'run.kill', payload);
    }
  });
}
