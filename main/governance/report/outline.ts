import {
  describeCost,
  describeCostPerMerge,
  describeMergeRate,
  describePeriod,
  notesOn,
  plain,
  type SpendTable,
  tablesOf,
} from '../../model/spend-words.ts';
import type { SpendReport } from '../../model/spend.ts';

/** The report as people read it, whether in a terminal, as Markdown or as a page. */
export interface Outline {
  title: string;
  figures: [label: string, value: string][];
  notes: string[];
  tables: SpendTable[];
}

export function outlineOf(report: SpendReport): Outline {
  const { total, harness } = report;
  return {
    title: `${harness === 'live' ? 'Live' : 'Replay'} spend, ${describePeriod(report)}`,
    figures: [
      ['Per merged pull request', total.pulls.merged === 0 ? 'none merged' : describeCostPerMerge(total)],
      ['Total, failures included', describeCost(total)],
      ['Merged pull requests', String(total.pulls.merged)],
      ['Merge rate', describeMergeRate(total)],
      ['Runs', String(total.runs)],
    ],
    notes: allNotes(report),
    tables: total.runs === 0 ? [] : Object.values(tablesOf(report)),
  };
}

export function allNotes(report: SpendReport): string[] {
  return [...report.stale.map((why) => `Pull request states are stale. ${plain(why)}`), ...notesOn(report)];
}
