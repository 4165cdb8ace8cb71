import { Table } from './table.ts';

/** How far the changes have been read. A restore rewrites the schema, and begins a new count. */
export interface Bookmark {
  schema: number;
  mark: number;
}

/** Which items' facts have changed, whichever process wrote them. Triggers keep it. */
export class TouchesTable extends Table {
  /** Null within a transaction, whose changes may yet be rolled back. Take it before reading what it is to stand for. */
  bookmark(): Bookmark | null {
    if (this.db.isInTransaction) return null;
    const sql = `SELECT schema_version AS schema, (SELECT ifnull(max(mark), 0) FROM touches) AS mark FROM pragma_schema_version`;
    return this.db.rows<Bookmark>(sql)[0] ?? null;
  }

  /** Null where it may be any of them. */
  between(tracker: string, from: Bookmark, to: Bookmark): string[] | null {
    if (from.schema !== to.schema) return null;
    const sql = 'SELECT item FROM touches INDEXED BY touches_by_mark WHERE mark > ? AND tracker = ?';
    const items = this.db.rows<{ item: string }>(sql, from.mark, tracker).map(({ item }) => item);
    return items.includes('') ? null : items;
  }
}
