import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { restore } from '../../main/engine/restore.ts';
import { MIGRATIONS } from '../../main/store/migrations.ts';
import { fillLog, recompute, tamper, withDatabase } from '../support/audit.ts';
import { bareProject, newProject, openApi } from '../support/fixtures.ts';
import { gate, step, SUCCEED } from '../support/script.ts';

const restoreIn = (project, file, more) =>
  restore({ dir: project.root, env: project.env, actor: 'ana via cli', file, ...more });
const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });

/** Every row of every table, and the schema. */
const contentsOf = (path, ...except) =>
  withDatabase(path, (db) => {
    const schema = db.prepare('SELECT type, name, sql FROM sqlite_schema ORDER BY name').all();
    const tables = schema.filter(({ type, name }) => type === 'table' && !except.includes(name));
    return {
      schema,
      ...Object.fromEntries(tables.map(({ name }) => [name, db.prepare(`SELECT * FROM ${name}`).all()])),
    };
  });

async function backedUp() {
  const project = bareProject();
  const { api, engine } = await openApi(project);
  await api.project.init({ live: true });
  await api.items.add({ title: 'Before' });
  fillLog(engine, 3);
  const { path: file } = await api.upkeep.backup({ file: join(project.dir, 'shop.db') });
  await api.items.add({ title: 'After' });
  const titles = () => engine.store.local.openItems().map(({ title }) => title);
  return { project, api, engine, file, titles };
}

test('a backup round-trips, dispatch is left paused, and no run id is used twice', async () => {
  const project = await newProject();
  await project.json('dispatch', await project.add('Größe 日本'));
  const { path: file } = await project.json('backup', join(project.dir, 'my backups/shop.db'));
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await project.json('dispatch', await project.add('Later'));

  const { kept } = await project.json('restore', file);
  const changed = ['settings', 'audit_events', 'sqlite_sequence'];
  expect(contentsOf(project.stateDir, ...changed)).toEqual(contentsOf(file, ...changed));
  const log = contentsOf(project.stateDir).audit_events;
  expect(log.slice(0, -1)).toEqual(contentsOf(file).audit_events);
  expect(log.at(-1).event).toBe('store.restored');
  expect(contentsOf(kept).runs).toHaveLength(2);
  expect(await project.json('status')).toMatchObject({
    paused: true,
    fault: { message: expect.stringContaining('spent') },
  });
  expect(await project.json('audit', 'verify')).toMatchObject({
    notes: [expect.stringContaining('records a restore')],
  });

  await project.json('dispatch', await project.add('Again'));
  expect((await project.runs()).map(({ id, item }) => [id, item])).toEqual([
    ['r1', '1'],
    ['r3', '3'],
  ]);
});

test('a process that has the store open is told, goes on with the restored one, and can undo the restore', async () => {
  const { project, api, engine, file, titles } = await backedUp();
  let heard = [];
  engine.store.onChange(() => (heard = titles()));
  const { kept } = await project.json('restore', file);
  await expect.poll(() => heard).toEqual(['Before']);
  fillLog(engine, 1);
  expect((await api.audit.verify()).ok).toBe(true);
  await restoreIn(project, kept);
  expect(titles()).toEqual(['Before', 'After']);
  expect((await api.audit.verify()).ok).toBe(true);
});

test('a backup taken mid-run: restoring waits for the driver and the run, and then nothing runs twice', async () => {
  const project = await newProject();
  const id = await project.add();
  project.script(id, [step(0.5), gate('g'), ...SUCCEED]);
  const loop = project.start(['run', '--loop']);
  await expect.poll(() => project.reached('g')).toBe(true);
  const { path: file } = await project.json('backup', join(project.dir, 'shop.db'));
  await expect(restoreIn(project, file)).rejects.toThrow('Another process is driving');
  await loop.kill();
  await expect(restoreIn(project, file)).rejects.toThrow('at work');
  project.open('g');
  await expect.poll(() => restoreIn(project, file).catch(({ message }) => message)).toContain('r1 is still live');
  await project.json('attach', 'r1');
  const published = project.git('rev-parse', `agent/issue-${id}`);

  expect((await restoreIn(project, file)).ended).toEqual([{ id: 'r1', item: id }]);
  await project.json('resume');
  await project.json('run', '--drain');
  expect(await project.runs()).toMatchObject([{ outcome: 'killed', costUsd: 0.51 }]);
  expect((await project.item(id)).labels).toEqual([]);
  expect(project.launches(id)).toHaveLength(1);
  expect(project.git('rev-parse', `agent/issue-${id}`)).toBe(published);
});

