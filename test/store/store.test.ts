import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { migrate, MIGRATIONS } from '../../main/store/migrations.ts';
import { openStore } from '../../main/store/store.ts';

function newStore(dir = mkdtempSync(join(tmpdir(), 'signalbox-store-'))) {
  const store = openStore(dir);
  onTestFinished(() => {
    store.close();
    rmSync(dir, { recursive: true, force: true });
  });
  return store;
}

function raw(store) {
  const db = new Database(join(store.dir, 'signalbox.db'));
  onTestFinished(() => db.close());
  return db;
}

test('a store from a newer version is refused untouched', () => {
  const store = newStore();
  store.close();
  const db = raw(store);
  db.pragma('user_version = 999');
  db.close();
  const before = readFileSync(db.name);
  expect(() => openStore(store.dir)).toThrow('newer Signalbox');
  expect(readFileSync(db.name).equals(before)).toBe(true);
});

test('a migration takes a backup first, and one that fails changes nothing', () => {
  const store = newStore();
  store.settings.set('harness', 'live');
  const db = raw(store);
  expect(() => migrate(db, [...MIGRATIONS, 'DELETE FROM settings; nonsense'])).toThrow('syntax error');
  expect([db.pragma('user_version', { simple: true }), store.settings.get('harness')]).toEqual([
    MIGRATIONS.length,
    'live',
  ]);

  migrate(db, [...MIGRATIONS, 'DELETE FROM settings']);
  expect(store.settings.get('harness')).toBeNull();
  const backup = new Database(
    join(
      store.dir,
      readdirSync(store.dir).find((name) => name.endsWith('.backup')),
    ),
  );
  expect(backup.prepare('SELECT value FROM settings').pluck().all()).toEqual(['"live"']);
  backup.close();
});

test('a store from before claims gains their table, and keeps what it held', () => {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-store-'));
  const old = new Database(join(dir, 'signalbox.db'));
  migrate(old, MIGRATIONS.slice(0, 5));
  old.exec(`INSERT INTO settings VALUES ('harness', '"live"')`);
  old.close();
  const { claims, settings } = newStore(dir);
  claims.set('local', '1', { item: '1', state: 'theirs' });
  expect([claims.theirs('local'), settings.get('harness')]).toEqual([[{ item: '1', state: 'theirs' }], 'live']);
});

test('what an older store held is found through the indexes that a tick reads by', () => {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-store-'));
  const old = new Database(join(dir, 'signalbox.db'));
  migrate(old, MIGRATIONS.slice(0, 6));
  const put = (table, columns, ...values) =>
    old.prepare(`INSERT INTO ${table} (${columns}) VALUES (${values.map(() => '?').join()})`).run(...values);
  const items = [
    { id: '1', state: 'open', labels: ['bug', 'ready'] },
    { id: '2', state: 'closed', labels: ['ready'] },
    { id: '3', state: 'open', labels: [] },
    { id: '4', state: 'open', labels: ['ready'] },
  ];
  for (const item of items) {
    put('items', 'tracker, id, data, read_order', 'local', item.id, JSON.stringify(item), 1);
    put('local_items', 'data', JSON.stringify(item));
  }
  const pulls = [
    { id: '1', item: '1', state: 'open', draft: false, headSha: 'a', branch: 'one' },
    { id: '2', item: '2', state: 'merged', draft: false, headSha: 'b', branch: 'two' },
    { id: '3', item: '3', state: 'open', draft: true, headSha: 'c', branch: 'three' },
  ];
  for (const pull of pulls) {
    put('pulls', 'tracker, id, data', 'local', pull.id, JSON.stringify(pull));
    put('local_pulls', 'data', JSON.stringify(pull));
    const errands = { asked: pull.id === '1' ? null : { purpose: 'review' }, wait: null, run: null };
    put('pull_decisions', 'tracker, pull, data', 'local', pull.id, JSON.stringify({ errands }));
  }
  put('checks', 'data', JSON.stringify({ headSha: 'a', command: 'make' }));
  old.close();

  const store = newStore(dir);
  const idsOf = (rows) => rows.map(({ id }) => id).toSorted();
  expect(idsOf(store.items.openWithLabels('local', (labels) => labels.includes('ready')))).toEqual(['1', '4']);
  expect(['1', '2'].map((item) => store.pulls.openOfItem('local', item))).toEqual([pulls[0], null]);
  expect(['one', 'two'].map((branch) => store.local.openPullOn(branch))).toEqual([pulls[0], null]);
  expect(store.pulls.countInReview('local')).toBe(1);
  expect(idsOf(store.pulls.withErrands('local'))).toEqual(['3']);
  expect(['make', 'other'].map((ci) => idsOf(store.pulls.notCheckedWith('local', ci)))).toEqual([['3'], ['1', '3']]);
  store.local.stampItem('3', 8);
  expect([7, 8].map((revision) => store.local.itemsChangedAfter(revision))).toEqual([[items[2]], []]);
});

test('a store from before changes were noted lists its runs, and notes what changes from then on', () => {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-store-'));
  const old = new Database(join(dir, 'signalbox.db'));
  migrate(old, MIGRATIONS.slice(0, 7));
  const run = { id: 'r1', tracker: 'local', item: '1', outcome: 'failed', endedAt: 1 };
  const pull = { id: '5', item: '2', state: 'open', headSha: 'a' };
  old.prepare('INSERT INTO runs (data) VALUES (?)').run(JSON.stringify(run));
  old.prepare(`INSERT INTO pulls (tracker, id, data) VALUES ('local', '5', ?)`).run(JSON.stringify(pull));
  old.close();

  const { runs, checks, touches } = newStore(dir);
  for (const filter of [{ outcome: 'failed' }, { item: '1' }])
    expect(runs.list({ ...filter, limit: 9 })).toEqual([run]);
  const first = touches.bookmark();
  runs.update('r1', () => ({ pruneAt: 2 }));
  const second = touches.bookmark();
  checks.insert((id) => ({ id, headSha: 'a', state: 'running' }));
  expect([first, second].map((from) => touches.between('local', from, touches.bookmark()))).toEqual([
    ['1', '2'],
    ['2'],
  ]);
});

test('the store itself refuses a second live run of an item', () => {
  const { runs } = newStore();
  const insert = () => runs.insert((id) => ({ id, tracker: 'local', item: '1', endedAt: null }));
  insert();
  expect(insert).toThrow('UNIQUE');
  runs.update('r1', () => ({ endedAt: 1 }));
  expect(insert().id).toBe('r2');
});

test("a write is announced to another connection's listeners", async () => {
  const reader = newStore();
  const heard = new Promise((resolve) => reader.onChange(() => resolve(reader.settings.get('harness'))));
  newStore(reader.dir).settings.set('harness', 'live');
  expect(await heard).toBe('live');
});

test('a slow read of the whole tracker does not overwrite a newer read of one item', () => {
  const { items } = newStore();
  items.put('local', { id: '1', labels: ['ready'] });
  items.put('local', { id: '2', labels: [] });
  const mark = items.readMark();
  items.put('local', { id: '1', labels: ['agent-working'] });
  items.replaceAll('local', [{ id: '1', labels: ['ready'] }], mark);
  expect(items.all('local')).toEqual([{ id: '1', labels: ['agent-working'] }]);
});
