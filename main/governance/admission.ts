import type { Config } from '../config/schema.ts';
import type { Actor } from '../model/audit.ts';
import { poolOf } from '../model/errand.ts';
import { describeHold, type Grant, type Question } from '../model/holds.ts';
import { refuseClash } from '../model/loop.ts';
import { formatMoney, type Micros, toMicros } from '../model/money.ts';
import { Refusal } from '../model/problem.ts';
import { type Caps, type Harness, type Order, type Run, usesSlot } from '../model/run.ts';
import { plural } from '../model/text.ts';
import { type Clock, DAY, type Instant, startOfUtcDay } from '../model/time.ts';
import type { Store } from '../store/store.ts';
import { affordable, type Candidate, openQuestion, type Policy, poolShortage } from './approval.ts';
import { isStopped } from './latch.ts';
import type { Recorder } from './recorder.ts';

/** Why an item does not start now. All but `approval` pass without anyone's say. */
export type Wait = { text: string } & (
  | {
      kind:
        | 'stopped'
        | 'paused'
        | 'parked'
        | 'slot'
        | 'open_pulls'
        | 'budget'
        | 'pool'
        | 'taken'
        | 'disk'
        | 'claims'
        | 'replay'
        | 'held';
    }
  | { kind: 'approval'; question: Question }
);

export interface Limits extends Policy {
  slots: number;
  openPulls: number | undefined;
}

export interface Applicant extends Candidate {
  /** An operator asked for this item by name, which neither a pause nor open pull requests hold back. */
  named: boolean;
}

/** The fleet at one instant. */
export interface Ledger {
  stopped: boolean;
  paused: boolean;
  slotsUsed: number;
  /** Those that await review, and one for each run that may yet open one. */
  openPulls: number;
  parked: Map<string, Instant>;
  /** Spent, plus what live runs may yet spend. */
  todayMicros: Micros;
  weekMicros: Micros;
}

/** The part of the ledger that costs the same however many runs the week has had. */
export function readRoom(store: Store, live = store.runs.live()): Pick<Ledger, 'stopped' | 'paused' | 'slotsUsed'> {
  const paused = store.settings.get('pause') !== null;
  return { stopped: isStopped(store), paused, slotsUsed: live.filter(usesSlot).length };
}

export function readLedger(store: Store, tracker: string, now: Instant): Ledger {
  const live = store.runs.live();
  const parked = live
    .filter(usesSlot)
    .flatMap(({ route, progress: { parkedUntil } }): [string, Instant][] =>
      parkedUntil === null ? [] : [[route.runner, parkedUntil]],
    );
  return {
    ...readRoom(store, live),
    openPulls: store.pulls.countInReview(tracker) + live.filter(({ errand }) => !errand).length,
    parked: new Map(parked),
    todayMicros: store.runs.spendSince(startOfUtcDay(now), 'live').committedMicros,
    weekMicros: store.runs.spendSince(now - 7 * DAY, 'live').committedMicros,
  };
}

/** The caps that a run may start with, or why it waits. The board and a dry run ask this too. */
export function decide(
  store: Store,
  ledger: Ledger,
  limits: Limits,
  applicant: Applicant,
): { caps: Caps } | { wait: Wait } {
  const { order, named } = applicant;
  const wait = (kind: Exclude<Wait['kind'], 'approval'>, text: string): { wait: Wait } => ({ wait: { kind, text } });
  if (ledger.stopped) return wait('stopped', 'Stopped until someone resumes');
  if (ledger.paused && !named) return wait('paused', 'Dispatch is paused');
  const question = openQuestion(store, limits, applicant);
  if (question) return { wait: { kind: 'approval', question, text: `Needs approval. ${describeHold(question)}` } };
  const shortage = order.errand ? poolShortage(limits, applicant) : null;
  if (shortage !== null) return wait('pool', shortage);

  const resetsAt = ledger.parked.get(order.route.runner);
  if (resetsAt !== undefined) return wait('parked', `Usage limit until ${new Date(resetsAt).toISOString()}`);
  if (ledger.slotsUsed >= limits.slots) return wait('slot', 'Waiting for a slot');
  if (!named && !order.errand && ledger.openPulls >= (limits.openPulls ?? Infinity)) {
    const count = plural(ledger.openPulls, 'pull request');
    return wait('open_pulls', `parallel.max_open_prs is reached, with ${count} open or on the way`);
  }
  const { caps } = affordable(limits, applicant);
  if (!spends(order.harness)) return { caps };

  const over = (used: Micros, limitUsd: number): boolean => used + caps.budgetMicros > toMicros(limitUsd);
  const key = over(ledger.todayMicros, limits.budget.daily_usd)
    ? 'daily_usd'
    : over(ledger.weekMicros, limits.budget.weekly_usd) && 'weekly_usd';
  return key ? wait('budget', `Its cap of ${formatMoney(caps.budgetMicros)} does not fit budget.${key}`) : { caps };
}

