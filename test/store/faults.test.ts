import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Connection } from '../../main/store/connection.ts';
import { withDatabase } from '../support/audit.ts';
import { bareProject, newProject, openApi } from '../support/fixtures.ts';
import { CLI, isRunning } from '../support/project.ts';
import { gate } from '../support/script.ts';

/** A project with one agent at work, no driver, and a second item that is ready. */
async function busyProject() {
  const project = await newProject();
  project.script('1', [gate('g')]);
  const driver = project.start(['dispatch', await project.add()]);
  await expect.poll(() => project.reached('g')).toBe(true);
  await driver.kill();
  await project.add();
  return project;
}

function overwriteTable(path, table) {
  const page = withDatabase(path, (db) =>
    db.prepare('SELECT rootpage FROM sqlite_schema WHERE name = ?').pluck().get(table),
  );
  writeFileSync(path, readFileSync(path).fill(0xff, (page - 1) * 4096, page * 4096));
}

test.each([
  ['overwritten', (path) => writeFileSync(path, 'rubbish'.repeat(1000))],
  ['emptied', (path) => writeFileSync(path, '')],
  ['damaged in its table of runs', (path) => overwriteTable(path, 'runs')],
])('a store that was %s admits nothing and says why, and stop still works', async (_, spoil) => {
  const project = await busyProject();
  spoil(join(project.stateDir, 'signalbox.db'));
  const { code, stderr } = await project.cli('run');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/is damaged.*\n.*signalbox restore/)]);
  expect(project.launches('2')).toEqual([]);
  expect((await project.cli('stop')).code).toBe(0);
  expect(isRunning(project.launches('1')[0].pid)).toBe(false);
});

test('a store that cannot grow admits nothing and says why, stop still works, and with room it goes on', async () => {
  const project = await busyProject();
  // While this holds the store open, its write-ahead log stays, and every write goes to the end of that.
  const { api } = await openApi(project);
  await api.items.add({ title: 'Long', body: 'word '.repeat(20_000) });
  const blocks = Math.floor(statSync(join(project.stateDir, 'signalbox.db-wal')).size / 1024);
  const cramped = (...args) =>
    new Promise((resolve) => {
      const words = ['-c', `ulimit -f ${blocks}; exec "$@"`, '-', process.execPath, CLI, ...args];
      execFile('bash', words, { cwd: project.root, env: project.env }, (error, _, stderr) =>
        resolve([error?.code ?? 0, stderr]),
      );
    });

  expect(await cramped('run')).toEqual([2, expect.stringContaining('Its disk may be full')]);
  expect(project.launches('2')).toEqual([]);
  expect(await cramped('stop')).toEqual([0, expect.stringContaining('Could not record the stop')]);
  expect(isRunning(project.launches('1')[0].pid)).toBe(false);

  await project.json('resume');
  await project.json('dispatch', '2');
  expect((await api.audit.verify()).ok).toBe(true);
});

test("SQLite's own word for a full disk is put plainly, and the change is rolled back whole", () => {
  const { stateDir } = bareProject();
  mkdirSync(stateDir);
  const db = new Connection(stateDir);
  onTestFinished(() => db.close());
  db.rows('PRAGMA max_page_count = 1');
  const add = (key, value) => db.change('INSERT INTO settings VALUES (?, ?)', key, value);
  expect(() => db.transaction(() => add('small', '') + add('large', 'x'.repeat(100_000)))).toThrow('The disk is full');
  expect(db.rows('SELECT * FROM settings')).toEqual([]);
});
