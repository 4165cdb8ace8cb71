import type { KnownPull } from '../model/item.ts';
import type { Decisions, MergeOrder } from '../model/merging.ts';
import { HAS_ERRAND } from './migrations.ts';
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
    const sql = `SELECT data FROM pulls INDEXED BY pulls_open_by_item
                 WHERE tracker = ? AND state = 'open' AND data ->> 'item' = ? ORDER BY rowid DESC LIMIT 1`;
    return this.db.documents<KnownPull>(sql, tracker, item)[0] ?? null;
  }

  hasOpen(tracker: string): boolean {
    return this.db.rows(`SELECT 1 FROM pulls WHERE tracker = ? AND state = 'open' LIMIT 1`, tracker).length > 0;
  }

  /** The open ones that are no drafts. */
  countInReview(tracker: string): number {
    const sql = `SELECT count(*) AS count FROM pulls INDEXED BY pulls_open_by_head
                 WHERE tracker = ? AND state = 'open' AND data ->> 'draft' = 0`;
    return this.db.rows<{ count: number }>(sql, tracker)[0]?.count ?? 0;
  }

  /** Open ones on which an errand is asked for, waits, or has yet to be settled. */
  withErrands(tracker: string): KnownPull[] {
    const sql = `SELECT pulls.data FROM (
                   SELECT tracker, pull FROM pull_decisions INDEXED BY pulls_with_errands WHERE tracker = ? AND ${HAS_ERRAND}
                 ) AS busy CROSS JOIN pulls ON pulls.tracker = busy.tracker AND id = pull
                 WHERE state = 'open' ORDER BY pulls.rowid`;
    return this.db.documents<KnownPull>(sql, tracker);
  }

  /** Open ones whose head has had no check with this command. */
  notCheckedWith(tracker: string, command: string): KnownPull[] {
    const sql = `SELECT data FROM pulls INDEXED BY pulls_open_by_head WHERE tracker = ? AND state = 'open' AND NOT EXISTS (
                   SELECT 1 FROM checks WHERE head_sha = pulls.data ->> 'headSha' AND checks.data ->> 'command' = ?
                 ) ORDER BY rowid`;
    return this.db.documents<KnownPull>(sql, tracker, command);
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
