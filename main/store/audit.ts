import { createHash } from 'node:crypto';
import type { AuditEntry } from '../model/audit.ts';
import { Table } from './table.ts';

export class AuditTable extends Table {
  /** Call it in the transaction that makes the change. */
  append({ at, actor, event, policy, payload }: AuditEntry): void {
    this.db.transaction(() => {
      const sql = 'SELECT id, hash FROM audit_events ORDER BY id DESC LIMIT 1';
      const [last = { id: 0, hash: '0'.repeat(64) }] = this.db.rows<{ id: number; hash: string }>(sql);
      const row = [last.id + 1, at, actor, event, policy, JSON.stringify(payload), last.hash];
      const hash = createHash('sha256').update(JSON.stringify(row)).digest('hex');
      this.db.change('INSERT INTO audit_events VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...row, hash);
    });
  }
}
