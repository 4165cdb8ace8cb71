import type { Run } from '../model/run.ts';
import type { Instant } from '../model/time.ts';
import { Table } from './table.ts';

/** What backing up, restoring and pruning ask of the other tables. */
export class UpkeepTable extends Table {
  /** The last id that each table has given out. */
  lastIds(): { name: string; seq: number }[] {
    return this.db.rows('SELECT name, seq FROM sqlite_sequence');
  }

  /** No id up to `seq` will be given out. */
  skipIds(table: string, seq: number): void {
    this.db.change('UPDATE sqlite_sequence SET seq = ? WHERE name = ? AND seq < ?', seq, table, seq);
    const sql =
      'INSERT INTO sqlite_sequence SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = ?)';
    this.db.change(sql, table, seq, table);
  }

  /**
   * Runs that ended before then. An item with a live run or a kept worktree still reads its earlier runs' logs. The
   * worktrees of the runs in `asIfPruned` do not count.
   */
  runsOver(before: Instant, asIfPruned: string[]): Pick<Run, 'id' | 'folder'>[] {
    const sql = `SELECT 'r' || id AS id, data ->> 'folder' AS folder FROM runs AS run
                 WHERE ended_at < ? AND NOT EXISTS (
                   SELECT 1 FROM runs WHERE tracker = run.tracker AND item = run.item
                     AND (ended_at IS NULL OR (data ->> '$.workspace.kept' AND 'r' || id NOT IN (SELECT value FROM json_each(?)))))
                 ORDER BY run.id`;
    return this.db.rows(sql, before, JSON.stringify(asIfPruned));
  }

  checksOver(): Pick<Run, 'id' | 'folder'>[] {
    return this.db.rows(`SELECT 'c' || id AS id, data ->> 'folder' AS folder FROM checks WHERE state != 'running'`);
  }
}