test('a store too damaged to open is kept and replaced, and its run ids are still not used again', async () => {
  const project = await newProject();
  const id = await project.add();
  const { path: file } = await project.json('backup', join(project.dir, 'shop.db'));
  await project.json('dispatch', id);
  writeFileSync(join(project.stateDir, 'signalbox.db'), 'rubbish'.repeat(1000));

  const { kept, wasDamaged } = await project.json('restore', file);
  expect([wasDamaged, readFileSync(kept, 'utf8')]).toEqual([true, 'rubbish'.repeat(1000)]);
  await project.json('dispatch', id);
  expect(await project.runs()).toMatchObject([{ id: 'r2', outcome: 'completed' }]);
  expect((await project.json('audit', 'verify')).ok).toBe(true);
});

test('a process that still has a damaged store open writes nothing more, and does no harm in closing it', async () => {
  const { project, engine, file } = await backedUp();
  tamper(project.stateDir, 'DROP TABLE audit_events');
  expect((await project.json('restore', file)).wasDamaged).toBe(true);
  expect(() => engine.store.settings.set('harness', 'replay')).toThrow('was replaced');
  const { api } = await openApi(project);
  await api.items.add({ title: 'New' });
  engine.close();
  expect((await project.json('issue', 'list')).map(({ title }) => title)).toEqual(['Before', 'New']);
});

test.each([
  ['no such file', (file) => rmSync(file)],
  ['not a Signalbox store', (file) => writeFileSync(file, '')],
  ['not a database', (file) => writeFileSync(file, 'rubbish'.repeat(100))],
  ['damaged', (file) => writeFileSync(file, readFileSync(file).subarray(0, -4096))],
  ['damaged', (file) => writeFileSync(file, readFileSync(file).fill(0xff, 8192, 12_288))],
  ['newer Signalbox', (file) => tamper(file, 'PRAGMA user_version = 999')],
  ['Row 2 does not match', (file) => tamper(file, "UPDATE audit_events SET actor = 'bob' WHERE id = 2")],
])('a file is refused with "%s", and nothing changes', async (message, spoil) => {
  const { project, file } = await backedUp();
  spoil(file);
  const state = () => [
    contentsOf(project.stateDir),
    readFileSync(join(project.stateDir, 'audit.head'), 'utf8'),
    readdirSync(project.stateDir).filter((name) => name !== 'driver.lock'),
    existsSync(file) && readFileSync(file, 'base64'),
  ];
  const before = state();
  await expect(restoreIn(project, file)).rejects.toThrow(message);
  expect(state()).toEqual(before);
});

test('a flawed log is restored only by force, and stays flawed', async () => {
  const { project, api, titles } = await backedUp();
  tamper(project.stateDir, "UPDATE audit_events SET actor = 'bob' WHERE id = 2");
  const { path, warnings } = await api.upkeep.backup({ file: join(project.dir, 'flawed.db') });
  expect(warnings).toEqual([expect.stringContaining('Row 2')]);
  await api.items.add({ title: 'Last' });
  await project.json('restore', path, '--force');
  expect([titles(), (await api.audit.verify()).flaw.row]).toEqual([['Before', 'After'], '2']);
});

