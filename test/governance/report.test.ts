import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { OUTCOMES } from '../../main/model/run.ts';
import { costPerMerge, mergeRate } from '../../main/model/spend.ts';
import { DAY, HOUR } from '../../main/model/time.ts';
import { Connection } from '../../main/store/connection.ts';
import { migrate, MIGRATIONS } from '../../main/store/migrations.ts';
import { RunsTable } from '../../main/store/runs.ts';
import { SpendTable } from '../../main/store/spend.ts';
import { bareProject, openApi } from '../support/fixtures.ts';
import { addHistory, pastPull, pastRun } from '../support/history.ts';

const MIDNIGHT = Date.UTC(2026, 2, 14);
const NOW = MIDNIGHT + 9 * HOUR;

const open = (project = bareProject()) => openApi(project, { clock: () => NOW });

const anyRun = fc.record({
  tracker: fc.constantFrom('local', 'github:acme/shop'),
  item: fc.constantFrom('1', '2', '3', '4'),
  harness: fc.constantFrom('live', 'live', 'live', 'replay'),
  runner: fc.constantFrom('claude-code', 'command'),
  model: fc.constantFrom('big', 'small', null),
  complexity: fc.constantFrom('simple', 'complex'),
  outcome: fc.constantFrom(...OUTCOMES, 'completed', 'completed', 'completed', null),
  secondPull: fc.boolean(),
  goesOn: fc.boolean(),
  cost: fc.oneof(fc.nat(3), fc.nat(2 ** 31 - 1)),
  unmetered: fc.constantFrom(false, false, false, true),
  undercounted: fc.constantFrom(false, false, false, true),
  endedAt: fc
    .tuple(fc.integer({ min: -4, max: 1 }), fc.constantFrom(-1, 0, HOUR))
    .map(([day, ms]) => MIDNIGHT + day * DAY + ms),
});

test('every split agrees with a plain sum over the runs, to the micro-dollar', async () => {
  const project = bareProject();
  const { api, engine } = await open(project);
  const raw = new Database(join(project.stateDir, 'signalbox.db'));
  onTestFinished(() => raw.close());
  const states = fc.array(fc.constantFrom('merged', 'open', 'closed'), { minLength: 16, maxLength: 16 });
  const request = fc.record({
    harness: fc.constantFrom('live', 'replay'),
    days: fc.constantFrom(null, 1, 2, 4),
    items: fc.constantFrom(null, 1, 3),
  });

  const property = fc.asyncProperty(
    fc.array(anyRun, { maxLength: 40, size: 'max' }),
    states,
    request,
    async (made, fates, asked) => {
      const isLiveAgain = (run, at) =>
        made.slice(0, at + 1).filter((one) => !one.outcome && one.item === run.item && one.tracker === run.tracker)
          .length > 1;
      const runs = made
        .filter((run, at) => run.outcome !== null || !isLiveAgain(run, at))
        .map((run) => {
          if (run.outcome !== 'completed' && run.outcome !== 'rescued') return run;
          const pull = Number(run.item) + (run.secondPull ? 4 : 0);
          return { ...run, pull: String(pull), state: fates[pull - 1 + (run.tracker === 'local' ? 0 : 8)] };
        });
      for (const [at, run] of runs.entries()) {
        const former = runs.slice(0, at).findLastIndex((one) => one.item === run.item && one.tracker === run.tracker);
        run.continues = run.goesOn && former !== -1 ? `r${former + 1}` : null;
      }
      raw.exec('DELETE FROM runs; DELETE FROM pulls; DELETE FROM sqlite_sequence');
      addHistory(engine.store, runs);
      for (const run of runs) if (isReplaced(run, runs)) run.state = 'replaced';
      const report = await api.spend.report({ ...asked, sync: false });

      const inPeriod = runs.filter(
        (run) => !run.outcome || !asked.days || run.endedAt >= MIDNIGHT - (asked.days - 1) * DAY,
      );
      const counted = inPeriod.filter((run) => run.harness === asked.harness);
      const groups = (name) => [...Map.groupBy(counted, name)];
      const expectSplit = (rows, name, figures) =>
        expect(Object.fromEntries(rows.map((row) => [name(row), row]))).toEqual(
          Object.fromEntries(groups(name).map(([key, group]) => [key, expect.objectContaining(figures(group))])),
        );
      expect(report.total).toEqual(slice(counted));
      expect(report.leftOutRuns).toBe(inPeriod.length - counted.length);
      expectSplit(report.days, (row) => row.day ?? dayOf(row), split);
      expectSplit(report.routes, (row) => `${row.runner} ${row.model}`, slice);
      expectSplit(report.runners, (row) => row.runner, slice);
      expectSplit(report.models, (row) => row.model, slice);
      expectSplit(report.complexities, (row) => row.complexity, slice);

      const items = new Map(groups((run) => `${run.tracker} ${run.item}`));
      const dearest = [...items.values()].map((group) => tally(group).micros).sort((a, b) => b - a);
      expect(report.items.map(({ micros }) => micros)).toEqual(dearest.slice(0, asked.items ?? Infinity));
      for (const row of report.items) {
        const group = items.get(`${row.tracker} ${row.item}`);
        items.delete(`${row.tracker} ${row.item}`);
        expect(row).toMatchObject({
          ...tally(group),
          mergedPrs: pullsIn(group, 'merged'),
          latestOutcome: fateOf(group.at(-1)),
        });
      }
      const rest = [...items.values()].flat();
      expect(report.otherItems).toEqual(
        items.size === 0 ? null : { ...tally(rest), items: items.size, mergedPrs: pullsIn(rest, 'merged') },
      );

      const today = report.days.find(({ day }) => day === '2026-03-14')?.micros ?? 0;
      expect(today).toBe(engine.store.runs.spendSince(MIDNIGHT, asked.harness).spentMicros);
    },
  );
  await fc.assert(property, { seed: 16, numRuns: 150 });
});

