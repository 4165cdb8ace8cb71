import type { Project } from '../dispatch/project.ts';
import { syncPulls } from '../dispatch/pulls.ts';
import { sumUp } from '../governance/report/sums.ts';
import { toMicros } from '../model/money.ts';
import { describeProblem, problemOf } from '../model/problem.ts';
import type { Harness } from '../model/run.ts';
import type { Allowance, SpendReport } from '../model/spend.ts';
import { oneLine, plural } from '../model/text.ts';
import { DAY, type Instant, startOfUtcDay } from '../model/time.ts';
import { withKeeperProgress } from './run-views.ts';

export interface ReportRequest {
  harness: Harness;
  /** Whole UTC days, today among them. Null is all history. */
  days: number | null;
  /** How many of the dearest items to name. Null names them all. */
  items: number | null;
}

/** Reads the open pull requests from the forge, and the latest closed, which may have been reopened. Returns why it could not. */
export async function syncForReport(project: Project, days: number | null = null): Promise<string[]> {
  try {
    const context = await project.connect();
    const closed = context.store.spend.latestClosed(context.tracker.key, firstDayOf(days, context.clock()));
    await syncPulls(context, closed);
    return [];
  } catch (error) {
    return [oneLine(describeProblem(problemOf(error)))];
  }
}

/** From the store alone, so it works with a broken config and no network. `stale` is what a sync returned. */
export async function spendReport(project: Project, request: ReportRequest, stale: string[]): Promise<SpendReport> {
  const { store, clock, configSource } = project;
  const { harness, days, items } = request;
  const tracker = await trackerKey(project);
  const at = clock();
  const today = Math.floor(at / DAY);
  const firstDay = firstDayOf(days, at);
  const facts = store.spend.facts({ harness, firstDay, today, items, live: store.runs.live().map(withKeeperProgress) });

  const elsewhere = facts.pulls.filter((pull) => pull.state === 'open' && tracker !== null && pull.tracker !== tracker);
  const unreadable = [...Map.groupBy(elsewhere, (pull) => pull.tracker)].map(([key, pulls]) => {
    const count = pulls.reduce((soFar, pull) => soFar + pull.count, 0);
    return `${plural(count, 'open pull request')} on ${key} cannot be read while the tracker is ${tracker}.`;
  });
  const dailyUsd = harness === 'live' ? configSource.peek().config?.budget.daily_usd : undefined;
  return {
    harness,
    at,
    since: days === null ? null : firstDay * DAY,
    tracker,
    dailyLimitMicros: dailyUsd === undefined ? null : toMicros(dailyUsd),
    stale: [...stale, ...unreadable],
    ...sumUp(facts),
  };
}

/** Changes whenever a report would, and is cheap enough to ask at every change of the store. */
export async function spendRevision(project: Project): Promise<string> {
  const { store, clock, configSource } = project;
  const tracker = await trackerKey(project);
  const dailyUsd = configSource.peek().config?.budget.daily_usd;
  return [tracker, startOfUtcDay(clock()), dailyUsd, store.spend.revision(tracker)].join(' ');
}

/** Live spend against the limits. Null where the config has never been good. */
export function allowances({ store, clock, configSource }: Project): { today: Allowance; week: Allowance } | null {
  const budget = configSource.peek().config?.budget;
  const since = (start: Instant, limitUsd: number): Allowance => {
    const { spentMicros, committedMicros, unmeteredRuns } = store.runs.spendSince(start, 'live');
    return {
      spentMicros,
      reservedMicros: committedMicros - spentMicros,
      limitMicros: toMicros(limitUsd),
      unmeteredRuns,
    };
  };
  if (!budget) return null;
  return { today: since(startOfUtcDay(clock()), budget.daily_usd), week: since(clock() - 7 * DAY, budget.weekly_usd) };
}

function firstDayOf(days: number | null, at: Instant): number {
  return days === null ? 0 : Math.max(0, Math.floor(at / DAY) - days + 1);
}

/** Why there is none is for a sync to say. */
function trackerKey(project: Project): Promise<string | null> {
  return project.connect().then(
    ({ tracker }) => tracker.key,
    () => null,
  );
}
