import type { KnownPull } from '../model/item.ts';
import { Table } from './table.ts';

/** The pull requests that Signalbox opened, as the forge last showed them. Lists are oldest first. */
export class PullsTable extends Table {
  all(tracker: string): KnownPull[] {
    return this.db.documents<KnownPull>('SELECT data FROM pulls WHERE tracker = ? ORDER BY rowid', tracker);
  }

  open(tracker: string): KnownPull[] {
    const sql = `SELECT data FROM pulls WHERE tracker = ? AND state = 'open' ORDER BY rowid`;
    return this.db.documents<KnownPull>(sql, tracker);
  }

  openOfItem(tracker: string, item: string): KnownPull | null {
    return this.open(tracker).findLast((pull) => pull.item === item) ?? null;
  }

  get(tracker: string, id: string): KnownPull | null {
    return this.db.documents<KnownPull>('SELECT data FROM pulls WHERE tracker = ? AND id = ?', tracker, id)[0] ?? null;
  }

  put(tracker: string, pull: KnownPull): void {
    const sql = `INSERT INTO pulls (tracker, id, data) VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET data = excluded.data WHERE data != excluded.data`;
    this.db.change(sql, tracker, pull.id, JSON.stringify(pull));
  }
}