function dayOf({ outcome, endedAt }) {
  return new Date(outcome === null ? NOW : Math.min(endedAt, NOW)).toISOString().slice(0, 10);
}

function isReplaced(run, runs) {
  if (!run.pull) return false;
  let heir = runs.findLast((one) => one.pull === run.pull && one.tracker === run.tracker);
  while (heir !== run && heir.continues) heir = runs[Number(heir.continues.slice(1)) - 1];
  return heir !== run;
}

function fateOf({ outcome, state }) {
  if (state) return state === 'closed' ? 'rejected' : state;
  return outcome === 'paused' ? 'unpublished' : (outcome ?? 'running');
}

function tally(runs) {
  const unmeteredRuns = runs.filter((run) => run.unmetered || run.undercounted).length;
  return { micros: runs.reduce((sum, run) => sum + run.cost, 0), runs: runs.length, unmeteredRuns };
}

function split(runs) {
  const byOutcome = Object.fromEntries([...Map.groupBy(runs, fateOf)].map(([fate, group]) => [fate, tally(group)]));
  return { ...tally(runs), byOutcome };
}

function pullsIn(runs, state) {
  return new Set(runs.filter((run) => run.state === state).map((run) => `${run.tracker} ${run.pull}`)).size;
}

function slice(runs) {
  const pulls = { merged: pullsIn(runs, 'merged'), open: pullsIn(runs, 'open'), closed: pullsIn(runs, 'closed') };
  return { ...split(runs), pulls };
}

test('the headline has failures in it, and the merge rate counts only tries whose result is in', async () => {
  const { api, engine } = await open();
  addHistory(engine.store, [
    { item: '1', cost: 1_000_000, outcome: 'failed' },
    { item: '1', cost: 2_000_000, outcome: 'rescued', state: 'merged' },
    { item: '1', cost: 3_000_000, state: 'merged', continues: 'r2' },
    { item: '2', cost: 500_000, state: 'merged' },
    { item: '3', cost: 1, state: 'closed' },
    { item: '4', cost: 1, outcome: 'no_changes' },
    { item: '5', cost: 0, state: 'open' },
    { item: '6', cost: 0, outcome: 'killed' },
    { item: '7', cost: 0, outcome: null },
  ]);
  const { total } = await api.spend.report({ sync: false });
  expect([costPerMerge(total), mergeRate(total)]).toEqual([3_250_001, 2 / 5]);
});

test('a draft that a retry from scratch replaced is a try that failed, and no merge of its route', async () => {
  const { api, engine } = await open();
  addHistory(engine.store, [
    { model: 'small', cost: 1, outcome: 'rescued', state: 'merged' },
    { model: 'big', cost: 5, state: 'merged' },
  ]);
  const { total, models } = await api.spend.report({ sync: false });
  expect(total.byOutcome).toMatchObject({ merged: { micros: 5 }, replaced: { micros: 1 } });
  expect(models.map((slice) => [slice.model, mergeRate(slice), costPerMerge(slice)])).toEqual([
    ['big', 1, 5],
    ['small', 0, null],
  ]);
});

