import {
  type Routing,
  type Slice,
  type SpendFacts,
  spendOutcomeOf,
  type SpendReport,
  type Split,
  type Tally,
  utcDate,
} from '../../model/spend.ts';
import { DAY } from '../../model/time.ts';
import { runNumber } from '../../store/runs.ts';

type Sums = Omit<SpendReport, 'harness' | 'at' | 'since' | 'tracker' | 'dailyLimitMicros' | 'stale'>;
type Cells = SpendFacts['cells'];

/** Every split is a regrouping of the same cells, so each adds up to the total exactly. */
export function sumUp(facts: SpendFacts): Sums {
  const { cells, pulls, counts } = facts;
  const total = slice(cells, pulls);
  const items = facts.items
    .map(({ purpose, outcome, state, ...item }) => ({
      ...item,
      latestOutcome: spendOutcomeOf({ purpose, outcome, state }),
    }))
    .sort((a, b) => b.micros - a.micros || runNumber(b.latestRun) - runNumber(a.latestRun));
  const named = tally(items);
  const otherItems = {
    items: counts.items - items.length,
    micros: total.micros - named.micros,
    runs: total.runs - named.runs,
    unmeteredRuns: total.unmeteredRuns - named.unmeteredRuns,
    mergedPrs: total.pulls.merged - sum(items, 'mergedPrs'),
  };
  return {
    total,
    leftOutRuns: counts.leftOut,
    subscriptionRuns: sum(cells, 'subscriptionRuns'),
    days: [...Map.groupBy(cells, ({ day }) => day)]
      .sort(([a], [b]) => a - b)
      .map(([day, group]) => ({ day: utcDate(day * DAY), ...split(group) })),
    routes: slicesBy(facts, ({ runner, model }) => ({ runner, model })),
    runners: slicesBy(facts, ({ runner }) => ({ runner })),
    models: slicesBy(facts, ({ model }) => ({ model })),
    complexities: slicesBy(facts, ({ complexity }) => ({ complexity })),
    items,
    otherItems: otherItems.items > 0 ? otherItems : null,
  };
}

function slicesBy<Key>({ cells, pulls }: SpendFacts, keyOf: (routing: Routing) => Key): (Key & Slice)[] {
  const name = (routing: Routing): string => JSON.stringify(keyOf(routing));
  return [...Map.groupBy(cells, name)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, group]) => {
      const workedOn = pulls.filter(({ routes }) => routes.some((routing) => name(routing) === key));
      return { ...(JSON.parse(key) as Key), ...slice(group, workedOn) };
    })
    .sort((a, b) => b.micros - a.micros);
}

function slice(cells: Cells, pulls: SpendFacts['pulls']): Slice {
  const counts = { merged: 0, open: 0, closed: 0 };
  for (const { state, count } of pulls) counts[state] += count;
  return { ...split(cells), pulls: counts };
}

function split(cells: Cells): Split {
  const groups = [...Map.groupBy(cells, spendOutcomeOf)];
  return { ...tally(cells), byOutcome: Object.fromEntries(groups.map(([outcome, group]) => [outcome, tally(group)])) };
}

function tally(rows: Tally[]): Tally {
  return { micros: sum(rows, 'micros'), runs: sum(rows, 'runs'), unmeteredRuns: sum(rows, 'unmeteredRuns') };
}

function sum<Field extends string>(rows: Record<Field, number>[], field: Field): number {
  return rows.reduce((soFar, row) => soFar + row[field], 0);
}
