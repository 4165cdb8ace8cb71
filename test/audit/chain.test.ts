import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fillLog, recompute, tamper } from '../support/audit.ts';
import { bareProject, openApi } from '../support/fixtures.ts';

async function logOf(rows, options) {
  const project = bareProject();
  const { api, engine } = await openApi(project, options);
  fillLog(engine, rows);
  const head = join(project.stateDir, 'audit.head');
  const anchors = join(project.root, '.signalbox/audit-anchors.txt');
  const badRow = async (input) => (await api.audit.verify(input)).flaw?.row;
  return { project, api, engine, head, anchors, badRow };
}

const set = (change, id = 4) => `UPDATE audit_events SET ${change} WHERE id = ${id};`;
const copyOf = (id, as) =>
  `INSERT INTO audit_events SELECT ${as}, at, actor, event, policy, payload, prev_hash, hash FROM audit_events WHERE id = ${id};`;
const UNTYPED =
  'CREATE TABLE t AS SELECT * FROM audit_events; DROP TABLE audit_events; ALTER TABLE t RENAME TO audit_events;';

describe('tampering', () => {
  test.each([
    ['an edited time', set('at = at + 1'), '4'],
    ['an edited actor', set("actor = 'bob via cli'"), '4'],
    ['an actor with more after a NUL', set("actor = actor || char(0) || 'x'"), '4'],
    ['an edited event', set("event = 'run.started'"), '4'],
    ['a letter moved to the next field', set("actor = 'signalbo', event = 'xrun.ended'"), '4'],
    ['an edited policy', set("policy = 'x'"), '4'],
    ['a payload that means the same', set("payload = payload || ' '"), '4'],
    ['an edited link', set('prev_hash = hash'), '4'],
    ['an edited hash', set('hash = prev_hash'), '4'],
    ['an edited id', set('id = 99'), '4'],
    ['an edited last row', set("payload = '{}'", 8), '8'],
    ['a deleted first row', 'DELETE FROM audit_events WHERE id = 1', '1'],
    ['a deleted row', 'DELETE FROM audit_events WHERE id = 4', '4'],
    [
      'a deleted row, renumbered',
      'DELETE FROM audit_events WHERE id = 4; UPDATE audit_events SET id = id - 1 WHERE id > 4',
      '4',
    ],
    ['a row put before the first', copyOf(1, 0), '0'],
    ['a row put after the last', copyOf(8, 9), '9'],
    [
      'a row put between',
      `UPDATE audit_events SET id = -id WHERE id > 3; UPDATE audit_events SET id = 1 - id WHERE id < 0; ${copyOf(2, 4)}`,
      '4',
    ],
    ['a second row of one id', UNTYPED + copyOf(4, 4), '4'],
    ['a field of another type', UNTYPED + set('actor = CAST(actor AS BLOB)'), '4'],
    ['two rows swapped', set('id = 99') + set('id = 4', 5) + set('id = 5', 99), '4'],
    ['the last row cut', 'DELETE FROM audit_events WHERE id = 8', '8'],
    ['a cut tail', 'DELETE FROM audit_events WHERE id > 5', '6'],
    ['an emptied table', 'DELETE FROM audit_events', '1'],
  ])('%s is named, and later rows do not mend it', async (_, sql, row) => {
    const { project, engine, badRow } = await logOf(8);
    expect(await badRow()).toBeUndefined();
    tamper(project.stateDir, sql);
    expect(await badRow()).toBe(row);
    for (let n = 0; n < 10; n += 1) fillLog(engine, 1);
    expect(await badRow()).toBe(row);
  });

  test.each(['DROP TABLE audit_events', 'ALTER TABLE audit_events DROP COLUMN policy'])('%s exits 1', async (sql) => {
    const { project } = await logOf(3);
    tamper(project.stateDir, sql);
    expect(await project.cli('audit', 'verify')).toMatchObject({ code: 1, stdout: expect.stringContaining('Row 1 ') });
  });

  test('a row replaced with a hash that fits breaks the link to the next', async () => {
    const { project, badRow } = await logOf(8);
    tamper(project.stateDir, set("actor = 'bob via cli'"));
    recompute(project.stateDir, 4, 4);
    expect(await badRow()).toBe('5');
  });

  test('a recomputed chain is caught by the outside head, which later rows leave alone', async () => {
    const { project, engine, badRow } = await logOf(8);
    tamper(project.stateDir, set("actor = 'bob via cli'"));
    recompute(project.stateDir);
    fillLog(engine, 3);
    expect(await badRow()).toBe('8');
  });
});