test('only the latest 20 closed pull requests are read again, and only those of the period', async () => {
  const { store } = (await open()).engine;
  const closed = (_, at) => ({ item: String(at + 1), state: 'closed', endedAt: at < 23 ? MIDNIGHT - 1 : MIDNIGHT });
  addHistory(store, Array.from({ length: 25 }, closed));
  expect(store.spend.latestClosed('local', 0)).toHaveLength(20);
  expect(store.spend.latestClosed('local', MIDNIGHT / DAY).map(({ id }) => id)).toEqual(['24', '25']);
});

test('the revision moves with what the report shows, and with nothing else', async () => {
  const { api, engine } = await open();
  const { store } = engine;
  const moves = async (change) => {
    const { revision } = await api.spend.pulse();
    await change();
    return (await api.spend.pulse()).revision !== revision;
  };
  const spend = ({ progress }) => ({ progress: { ...progress, costMicros: 7 } });
  expect(await moves(() => addHistory(store, [{ outcome: null }]))).toBe(true);
  expect(await moves(() => store.runs.update('r1', spend))).toBe(true);
  expect(await moves(() => store.runs.update('r1', () => ({ outcome: 'failed', endedAt: NOW })))).toBe(true);
  addHistory(store, [{ state: 'open' }]);
  expect(await moves(() => store.pulls.put('local', pastPull('1', '1', 'merged')))).toBe(true);
  addHistory(store, [{ item: '2', state: 'closed' }]);
  expect(await moves(() => store.pulls.put('local', pastPull('2', '2', 'merged')))).toBe(true);
  expect(await moves(() => api.project.override({ key: 'budget.daily_usd', value: '70' }))).toBe(true);
  expect(await moves(() => store.settings.set('syncedAt', NOW))).toBe(false);
  expect(await moves(() => api.items.add({ title: 'Unrelated' }))).toBe(false);
});

test('the limits show what admission counts: spend, and the rest of each live or unmetered cap', async () => {
  const { api, engine } = await open();
  addHistory(engine.store, [
    { item: '1', cost: 2_000_000, outcome: null },
    { item: '2', cost: 0, outcome: 'failed', unmetered: true, endedAt: MIDNIGHT },
    { item: '3', cost: 5_000_000, outcome: 'failed', endedAt: MIDNIGHT - 1 },
    { item: '4', cost: 9_000_000, outcome: 'failed', endedAt: NOW - 7 * DAY - 1 },
    { item: '5', cost: 9_000_000, outcome: 'failed', endedAt: NOW, harness: 'replay' },
  ]);
  expect((await api.spend.pulse()).allowances).toEqual({
    today: { spentMicros: 2_000_000, reservedMicros: 18_000_000, limitMicros: 50_000_000, unmeteredRuns: 1 },
    week: { spentMicros: 7_000_000, reservedMicros: 18_000_000, limitMicros: 200_000_000, unmeteredRuns: 1 },
  });
});

test('the runs of a store from the first version are reported whole', async () => {
  const project = bareProject();
  mkdirSync(project.stateDir);
  const old = new Database(join(project.stateDir, 'signalbox.db'));
  migrate(old, MIGRATIONS.slice(0, 1));
  old.prepare('INSERT INTO runs (data) VALUES (?)').run(JSON.stringify(pastRun('r1', { pull: '9', cost: 123 })));
  old.prepare(`INSERT INTO pulls VALUES ('local', '9', ?)`).run(JSON.stringify(pastPull('9', '1', 'merged')));
  old.close();
  const { api } = await open(project);
  expect((await api.spend.report({})).routes).toMatchObject([
    { runner: 'claude-code', model: 'claude-sonnet-4-6', micros: 123, pulls: { merged: 1 } },
  ]);
});

test('the report reads only its period, from an index that admission is not drawn to', () => {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-store-'));
  const db = new Connection(dir);
  onTestFinished(() => (db.close(), rmSync(dir, { recursive: true })));
  const planOf = (Table, ask) => {
    const steps = [];
    const explain = (sql, ...values) => (steps.push(...db.rows(`EXPLAIN QUERY PLAN ${sql}`, ...values)), []);
    ask(new Table({ rows: explain }));
    return steps.map(({ detail }) => detail).join('\n');
  };
  const report = planOf(SpendTable, (spend) =>
    spend.facts({ harness: 'live', firstDay: 1, today: 2, items: 1, live: [] }),
  );
  expect(report).toContain('SEARCH runs USING COVERING INDEX runs_for_spend');
  expect(report + planOf(SpendTable, (spend) => spend.revision('local'))).not.toMatch(/SCAN (runs|pulls|later|heir)/);
  expect(planOf(RunsTable, (runs) => runs.spendSince(1, 'live'))).toMatch(/^(?![^]*runs_for_spend)[^]*SEARCH runs/);
});
