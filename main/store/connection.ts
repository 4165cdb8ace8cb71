import { existsSync, statSync, utimesSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database, { type Statement } from 'better-sqlite3';
import { hasCode, problemOf, Refusal } from '../model/problem.ts';
import { DamagedStore, translating } from './faults.ts';
import { migrate, MIGRATIONS } from './migrations.ts';

type Value = string | number | null;

export function storeFile(stateDir: string): string {
  return join(stateDir, 'signalbox.db');
}

export function hasStore(stateDir: string): boolean {
  return existsSync(storeFile(stateDir));
}

/** The database file: statements, transactions, and word of changes made by any process. */
export class Connection {
  readonly dir: string;
  readonly #db: Database.Database;
  readonly #inode: bigint | undefined;
  readonly #bell: string;
  readonly #statements = new Map<string, Statement<Value[]>>();
  readonly #listeners = new Set<() => void>();
  readonly #afterCommit = new Set<() => void>();
  #stopWatching: (() => void) | null = null;
  #changed = false;
  /** The bell's time and the store's version when this process's listeners were last told. */
  #heard = { rungAt: 0, version: 0 };

  constructor(stateDir: string) {
    this.dir = stateDir;
    this.#bell = join(stateDir, 'changed');
    this.#db = openDatabase(storeFile(stateDir), existsSync(this.#bell));
    this.#inode = inodeOf(this.#db.name);
    writeFileSync(this.#bell, '', { flag: 'a' });
  }

  get isInTransaction(): boolean {
    return this.#db.inTransaction;
  }

  rows<Row>(sql: string, ...values: Value[]): Row[] {
    return translating(this.#db.name, () => this.#prepare(sql).all(...values) as Row[]);
  }

  /** For a query whose one column, `data`, is JSON that Signalbox wrote. */
  documents<Document>(sql: string, ...values: Value[]): Document[] {
    const rows = this.rows<{ data: string }>(sql, ...values);
    try {
      return rows.map(({ data }) => JSON.parse(data) as Document);
    } catch (cause) {
      throw new DamagedStore(this.#db.name, 'a row is garbled', { cause });
    }
  }

  /** Runs a statement that writes, and returns the id of the last row inserted. */
  change(sql: string, ...values: Value[]): number {
    return this.transaction(() => {
      const { changes, lastInsertRowid } = translating(this.#db.name, () => this.#prepare(sql).run(...values));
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
    this.#refuseIfReplaced();
    this.#changed = false;
    this.#afterCommit.clear();
    const result = translating(this.#db.name, () => this.#db.transaction(work).immediate());
    const [changed, tasks] = [this.#changed, [...this.#afterCommit]];
    for (const task of tasks) task();
    if (changed) this.announce();
    return result;
  }

  /** For many reads, which then see one state and take one lock. `work` must not write. */
  snapshot<Result>(work: () => Result): Result {
    return this.#db.inTransaction ? work() : translating(this.#db.name, () => this.#db.transaction(work).deferred());
  }

  /** Runs `task` once, if the transaction under way commits. */
  afterCommit(task: () => void): void {
    this.#afterCommit.add(task);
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
    this.#heard.rungAt = now.getTime();
    this.notify();
  }

  onChange(listener: () => void): () => void {
    if (!this.#stopWatching) {
      const watcher = watch(this.#bell, () => this.#isEcho() || this.notify());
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

  /** Whether the bell's last ring is one that has been passed on, and no other process has committed since. */
  #isEcho(): boolean {
    const before = this.#heard;
    try {
      const rungAt = Math.round(statSync(this.#bell).mtimeMs);
      const version = this.rows<{ data_version: number }>('PRAGMA data_version')[0]?.data_version ?? 0;
      this.#heard = { rungAt, version };
      return rungAt === before.rungAt && version === before.version;
    } catch {
      // The listeners meet the same trouble, and show it.
      return false;
    }
  }

  /** What is written to a file that has been moved aside would be lost without a word. */
  #refuseIfReplaced(): void {
    const inode = inodeOf(this.#db.name);
    if (inode === undefined || inode === this.#inode) return;
    throw new Refusal(`The store ${this.#db.name} was replaced while it was open here.`, 'Start this program again.');
  }

  #prepare(sql: string): Statement<Value[]> {
    // The plus hides a value from the planner, which would otherwise compile many a statement again at each call.
    const statement = this.#statements.get(sql) ?? this.#db.prepare<Value[]>(sql.replaceAll('?', '+?'));
    this.#statements.set(sql, statement);
    return statement;
  }
}

function inodeOf(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
}

function openDatabase(path: string, wasOpenedBefore: boolean): Database.Database {
  let db: Database.Database | undefined;
  try {
    // SQLite takes an empty file for a new database, and all spend would be forgotten.
    if (wasOpenedBefore && statSync(path, { throwIfNoEntry: false })?.size === 0) {
      throw new DamagedStore(path, 'the file is empty');
    }
    return translating(path, () => setUp((db = new Database(path, { timeout: 10_000 }))));
  } catch (error) {
    db?.close();
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `Cannot open the store ${path}: ${problemOf(error).message}.`,
      'Check that the disk has room and the file is writable. Agents can still be ended with signalbox stop.',
    );
  }
}

function setUp(db: Database.Database): Database.Database {
  migrate(db, MIGRATIONS);
  useWriteAheadLog(db);
  db.pragma('synchronous = FULL');
  // SQLite's own LIKE and lower() know only ASCII.
  db.function('contains_text', (text: string, part: string) => Number(text.toLowerCase().includes(part.toLowerCase())));
  return db;
}

function useWriteAheadLog(db: Database.Database): void {
  try {
    db.pragma('journal_mode = WAL');
  } catch (error) {
    // The switch does not wait for locks. Whoever holds one is opening the new store too, and makes it.
    if (!hasCode(error, 'SQLITE_BUSY')) throw error;
  }
}
