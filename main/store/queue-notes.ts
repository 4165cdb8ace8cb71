import type { QueueNote } from '../model/queue.ts';
import type { Run } from '../model/run.ts';
import { Table } from './table.ts';

/** What an operator said about a queued item that no label can hold. It lasts until the item's next run starts. */
export class QueueNotesTable extends Table {
  all(tracker: string): Map<string, QueueNote> {
    const rows = this.db.rows<{ item: string; data: string }>(
      'SELECT item, data FROM queue_notes WHERE tracker = ?',
      tracker,
    );
    return new Map(rows.map(({ item, data }) => [item, JSON.parse(data) as QueueNote]));
  }

  /** A field set to null is removed. */
  amend(tracker: string, item: string, fields: { [Key in keyof QueueNote]: QueueNote[Key] | null }): void {
    const patch = JSON.stringify(fields);
    const sql = `INSERT INTO queue_notes (tracker, item, data) VALUES (?, ?, json_patch('{}', ?))
                 ON CONFLICT DO UPDATE SET data = json_patch(data, ?)`;
    this.db.change(sql, tracker, item, patch, patch);
  }

  setRetry(tracker: string, item: string, retry: QueueNote['retry']): void {
    this.db.transaction(() => {
      this.amend(tracker, item, { retry: null });
      this.amend(tracker, item, { retry });
    });
  }

  /** An item that goes back to the queue keeps the caps, the route and the worktree that its operator chose. */
  keepChoices({ id, tracker, item, choices, continues, workspace }: Run): void {
    this.setRetry(tracker, item, { choices, continues: continues !== null && workspace.kept ? id : continues });
  }

  remove(tracker: string, item: string): void {
    this.db.change('DELETE FROM queue_notes WHERE tracker = ? AND item = ?', tracker, item);
  }
}
