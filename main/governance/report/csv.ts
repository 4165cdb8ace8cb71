import { stringify } from 'csv-stringify/sync';
import { describePeriod, modelName, plain } from '../../model/spend-words.ts';
import { outcomesOf, type SpendReport } from '../../model/spend.ts';
import { plural } from '../../model/text.ts';
import { sliceJson, type SliceJson, tallyJson } from './json.ts';
import { allNotes } from './outline.ts';

interface Row extends Partial<SliceJson> {
  split: string;
  name?: string;
  tracker?: string;
  text?: string;
}

const COLUMNS: Record<string, (row: Row) => string | number | null | undefined> = {
  split: (row) => row.split,
  name: (row) => plain(row.name ?? ''),
  tracker: (row) => plain(row.tracker ?? ''),
  text: (row) => plain(row.text ?? ''),
  cost_usd: (row) => (row.totalUsd === null ? 'unknown' : row.totalUsd?.toFixed(6)),
  runs: (row) => row.runs,
  unmetered_runs: (row) => row.unmeteredRuns,
  merged_prs: (row) => row.mergedPrs,
  usd_per_merged_pr: (row) => row.usdPerMergedPr?.toFixed(6),
  merge_rate: (row) => row.mergeRate?.toFixed(4),
};

/** One table. The rows of any one `split` add up to the `total` row. */
export function reportCsv(report: SpendReport): string {
  const { total, otherItems, harness } = report;
  const rows: Row[] = [
    { split: 'total', text: describePeriod(report), ...sliceJson(total) },
    ...outcomesOf(total).map((tally) => ({ split: 'outcome', name: tally.outcome, ...tallyJson(tally) })),
    ...report.routes.map((slice) => ({
      split: 'route',
      name: `${slice.runner} ${modelName(slice)}`,
      ...sliceJson(slice),
    })),
    ...report.days.map((tally) => ({ split: 'day', name: tally.day, ...tallyJson(tally) })),
    ...report.runners.map((slice) => ({ split: 'runner', name: slice.runner, ...sliceJson(slice) })),
    ...report.models.map((slice) => ({ split: 'model', name: modelName(slice), ...sliceJson(slice) })),
    ...report.complexities.map((slice) => ({ split: 'complexity', name: slice.complexity, ...sliceJson(slice) })),
    ...report.items.map((item) => ({ ...item, split: 'item', name: item.item, text: item.title, ...tallyJson(item) })),
    ...[otherItems ?? []].flat().map((others) => ({
      ...others,
      split: 'item',
      name: 'others',
      text: plural(others.items, 'more item'),
      ...tallyJson(others),
    })),
    ...allNotes(report).map((text) => ({ split: 'note', text })),
  ];
  const cells = rows.map((row) => [...Object.values(COLUMNS).map((cell) => cell(row)), harness]);
  // Where the list separator is a semicolon, one that is not quoted would start a cell, and that might be a formula.
  return stringify([[...Object.keys(COLUMNS), 'harness'], ...cells], { escape_formulas: true, quoted_match: ';' });
}
