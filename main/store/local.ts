import type { Comment, Item, Pull } from '../model/item.ts';
import { Table } from './table.ts';

export interface LocalPull extends Pull {
  base: string;
  /** Written before the base is moved. A squashed head never shows in the base, so this commit is the proof of a merge. */
  landing?: { head: string; sha: string };
}

/** The local tracker's own items, comments and pull requests. Lists are oldest first unless they say otherwise. */
export class LocalTables extends Table {
  insertItem(item: Omit<Item, 'id'>): Item {
    return this.db.insertDocument('local_items', (id) => ({ id: String(id), ...item }));
  }

  /** Notes that the item changed in this revision of the tracker. */
  stampItem(id: string, revision: number): void {
    this.db.change('UPDATE local_items SET revision = ? WHERE id = ?', revision, id);
  }

  /** Open and closed, in any order. */
  itemsChangedAfter(revision: number): Item[] {
    return this.db.documents<Item>('SELECT data FROM local_items WHERE revision > ?', revision);
  }

  item(id: string): Item | null {
    return this.db.documents<Item>('SELECT data FROM local_items WHERE id = ?', id)[0] ?? null;
  }

  openItems(): Item[] {
    return this.db.documents<Item>(`SELECT data FROM local_items WHERE state = 'open' ORDER BY id`);
  }

  /** Open and closed. */
  labelsOfItems(): Pick<Item, 'id' | 'labels'>[] {
    return this.db.documents(
      `SELECT json_object('id', data -> 'id', 'labels', data -> 'labels') AS data FROM local_items`,
    );
  }

  /** Newest first. */
  closedItems(limit: number): Item[] {
    const sql = `SELECT data FROM local_items WHERE state = 'closed' ORDER BY data ->> 'updatedAt' DESC, id DESC LIMIT ?`;
    return this.db.documents<Item>(sql, limit);
  }

  putItem(item: Item): void {
    this.db.change('UPDATE local_items SET data = ? WHERE id = ?', JSON.stringify(item), item.id);
  }

  comments(item: string): Comment[] {
    const sql = `SELECT json_set(data, '$.id', CAST(id AS TEXT)) AS data FROM local_comments WHERE item = ? ORDER BY id`;
    return this.db.documents<Comment>(sql, item).map((comment) => ({ ...comment, bot: false, edited: false }));
  }

  addComment(item: string, comment: Pick<Comment, 'author' | 'body' | 'createdAt'>): void {
    this.db.change('INSERT INTO local_comments (item, data) VALUES (?, ?)', item, JSON.stringify(comment));
  }

  insertPull(pull: Omit<LocalPull, 'id'>): LocalPull {
    return this.db.insertDocument('local_pulls', (id) => ({ id: String(id), ...pull }));
  }

  pull(id: string): LocalPull | null {
    return this.db.documents<LocalPull>('SELECT data FROM local_pulls WHERE id = ?', id)[0] ?? null;
  }

  openPullOn(branch: string): LocalPull | null {
    const sql = `SELECT data FROM local_pulls WHERE data ->> 'state' = 'open' AND data ->> 'branch' = ? ORDER BY id`;
    return this.db.documents<LocalPull>(sql, branch)[0] ?? null;
  }

  putPull(pull: LocalPull): void {
    const data = JSON.stringify(pull);
    this.db.change('UPDATE local_pulls SET data = ? WHERE id = ? AND data != ?', data, pull.id, data);
  }
}
