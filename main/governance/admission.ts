import type { Config } from '../config/schema.ts';
import { formatMoney, type Micros, toMicros } from '../model/money.ts';
import { Refusal } from '../model/problem.ts';
import { type Caps, type Harness, type Order, type Run, usesSlot } from '../model/run.ts';
import { DAY, type Instant, startOfUtcDay } from '../model/time.ts';
import type { Store } from '../store/store.ts';
import { isStopped } from './latch.ts';

export interface Hold {
  kind: 'stopped' | 'paused' | 'parked' | 'slot' | 'budget' | 'item_budget' | 'taken';
  text: string;
}

export interface Limits {
  slots: number;
  budget: Config['budget'];
}

export interface Applicant {
  order: Order;
  /** An operator asked for this item by name, which a pause does not hold back. */
  named: boolean;
  /** The most that the item's earlier runs cost. */
  spentMicros: Micros;
}

/** The fleet at one instant. */
export interface Ledger {
  stopped: boolean;
  paused: boolean;
  slotsUsed: number;
  parked: Map<string, Instant>;
  /** Spent, plus what live runs may yet spend. */
  todayMicros: Micros;
  weekMicros: Micros;
}

export function readLedger(store: Store, now: Instant): Ledger {
  const active = store.runs.live().filter(usesSlot);
  const parked = active.flatMap(({ route, progress: { parkedUntil } }): [string, Instant][] =>
    parkedUntil === null ? [] : [[route.runner, parkedUntil]],
  );
  return {
    stopped: isStopped(store),
    paused: store.settings.get('pause') !== null,
    slotsUsed: active.length,
    parked: new Map(parked),
    todayMicros: store.runs.spendSince(startOfUtcDay(now), 'live').committedMicros,
    weekMicros: store.runs.spendSince(now - 7 * DAY, 'live').committedMicros,
  };
}

/** The caps that a run may start with, or what holds it. The board and a dry run ask this too. */
export function decide(
  ledger: Ledger,
  { slots, budget }: Limits,
  applicant: Applicant,
): { caps: Caps } | { hold: Hold } {
  const { order, named, spentMicros } = applicant;
  const hold = (kind: Hold['kind'], text: string): { hold: Hold } => ({ hold: { kind, text } });
  if (ledger.stopped) return hold('stopped', 'Stopped until someone resumes');
  if (ledger.paused && !named) return hold('paused', 'Dispatch is paused');

  const leftMicros = spends(order.harness) ? toMicros(budget.per_issue_usd) - spentMicros : Infinity;
  if (leftMicros <= 0) return hold('item_budget', 'It has used up budget.per_issue_usd');
  const caps = { ...order.caps, budgetMicros: Math.min(order.caps.budgetMicros, leftMicros) };
  const resetsAt = ledger.parked.get(order.route.runner);
  if (resetsAt !== undefined) return hold('parked', `Usage limit until ${new Date(resetsAt).toISOString()}`);
  if (ledger.slotsUsed >= slots) return hold('slot', 'Waiting for a slot');
  if (!spends(order.harness)) return { caps };

  const over = (used: Micros, limitUsd: number): boolean => used + caps.budgetMicros > toMicros(limitUsd);
  const key = over(ledger.todayMicros, budget.daily_usd)
    ? 'daily_usd'
    : over(ledger.weekMicros, budget.weekly_usd) && 'weekly_usd';
  return key ? hold('budget', `Its cap of ${formatMoney(caps.budgetMicros)} does not fit budget.${key}`) : { caps };
}

/** A cap that could never fit is a mistake, not a reason to wait. */
export function refuseImpossibleCap(
  { caps, harness }: Pick<Order, 'caps' | 'harness'>,
  budget: Config['budget'],
): void {
  const capMicros = Math.min(caps.budgetMicros, toMicros(budget.per_issue_usd));
  const key = (['daily_usd', 'weekly_usd'] as const).find((name) => capMicros > toMicros(budget[name]));
  if (key === undefined || !spends(harness)) return;
  throw new Refusal(
    `A run's cap of ${formatMoney(capMicros)} is above budget.${key} (${formatMoney(toMicros(budget[key]))}).`,
    `Lower agent.max_budget_usd or --budget, or raise budget.${key}.`,
  );
}

export interface Application extends Omit<Applicant, 'spentMicros'> {
  tracker: string;
  item: string;
  /** The item's latest run when it was read. Another since then means that the reading is stale. */
  seenRun: string | null;
  build(id: string, caps: Caps): Run;
}

/** The one way to start a run. Latch, slot, budget and reservation are checked, and the claim queued, in one transaction. */
export function admit(
  store: Store,
  limits: Limits,
  application: Application,
  now: Instant,
): { run: Run } | { hold: Hold } {
  const { tracker, item, order, named, seenRun } = application;
  return store.transaction(() => {
    const latest = store.runs.latestOfItem(tracker, item);
    const isBusy = (latest && latest.phase !== 'ended') || store.outbox.pending(tracker, item).length > 0;
    if (isBusy || (latest?.id ?? null) !== seenRun)
      return { hold: { kind: 'taken', text: 'Another run has taken it' } };

    const spentMicros = store.runs.spendOnItem(tracker, item, 'live').committedMicros;
    const decision = decide(readLedger(store, now), limits, { order, named, spentMicros });
    if ('hold' in decision) return decision;
    const run = store.runs.insert((id) => application.build(id, decision.caps));
    store.outbox.add(tracker, item, { kind: 'stage', stage: 'working' });
    store.queueNotes.remove(tracker, item);
    return { run };
  });
}

function spends(harness: Harness): boolean {
  return harness === 'live';
}
