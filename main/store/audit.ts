import type { Actor, AuditEntry, AuditRow, Link } from '../model/audit.ts';
import { AUDIT_COLUMNS, hashOf } from './audit-chain.ts';
import { GENESIS, readHead, writeHead } from './audit-head.ts';
import { storeFile } from './connection.ts';
import { DamagedStore } from './faults.ts';
import { Table } from './table.ts';

export class AuditTable extends Table {
  /** Call it in the transaction that makes the change. */
  append({ at, actor, event, policy, payload }: AuditEntry): Link {
    return this.db.transaction(() => {
      const before = this.#toFollow();
      const row = {
        id: before.id + 1,
        at: Math.round(at),
        actor: actor.toWellFormed(),
        event,
        policy,
        payload: JSON.stringify(payload),
        prevHash: before.hash,
      };
      const hash = hashOf(row);
      this.db.change('INSERT INTO audit_events VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...Object.values(row), hash);
      // A trigger can drop a row without an error.
      if (!this.holds({ id: row.id, hash }))
        throw new DamagedStore(storeFile(this.db.dir), 'its audit log takes no rows');
      this.db.afterCommit(this.#advanceHead);
      return { id: row.id, hash };
    });
  }

  last(): Link {
    return this.db.rows<Link>('SELECT id, hash FROM audit_events ORDER BY id DESC LIMIT 1')[0] ?? GENESIS;
  }

  holds({ id, hash }: Link): boolean {
    return this.db.rows('SELECT 1 FROM audit_events WHERE id = ? AND hash = ?', id, hash).length > 0;
  }

  /** Oldest first. */
  after(id: number, limit: number): AuditRow[] {
    return this.db.rows(`SELECT ${AUDIT_COLUMNS} FROM audit_events WHERE id > ? ORDER BY id LIMIT ?`, id, limit);
  }

  /** Newest first. */
  before(id: number, limit: number): AuditRow[] {
    return this.db.rows(`SELECT ${AUDIT_COLUMNS} FROM audit_events WHERE id < ? ORDER BY id DESC LIMIT ?`, id, limit);
  }

  /** It steps through the index from one to the next, however many rows each has. */
  actors(): Actor[] {
    const sql = `WITH RECURSIVE seen(actor) AS (
                   SELECT min(actor) FROM audit_events
                   UNION ALL
                   SELECT (SELECT min(actor) FROM audit_events WHERE actor > seen.actor) FROM seen WHERE actor NOT NULL
                 ) SELECT actor FROM seen WHERE actor NOT NULL`;
    return this.db.rows<{ actor: Actor }>(sql).map(({ actor }) => actor);
  }

  /** After a cut the log goes on from the outside head, which leaves the gap in the chain for good. */
  #toFollow(): Link {
    const [last, head] = [this.last(), readHead(this.db.dir)];
    // Written before the first row, so that a log with rows and no head is never an accident of timing.
    if (head === null && last === GENESIS) writeHead(this.db.dir, GENESIS);
    return head && head.id > last.id ? head : last;
  }

  /** A head that is lost, or that the log does not go on from, is evidence and stays as it is. */
  readonly #advanceHead = (): void => {
    try {
      this.db.transaction(() => {
        const head = readHead(this.db.dir);
        if (head && this.after(head.id, 1)[0]?.prevHash === head.hash) writeHead(this.db.dir, this.last());
      });
    } catch {
      // The change is committed and must not be reported as failed. The head lags, which verify says, until the next.
    }
  };
}