test('anchors made after the backup are voided in their file, and an old copy of that still fails', async () => {
  const { project, api, engine } = await backedUp();
  await api.audit.anchor();
  const { path: file } = await api.upkeep.backup({ file: join(project.dir, 'anchored.db') });
  fillLog(engine, 5);
  const { path } = await api.audit.anchor();
  project.write({ old: readFileSync(path) });

  expect((await restoreIn(project, file)).voided.count).toBe(1);
  expect(await api.audit.verify()).toMatchObject({ ok: true, anchors: { count: 1 } });
  expect((await api.audit.verify({ anchors: join(project.root, 'old') })).ok).toBe(false);

  tamper(file, "UPDATE audit_events SET actor = 'bob' WHERE id = 2");
  recompute(file);
  await expect(restoreIn(project, file)).rejects.toThrow('anchor on line 1');
});

test('a backup replaces no file unasked, and never the store itself', async () => {
  const { project, api, file } = await backedUp();
  const before = readFileSync(file, 'base64');
  expect(await project.cli('backup', file)).toMatchObject(refusal('is there already'));
  expect(readFileSync(file, 'base64')).toBe(before);
  await api.upkeep.backup({ file, force: true });
  expect(contentsOf(file).local_items).toHaveLength(2);
  const forced = (path) => api.upkeep.backup({ file: path, force: true });
  await expect(forced(join(project.stateDir, 'signalbox.db-wal'))).rejects.toThrow('part of the store');
  await expect(forced(project.root)).rejects.toThrow('not a file');
});

test('an agent may not restore', async () => {
  const { project, file } = await backedUp();
  const asAgent = project.start(['restore', file], { env: { SIGNALBOX_RUN_ID: 'r1' } });
  expect(await asAgent.done).toMatchObject(refusal("operator's action"));
});

test('a version-1 store opens whole, and restores too', async () => {
  const project = await newProject();
  await project.json('dispatch', await project.add('Old work'));
  const [runs, item] = [await project.runs(), await project.item('1')];

  // The first version's tables, with what a real run put in them.
  const file = join(project.dir, 'v1.db');
  const db = new Database(file);
  db.exec(`${MIGRATIONS[0]}; PRAGMA user_version = 1`);
  db.prepare('ATTACH ? AS now').run(join(project.stateDir, 'signalbox.db'));
  const tables = db
    .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'")
    .pluck()
    .all();
  for (const table of tables.map(String)) {
    const columns = String(
      db.prepare("SELECT group_concat(name) FROM pragma_table_info(?, 'main')").pluck().get(table),
    );
    db.exec(`INSERT INTO main.${table} (${columns}) SELECT ${columns} FROM now.${table}`);
  }
  db.close();
  const old = contentsOf(file);
  for (const name of ['signalbox.db-wal', 'signalbox.db-shm', 'audit.head'])
    rmSync(join(project.stateDir, name), { force: true });
  writeFileSync(join(project.stateDir, 'signalbox.db'), readFileSync(file));

  expect([await project.runs(), await project.item('1')]).toEqual([runs, item]);
  const migrated = contentsOf(project.stateDir);
  for (const table of tables.filter((name) => name !== 'items')) expect(migrated[table]).toMatchObject(old[table]);
  const copy = readdirSync(project.stateDir).find((name) => name.startsWith('signalbox.db.v1-'));
  expect(contentsOf(join(project.stateDir, copy))).toEqual(old);

  await restoreIn(project, file);
  expect(await project.runs()).toEqual(runs);
  expect(await project.json('audit', 'verify')).toMatchObject({ ok: true, rows: 1 });
});

test('a backup warns of a cut tail, and a restore brings back no grant', async () => {
  const { project, api, engine } = await backedUp();
  engine.store.queueNotes.amend('local', '1', { grant: { by: 'ana' } });
  tamper(project.stateDir, 'DELETE FROM audit_events WHERE id = (SELECT max(id) FROM audit_events)');
  const { path, warnings } = await api.upkeep.backup({ file: join(project.dir, 'cut.db') });
  expect(warnings).toEqual([expect.stringContaining('missing from the end')]);
  expect((await restoreIn(project, path)).withdrawn.grants).toEqual(['1']);
  expect(engine.store.queueNotes.get('local', '1')).toEqual({});
});