describe('the outside head', () => {
  test('may lag, and catches up with the next row', async () => {
    const { api, engine, head } = await logOf(2);
    const old = readFileSync(head);
    fillLog(engine, 3);
    writeFileSync(head, old);
    expect(await api.audit.verify()).toMatchObject({
      ok: true,
      rows: 5,
      notes: [expect.stringContaining('3 rows behind')],
    });
    fillLog(engine, 1);
    expect(readFileSync(head, 'utf8')).toBe(`6 ${engine.store.audit.last().hash}\n`);
  });

  test.each([
    ['missing', (head) => rmSync(head)],
    ['garbled', (head) => writeFileSync(head, '\0\0')],
  ])('fails verification when %s, and no later row hides that', async (_, spoil) => {
    const { api, engine, head } = await logOf(3);
    spoil(head);
    fillLog(engine, 1);
    expect((await api.audit.verify()).flaw.message).toContain('missing or garbled');
  });

  test('is not moved by a change that is rolled back', async () => {
    const { api, engine } = await logOf(0);
    const failing = () => {
      fillLog(engine, 2);
      throw new Error('No');
    };
    expect(() => engine.store.transaction(failing)).toThrow('No');
    expect(await api.audit.verify()).toMatchObject({ ok: true, rows: 0, head: null });
  });

  test('ends at the last row when several processes write at once', async () => {
    const { project, api, engine, head } = await logOf(0);
    let isBusy = true;
    const others = Promise.all([1, 2, 3].map((n) => project.json('backup', join(project.dir, `${n}.db`))));
    void others.finally(() => (isBusy = false));
    for (let seen = 0; isBusy; await new Promise((resolve) => setTimeout(resolve, 5))) {
      fillLog(engine, 1);
      const now = Number.parseInt(readFileSync(head, 'utf8'));
      expect(now).toBeGreaterThan(seen);
      seen = now;
    }
    await others;
    expect(await api.audit.verify()).toMatchObject({ ok: true, notes: [] });
    expect(await api.audit.list({ event: 'store.backup' })).toHaveLength(3);
  });
});

describe('anchors', () => {
  test('expose a chain that was recomputed together with its head', async () => {
    const { project, api, engine, head, anchors, badRow } = await logOf(8);
    expect(await project.json('audit', 'anchor')).toMatchObject({ id: '9', path: anchors });
    fillLog(engine, 2);
    tamper(project.stateDir, set("actor = 'bob via cli'"));
    writeFileSync(head, recompute(project.stateDir));
    expect(await badRow()).toBe('9');

    const before = readFileSync(anchors, 'utf8');
    expect((await project.cli('audit', 'anchor')).code).toBe(1);
    expect(readFileSync(anchors, 'utf8')).toBe(before);
    // A second clone needs a file of its own, so a new file can be begun. That does not quiet the first.
    expect(await api.audit.anchor({ anchors: join(project.dir, 'other') })).toMatchObject({ id: '12' });
    expect(await badRow()).toBe('9');

    rmSync(anchors);
    expect(await badRow()).toBeUndefined();
    project.write({ 'committed.txt': before });
    const { code, stdout } = await project.cli('audit', 'verify', '--anchors', 'committed.txt', '--json');
    expect([code, JSON.parse(stdout).flaw.row]).toEqual([1, '9']);
    expect((await project.cli('audit', 'anchor', '--anchors', 'committed.txt')).code).toBe(1);
    expect(readFileSync(join(project.root, 'committed.txt'), 'utf8')).toBe(before);
  });

  test('are read and added to as an editor saved them', async () => {
    const { api, anchors } = await logOf(2);
    await api.audit.anchor();
    writeFileSync(anchors, `\uFEFF# Ours\r\n\r\n ${readFileSync(anchors, 'utf8').trim().toUpperCase()}`);
    await api.audit.anchor();
    expect(await api.audit.verify()).toMatchObject({ ok: true, anchors: { count: 2, upTo: '4' } });
    expect(readFileSync(anchors, 'utf8')).not.toMatch(/[^\r]\n/);
  });

  test('that cannot be read are refused, and nothing is appended to a file that holds something else', async () => {
    const { project, api, anchors } = await logOf(2);
    await expect(api.audit.verify({ anchors })).rejects.toThrow('no such file');
    project.write({ empty: '\n' });
    await expect(api.audit.verify({ anchors: join(project.root, 'empty') })).rejects.toThrow('holds no anchor');
    await expect(api.audit.anchor({ anchors: join(project.root, 'signalbox.toml') })).rejects.toThrow('Line 1 ');
    await api.audit.anchor();
    appendFileSync(anchors, '<<<<<<< HEAD\n');
    await expect(api.audit.verify()).rejects.toThrow('Line 2 ');
  });
});

test('verifying a long log lets other work run, and reads one state of it', async () => {
  const { api, engine } = await logOf(3000);
  let turns = 0;
  let isDone = false;
  const verifying = api.audit.verify().finally(() => (isDone = true));
  for (; !isDone; turns += 1) {
    await new Promise((resolve) => setImmediate(resolve));
    fillLog(engine, 1);
  }
  expect(await verifying).toMatchObject({ ok: true, rows: 3000 });
  expect(turns).toBeGreaterThan(4);
});

test('the policy digest follows the values in force, however they are written', async () => {
  const { project, api, engine } = await logOf(0);
  const digestOf = async (toml) => {
    project.write({ 'signalbox.toml': toml });
    fillLog(engine, 1);
    return (await api.audit.list({ limit: 1 }))[0].policy;
  };
  const first = await digestOf('pricing.overrides = { a = [1, 2], b = [3, 4] }');
  expect(await digestOf('budget.daily_usd = 50\r\n[pricing.overrides]\r\nb = [3, 4]\r\na = [1, 2]')).toBe(first);
  expect(await digestOf('budget.daily_usd = 51\npricing.overrides = { a = [1, 2], b = [3, 4] }')).not.toBe(first);
});

test('a known secret never reaches the log', async () => {
  const secret = 'hunter2-"quoted"-0123456789';
  const { api, engine } = await logOf(0, { env: { GITHUB_TOKEN: secret } });
  engine.record('signalbox', 'run.publish_failed', { run: 'r1', output: [`fatal: ${secret} is wrong`] });
  const [{ payload }] = await api.audit.list({});
  expect(payload.output[0]).toMatch(/^fatal: .* is wrong$/);
  expect(payload.output[0]).not.toContain('hunter2');
});
