import { questionOf } from '../dispatch/approvals.ts';
import type { Placed } from '../dispatch/facts.ts';
import type { Context } from '../dispatch/project.ts';
import { nameOf } from '../governance/approval.ts';
import { complexityOf, priorityOf } from '../model/labels.ts';
import { metersOf } from '../model/meters.ts';
import { Refusal } from '../model/problem.ts';
import { canContinue, costOf, type Harness, type Route, type Run } from '../model/run.ts';
import type { Card, Note } from '../model/views.ts';
import { resolveRoute } from '../runners/route.ts';

export function toCard(context: Context, placed: Placed, note: Note, harness: Harness): Card {
  const { config } = context;
  const { item, lane, latestRun: run, openPull: pull } = placed;
  const claim = placed.status.kind === 'claimed' ? placed.claim : null;
  const sinceRun = run && (lane === 'working' ? run.createdAt : run.endedAt);
  return {
    id: item.id,
    title: item.title,
    lane,
    priority: priorityOf(item.labels, config.labels),
    labels: item.labels,
    epic: placed.epic,
    since:
      claim?.since ??
      placed.note.hold?.placedAt ??
      (['working', 'review', 'needs_help'].includes(lane) ? sinceRun : null) ??
      item.updatedAt,
    note,
    route: claim ? null : routeOf(context, placed),
    run: run && runOf(run),
    loop: loopOf(placed),
    pull: pull && { id: pull.id, draft: pull.draft, url: pull.url },
    claim: claim && { seen: claim.sha, machine: claim.machine, since: claim.since },
    hold: holdOf(context, placed, harness),
  };
}

function runOf(run: Run): Card['run'] {
  const { id, phase, harness, progress, caps } = run;
  const { used, caps: shown } = metersOf(run);
  const meter = { usedMicros: progress.unmetered ? null : used.budgetMicros, capMicros: shown.budgetMicros };
  return {
    id,
    live: phase !== 'ended',
    harness,
    costMicros: costOf(progress),
    caps,
    canContinue: canContinue(run),
    meter,
  };
}

function loopOf({ loop, lane, note }: Placed): Card['loop'] {
  if (loop) return { id: loop.id, status: loop.status, isPausing: loop.isPauseAsked };
  const isToStart = note.retry?.choices.pursuit && (lane === 'queued' || lane === 'held');
  return isToStart ? { id: null, status: null, isPausing: false } : null;
}

function routeOf({ config }: Context, { item, lane, note, latestRun }: Placed): Route | null {
  if (!['backlog', 'queued', 'held'].includes(lane)) return latestRun?.route ?? null;
  const pursuit = note.retry?.choices.pursuit;
  if (pursuit?.kind === 'resume') return pursuit.route;
  try {
    return resolveRoute(config, complexityOf(item.labels, config.labels), note.retry?.choices ?? {});
  } catch (error) {
    // The card's note says why, once it is queued.
    if (error instanceof Refusal) return null;
    throw error;
  }
}

export function holdOf(context: Context, placed: Placed, harness: Harness): Card['hold'] {
  if (placed.lane !== 'held') return null;
  try {
    const question = questionOf(context, placed, harness);
    const kinds = question.causes.map(({ kind }) => kind);
    return { seen: nameOf(question, placed.item), estimateMicros: question.estimate?.micros ?? null, kinds };
  } catch (error) {
    // A route that cannot work has no estimate. Whoever opens the hold is told why.
    if (error instanceof Refusal) return null;
    throw error;
  }
}
