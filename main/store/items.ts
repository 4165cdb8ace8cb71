import type { KnownItem } from '../model/item.ts';
import { Table } from './table.ts';

/** What the tracker last said: its open items, and the closed ones that matter to them. */
export class ItemsTable extends Table {
  all(tracker: string): KnownItem[] {
    return this.db.documents<KnownItem>('SELECT data FROM items WHERE tracker = ?', tracker);
  }

  /** The open ones whose labels pass the test. Few sets of labels differ, so the others cost next to nothing. */
  openWithLabels(tracker: string, test: (labels: string[]) => boolean): KnownItem[] {
    const open = `FROM items INDEXED BY items_by_labels WHERE tracker = ? AND data ->> 'state' = 'open'`;
    const after = (labels: string): string | undefined =>
      this.db.rows<{ labels: string }>(
        `SELECT data -> 'labels' AS labels ${open} AND data -> 'labels' > ? ORDER BY 1 LIMIT 1`,
        tracker,
        labels,
      )[0]?.labels;
    const found: KnownItem[][] = [];
    for (let labels = after(''); labels !== undefined; labels = after(labels)) {
      if (test(JSON.parse(labels) as string[]))
        found.push(this.db.documents(`SELECT data ${open} AND data -> 'labels' = ?`, tracker, labels));
    }
    return found.flat();
  }

  get(tracker: string, id: string): KnownItem | null {
    return this.db.documents<KnownItem>('SELECT data FROM items WHERE tracker = ? AND id = ?', tracker, id)[0] ?? null;
  }

  /** Take this before a slow read of the whole tracker, and give it to `replaceAll`. */
  readMark(): number {
    return this.db.rows<{ mark: number | null }>('SELECT max(read_order) AS mark FROM items')[0]?.mark ?? 0;
  }

  putSince(tracker: string, mark: number): KnownItem[] {
    const sql = 'SELECT data FROM items INDEXED BY items_by_read WHERE read_order > ? AND tracker = ?';
    return this.db.documents<KnownItem>(sql, mark, tracker);
  }

  put(tracker: string, item: KnownItem): void {
    this.db.transaction(() => {
      if (JSON.stringify(this.get(tracker, item.id)) !== JSON.stringify(item)) this.#write(tracker, item);
    });
  }

  remove(tracker: string, id: string): void {
    this.db.change('DELETE FROM items WHERE tracker = ? AND id = ?', tracker, id);
  }

  /** An item that was put after `mark` is newer than this list, and stays as it is. */
  replaceAll(tracker: string, items: KnownItem[], mark: number): void {
    this.db.transaction(() => {
      const sql = 'SELECT id, data, read_order > ? AS newer FROM items WHERE tracker = ?';
      const rows = this.db.rows<{ id: string; data: string; newer: number }>(sql, mark, tracker);
      const unlisted = new Map(rows.map((row) => [row.id, row]));
      for (const item of items) {
        const row = unlisted.get(item.id);
        unlisted.delete(item.id);
        if (!row?.newer && row?.data !== JSON.stringify(item)) this.#write(tracker, item);
      }
      for (const { id, newer } of unlisted.values()) if (!newer) this.remove(tracker, id);
    });
  }

  #write(tracker: string, item: KnownItem): void {
    const sql = 'REPLACE INTO items (tracker, id, data, read_order) VALUES (?, ?, ?, ?)';
    const data = JSON.stringify(item);
    this.db.change(sql, tracker, item.id, data, this.readMark() + 1);
    // An epic keeps its members after they have left this table, and is never behind it.
    this.db.change('UPDATE epic_members SET data = ? WHERE tracker = ? AND item = ?', data, tracker, item.id);
  }
}
