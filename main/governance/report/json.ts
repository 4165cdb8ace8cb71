import { type Micros, toUsd } from '../../model/money.ts';
import {
  costPerMerge,
  knownCost,
  mergeRate,
  outcomesOf,
  type Slice,
  type SpendReport,
  type Tally,
  utcDate,
} from '../../model/spend.ts';

export interface TallyJson {
  /** Null where nothing of it is known. */
  totalUsd: number | null;
  totalMicros: Micros;
  costIsComplete: boolean;
  runs: number;
  unmeteredRuns: number;
}

export interface SliceJson extends TallyJson {
  mergedPrs: number;
  openPrs: number;
  rejectedPrs: number;
  usdPerMergedPr: number | null;
  mergeRate: number | null;
}

/** The report for scripts. */
export function reportJson(report: SpendReport): object {
  const { harness, since, at, total, stale, leftOutRuns, subscriptionRuns, otherItems } = report;
  return {
    ...sliceJson(total),
    harness,
    from: since === null ? null : utcDate(since),
    to: utcDate(at),
    stale: stale.length > 0,
    staleReasons: stale,
    leftOutRuns,
    subscriptionRuns,
    byOutcome: outcomesOf(total).map((tally) => ({ outcome: tally.outcome, ...tallyJson(tally) })),
    byRoute: report.routes.map((slice) => ({ runner: slice.runner, model: slice.model, ...sliceJson(slice) })),
    byDay: report.days.map((tally) => ({ day: tally.day, ...tallyJson(tally) })),
    byRunner: report.runners.map((slice) => ({ runner: slice.runner, ...sliceJson(slice) })),
    byModel: report.models.map((slice) => ({ model: slice.model, ...sliceJson(slice) })),
    byComplexity: report.complexities.map((slice) => ({ complexity: slice.complexity, ...sliceJson(slice) })),
    byItem: report.items.map(({ micros, runs, unmeteredRuns, ...item }) => ({
      ...item,
      ...tallyJson({ micros, runs, unmeteredRuns }),
    })),
    otherItems: otherItems && { items: otherItems.items, mergedPrs: otherItems.mergedPrs, ...tallyJson(otherItems) },
  };
}

export function tallyJson(tally: Tally): TallyJson {
  const { micros, runs, unmeteredRuns } = tally;
  return {
    totalUsd: usd(knownCost(tally)),
    totalMicros: micros,
    costIsComplete: unmeteredRuns === 0,
    runs,
    unmeteredRuns,
  };
}

export function sliceJson(slice: Slice): SliceJson {
  return {
    ...tallyJson(slice),
    mergedPrs: slice.pulls.merged,
    openPrs: slice.pulls.open,
    rejectedPrs: slice.pulls.closed,
    usdPerMergedPr: usd(costPerMerge(slice)),
    mergeRate: mergeRate(slice),
  };
}

function usd(micros: Micros | null): number | null {
  return micros === null ? null : toUsd(micros);
}