/** A cap that could never fit is a mistake, not a reason to wait. */
export function refuseImpossibleCap(
  { caps, harness, choices }: Pick<Order, 'caps' | 'harness' | 'choices'>,
  budget: Config['budget'],
): void {
  // The configured cap is for every item, and is judged as it would be lowered. One that was typed is judged as typed.
  const capMicros = Math.min(caps.budgetMicros, toMicros(choices.budgetUsd ?? budget.per_issue_usd));
  const key = (['daily_usd', 'weekly_usd'] as const).find((name) => capMicros > toMicros(budget[name]));
  if (key === undefined || !spends(harness)) return;
  throw new Refusal(
    `A run's cap of ${formatMoney(capMicros)} is above budget.${key} (${formatMoney(toMicros(budget[key]))}).`,
    `Lower agent.max_budget_usd or --budget, or raise budget.${key}.`,
  );
}

export interface Application extends Omit<Applicant, 'spentMicros' | 'grant'> {
  tracker: string;
  item: string;
  by: Actor;
  /** The item's latest run when it was read. Another since then means that the reading is stale. */
  seenRun: string | null;
  build(id: string, caps: Caps, grant: Grant | undefined): Run;
}

/**
 * The one way to start a run. Latch, grant, slot and budget are checked, the cap reserved and the claim queued, in one
 * transaction.
 */
export function admit(
  { store, record, clock }: { store: Store; record: Recorder; clock: Clock },
  limits: Limits,
  application: Application,
): { run: Run } | { wait: Wait } {
  const { tracker, item } = application;
  return store.transaction(() => {
    const { errand } = application.order;
    // An errand claims nothing on the tracker, so only a live run is in its way.
    const isBusy = (store.runs.latestOfItem(tracker, item)?.phase ?? 'ended') !== 'ended';
    if (errand ? isBusy : isTaken(store, application))
      return { wait: { kind: 'taken', text: 'Another run has taken it' } };
    const { pursuit } = application.order.choices;
    refuseClash(store.loops.openOfItem(tracker, item), application.seenRun, pursuit);
    const { grant } = store.queueNotes.get(tracker, item);
    const spentMicros = store.runs.spendOnItem(tracker, item, 'live', poolOf(errand)).committedMicros;
    const decision = decide(store, readLedger(store, tracker, clock()), limits, { ...application, grant, spentMicros });
    if ('wait' in decision) return decision;
    const run = store.runs.insert((id) => application.build(id, decision.caps, grant));
    if (pursuit?.kind !== 'iterate' && !errand) store.outbox.add(tracker, item, { kind: 'stage', stage: 'working' });
    if (!errand) store.queueNotes.remove(tracker, item);
    const { id, harness, route, caps } = run;
    const terms = { harness, ...route, capMicros: caps.budgetMicros, approvedBy: run.grant?.by ?? null };
    record(application.by, 'run.admitted', {
      item,
      run: id,
      epic: run.epic,
      ...(errand && { purpose: errand.kind, pull: errand.pull }),
      ...terms,
    });
    return { run };
  });
}

/** Whether something has happened to the item since it was read. */
export function isTaken(
  store: Store,
  { tracker, item, seenRun }: Pick<Application, 'tracker' | 'item' | 'seenRun'>,
): boolean {
  const latest = store.runs.latestOfItem(tracker, item);
  return (
    (latest !== null && latest.phase !== 'ended') ||
    (latest?.id ?? null) !== seenRun ||
    store.outbox.pending(tracker, item).length > 0 ||
    store.queueNotes.get(tracker, item).hold !== undefined
  );
}

function spends(harness: Harness): boolean {
  return harness === 'live';
}
