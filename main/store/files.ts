import { copyFileSync, existsSync, linkSync, renameSync, rmSync, statSync } from 'node:fs';
import Database from 'better-sqlite3';
import type { Link } from '../model/audit.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import { GENESIS, headFile, readHead, writeHead } from './audit-head.ts';
import { storeFile } from './connection.ts';
import { translating } from './faults.ts';
import { MIGRATIONS, refuseNewer } from './migrations.ts';

// The store as a whole file. Only SQLite may open it: closing any other descriptor drops this process's locks.

/** A consistent copy in one file, whoever is writing meanwhile. */
export function copyDatabase(from: string, to: string): void {
  reading(from, (db) => db.prepare('VACUUM INTO ?').run(to));
}

/** SQLite's first complaint, or null. */
export function damageIn(path: string): string | null {
  const verdict = reading(path, (db) => String(db.pragma('integrity_check(1)', { simple: true })));
  return verdict === 'ok' ? null : verdict.replace(/^\*\*\*.*\n/, '');
}

export function refuseUnfitBackup(path: string): void {
  const unfit = (why: string, cause?: unknown): Refusal =>
    new Refusal(
      `${path} cannot be restored: ${why}.`,
      'Name a file that signalbox backup wrote. Nothing was changed.',
      {
        cause,
      },
    );
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw unfit('there is no such file');
  try {
    reading(path, (db) => {
      const tables = db.prepare<[], string>('SELECT name FROM sqlite_schema').pluck().all();
      const isOurs = db.pragma('user_version', { simple: true }) !== 0 && tables.includes('settings');
      if (!isOurs) throw unfit('it is not a Signalbox store');
      refuseNewer(db, MIGRATIONS);
      if (!tables.includes('queue_notes')) throw unfit('it is not a Signalbox store');
    });
    const damage = damageIn(path);
    if (damage !== null) throw unfit(`it is damaged (${damage})`);
  } catch (error) {
    throw error instanceof Refusal ? error : unfit(`it is damaged, or no store (${problemOf(error).message})`, error);
  }
}

export interface Replacement {
  stateDir: string;
  /** A closed store of this version. */
  staged: string;
  /** Its last audit row. */
  head: Link;
  /** Where the store that it replaces is kept. */
  kept: string;
}

/** Swaps the contents in one transaction. To a process that has the store open, that is a change like any other. */
export function replaceContents({ stateDir, staged, head, kept }: Replacement): void {
  const path = storeFile(stateDir);
  const db = new Database(path, { timeout: 10_000 });
  const oldHead = readHead(stateDir);
  const swap = (): void => {
    copyDatabase(path, kept);
    keepHead(stateDir, kept);
    const schemaOf = (name: string): { type: string; name: string; sql: string }[] =>
      db
        .prepare<[], { type: string; name: string; sql: string }>(
          `SELECT type, name, sql FROM ${name}.sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY type != 'table', rowid`,
        )
        .all();
    for (const { type, name } of schemaOf('main')) db.exec(`DROP ${type} IF EXISTS main.${quote(name)}`);
    // Tables come first, so that no trigger sees the rows go in.
    for (const { type, name, sql } of schemaOf('staged')) {
      db.prepare(sql).run();
      if (type === 'table') copyRows(db, name);
    }
    db.exec('DELETE FROM main.sqlite_sequence; INSERT INTO main.sqlite_sequence SELECT * FROM staged.sqlite_sequence');
    // Every log goes on from this one, so a crash on either side of the commit leaves a head that only lags.
    writeHead(stateDir, GENESIS);
  };
  try {
    translating(path, () => {
      db.exec('PRAGMA foreign_keys = OFF; PRAGMA synchronous = FULL');
      db.prepare('ATTACH ? AS staged').run(staged);
      db.transaction(swap).immediate();
    });
  } catch (error) {
    if (oldHead && readHead(stateDir)?.id === GENESIS.id) writeHead(stateDir, oldHead);
    db.close();
    throw error;
  }
  try {
    db.transaction(() => readHead(stateDir)?.id === GENESIS.id && writeHead(stateDir, head)).immediate();
  } finally {
    db.close();
  }
}

/** For a store too damaged to change. A process that still has the old file open refuses to write from then on. */
export function replaceFile({ stateDir, staged, head, kept }: Replacement): void {
  const path = storeFile(stateDir);
  linkSync(path, kept);
  keepHead(stateDir, kept);
  for (const suffix of ['-wal', '-journal']) if (existsSync(path + suffix)) renameSync(path + suffix, kept + suffix);
  rmSync(`${path}-shm`, { force: true });
  writeHead(stateDir, head);
  renameSync(staged, path);
}

function copyRows(db: Database.Database, table: string): void {
  // This leaves out generated columns.
  const names = db.prepare<[string], string>(`SELECT name FROM pragma_table_info(?, 'staged')`).pluck().all(table);
  const columns = names.map(quote).join(', ');
  db.exec(`INSERT INTO main.${quote(table)} (${columns}) SELECT ${columns} FROM staged.${quote(table)} NOT INDEXED`);
}

function keepHead(stateDir: string, kept: string): void {
  if (existsSync(headFile(stateDir))) copyFileSync(headFile(stateDir), `${kept}.head`);
}

function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

function reading<Result>(path: string, work: (db: Database.Database) => Result): Result {
  const db = new Database(path, { readonly: true });
  try {
    return work(db);
  } finally {
    db.close();
  }
}
