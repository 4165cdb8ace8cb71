import { join } from 'node:path';
import Database from 'better-sqlite3';

/** Whom the audit log names for each event of this kind. */
export function actorsOf(project, event) {
  const db = new Database(join(project.stateDir, 'signalbox.db'), { readonly: true });
  try {
    return db.prepare('SELECT actor FROM audit_events WHERE event = ? ORDER BY id').pluck().all(event);
  } finally {
    db.close();
  }
}
