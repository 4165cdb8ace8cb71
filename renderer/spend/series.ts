import { describeCost, modelName, OUTCOME_WORDS, type SpendTable } from '../../main/model/spend-words.ts';
import { outcomesOf, type SpendReport, type Split, utcDate } from '../../main/model/spend.ts';
import { DAY, startOfUtcDay } from '../../main/model/time.ts';

export const MOST_DAYS = 120;
const FEWEST_DAYS = 7;
export const MOST_MODELS = 8;

/** One bar, stacked by outcome. */
export interface Stack extends Split {
  name: string;
}

const NOTHING: Split = { micros: 0, runs: 0, unmeteredRuns: 0, byOutcome: {} };

/** Every day up to today, those without runs too. */
export function dayStacks({ since, at, days }: SpendReport): Stack[] {
  const today = startOfUtcDay(at);
  const first = since ?? Math.min(Date.parse(days[0]?.day ?? utcDate(at)), today - (FEWEST_DAYS - 1) * DAY);
  const length = Math.min(MOST_DAYS, (today - first) / DAY + 1);
  const byDay = new Map(days.map((split) => [split.day, split]));
  return Array.from({ length }, (_, index) => {
    const name = utcDate(today - (length - 1 - index) * DAY);
    return { ...(byDay.get(name) ?? NOTHING), name };
  });
}

export function outcomeStacks({ total }: SpendReport): Stack[] {
  return outcomesOf(total).map(({ outcome, ...tally }) => ({
    ...tally,
    name: OUTCOME_WORDS[outcome],
    byOutcome: { [outcome]: tally },
  }));
}

export function modelStacks({ models }: SpendReport): Stack[] {
  return models.slice(0, MOST_MODELS).map((slice) => ({ ...slice, name: modelName(slice) }));
}

/** Adds a column for each outcome, so that a table says all that its chart does. `splits` are its rows' own. */
export function withOutcomes(table: SpendTable, splits: Split[], total: Split): SpendTable {
  const outcomes = outcomesOf(total).map(({ outcome }) => outcome);
  const costs = (split = NOTHING): string[] =>
    outcomes.map((outcome) => (split.byOutcome[outcome] ? describeCost(split.byOutcome[outcome]) : '–'));
  return {
    ...table,
    columns: [...table.columns, ...outcomes.map((outcome) => OUTCOME_WORDS[outcome])],
    rows: table.rows.map((row, index) => ({ ...row, cells: [...row.cells, ...costs(splits[index])] })),
  };
}
