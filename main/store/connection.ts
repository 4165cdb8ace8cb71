import { utimesSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database, { type Statement } from 'better-sqlite3';
import { hasCode, problemOf, Refusal } from '../model/problem.ts';
import { migrate, MIGRATIONS } from './migrations.ts';

type Value = string | number | null;

/** The database file: statements, transactions, and word of changes made by any process. */
export class Connection {
  readonly #db: Database.Database;
  readonly #bell: string;
  readonly #statements = new Map<string, Statement<Value[]>>();
  readonly #listeners = new Set<() => void>();
  #stopWatching: (() => void) | null = null;
  #changed = false;

  constructor(stateDir: string) {
    this.#db = openDatabase(join(stateDir, 'signalbox.db'));
    this.#bell = join(stateDir, 'changed');
    writeFileSync(this.#bell, '', { flag: 'a' });
  }

  rows<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  /** For a query whose one column, `data`, is JSON that Signalbox wrote. */
  documents<Document>(sql: string, ...values: Value[]): Document[] {
    return this.rows<{ data: string }>(sql, ...values).map(({ data }) => JSON.parse(data) as Document);
  }

  /** Runs a statement that writes, and returns the id of the last row inserted. */
  change(sql: string, ...values: Value[]): number {
    return this.transaction(() => {
      const { changes, lastInsertRowid } = this.#prepare(sql).run(...values);
      this.#changed ||= changes > 0;
      return Number(lastInsertRowid);
    });
  }

  /** Inserts a document that holds its own id. */
  insertDocument<Document>(table: string, build: (id: number) => Document): Document {
    return this.transaction(() => {
      const [last] = this.rows<{ seq: number }>('SELECT seq FROM sqlite_sequence WHERE name = ?', table);
      const id = (last?.seq ?? 0) + 1;
      const document = build(id);
      this.change(`INSERT INTO ${table} (id, data) VALUES (?, ?)`, id, JSON.stringify(document));
      return document;
    });
  }

  /** Holds the write lock throughout, so that what `work` reads stays true until it commits. */
  transaction<Result>(work: () => Result): Result {
    if (this.#db.inTransaction) return work();
    this.#changed = false;
    const result = this.#db.transaction(work).immediate();
    if (this.#changed) this.announce();
    return result;
  }

  /** Tells this process's listeners and, by touching a file, every other's. */
  announce(): void {
    const now = new Date();
    try {
      utimesSync(this.#bell, now, now);
    } catch (error) {
      // The project has been deleted, and there is nobody to tell.
      if (!hasCode(error, 'ENOENT')) throw error;
    }
    this.notify();
  }

  onChange(listener: () => void): () => void {
    if (!this.#stopWatching) {
      const watcher = watch(this.#bell, () => this.notify());
      this.#stopWatching = () => watcher.close();
    }
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  close(): void {
    this.#stopWatching?.();
    this.#listeners.clear();
    this.#db.close();
  }

  /** Tells this process's listeners alone, and writes nothing. */
  notify(): void {
    for (const listener of this.#listeners) listener();
  }

  #prepare(sql: string): Statement<Value[]> {
    const statement = this.#statements.get(sql) ?? this.#db.prepare<Value[]>(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

function openDatabase(path: string): Database.Database {
  let db: Database.Database | undefined;
  try {
    db = new Database(path, { timeout: 10_000 });
    migrate(db, MIGRATIONS);
    useWriteAheadLog(db);
    db.pragma('synchronous = FULL');
    // SQLite's own LIKE and lower() know only ASCII.
    db.function('contains_text', (text: string, part: string) =>
      Number(text.toLowerCase().includes(part.toLowerCase())),
    );
    return db;
  } catch (error) {
    db?.close();
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `Cannot open the store ${path}: ${problemOf(error).message}.`,
      'Check that the disk has room and the file is writable. Agents can still be ended with signalbox stop.',
    );
  }
}

function useWriteAheadLog(db: Database.Database): void {
  try {
    db.pragma('journal_mode = WAL');
  } catch (error) {
    // The switch does not wait for locks. Whoever holds one is opening the new store too, and makes it.
    if (!hasCode(error, 'SQLITE_BUSY')) throw error;
  }
}
