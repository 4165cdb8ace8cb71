import type { KnownPull } from '../model/item.ts';
import type { Decisions, MergeOrder } from '../model/merging.ts';
import { Table } from './table.ts';

const UNDECIDED: Decisions = { approvals: [], order: null, lapsed: null, checkWanted: null, sent: null };

/** The pull requests that Signalbox opened, as the forge last showed them. Lists are oldest first. */
export class PullsTable extends Table {
  all(tracker: string): KnownPull[] {
    return this.db.documents<KnownPull>('SELECT data FROM pulls WHERE tracker = ? ORDER BY rowid', tracker);
  }

  open(tracker: string): KnownPull[] {
    const sql = `SELECT data FROM pulls WHERE tracker = ? AND state = 'open' ORDER BY rowid`;
    return this.db.documents<KnownPull>(sql, tracker);
  }

  /** Closed ones that the latest run of an open item published to. */
  mayReopen(tracker: string): KnownPull[] {
    const sql = `SELECT pulls.data FROM items CROSS JOIN pulls ON pulls.tracker = items.tracker AND pulls.id = (
                   SELECT data ->> 'pull' FROM runs WHERE tracker = items.tracker AND item = items.id ORDER BY id DESC LIMIT 1)
                 WHERE items.tracker = ? AND pulls.state = 'closed' AND items.data ->> 'state' = 'open'`;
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

  /** Kept apart from the pull request, so that no reading from the forge overwrites them. */
  decisions(tracker: string, pull: string): Decisions {
    const sql = 'SELECT data FROM pull_decisions WHERE tracker = ? AND pull = ?';
    return this.db.documents<Decisions>(sql, tracker, pull)[0] ?? UNDECIDED;
  }

  decide(tracker: string, pull: string, change: Partial<Decisions>): void {
    const sql = `INSERT INTO pull_decisions (tracker, pull, data) VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET data = excluded.data WHERE data != excluded.data`;
    this.db.transaction(() => {
      this.db.change(sql, tracker, pull, JSON.stringify({ ...this.decisions(tracker, pull), ...change }));
    });
  }

  orders(tracker: string): { pull: string; order: MergeOrder }[] {
    const sql = `SELECT json_object('pull', pull, 'order', data -> 'order') AS data FROM pull_decisions
                 WHERE tracker = ? AND ordered_at IS NOT NULL ORDER BY ordered_at`;
    return this.db.documents(sql, tracker);
  }
}
