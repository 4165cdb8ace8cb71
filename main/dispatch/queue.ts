import { type Ledger, readRoom, type Wait } from '../governance/admission.ts';
import { digestOf, waiverFor } from '../governance/approval.ts';
import { SIGNALBOX } from '../model/audit.ts';
import { formatId } from '../model/ids.ts';
import { Refusal } from '../model/problem.ts';
import type { Harness, Order, Run } from '../model/run.ts';
import { clearForLaunch, replayObstacle } from './agent-plan.ts';
import { type Placed, placeQueue, placeQueued } from './facts.ts';
import { isSpecial, pauseIfProgramMissing } from './faults.ts';
import { budgetComment } from './hold-posts.ts';
import { makeOrder, mergeChoices } from './order.ts';
import type { Context } from './project.ts';
import type { Round } from './start.ts';
import { placeAfresh, refreshItem, rememberPull } from './sync.ts';

/** `wait` is null for an item that would start now. `refusal` is a route or a cap of its own that cannot work. */
export type Prospect = { placed: Placed } & ({ order: Order; wait: Wait | null } | { refusal: Refusal });

/** What a driver takes from the queue. `delegated` is only the items assigned to the operator, each as a loop. */
export interface Line {
  harness: Harness;
  delegated: boolean;
  /** Finds out which items have come to belong to an epic. */
  refreshEpics(): Promise<void>;
}

/** What would become of each eligible item if the queue were started now. It changes nothing. */
export function* foreseeQueue(
  round: Round,
  items: Placed[],
  harness: Harness,
  ledger = round.ledger(),
): Generator<Prospect> {
  const obstacle = round.obstacle();
  for (const placed of items.filter(({ eligible }) => eligible)) {
    const prospect = foreseeItem(round, placed, harness, ledger, obstacle);
    yield prospect;
    if ('refusal' in prospect || prospect.wait) continue;
    const reserved = harness === 'live' ? prospect.order.caps.budgetMicros : 0;
    ledger = {
      ...ledger,
      slotsUsed: ledger.slotsUsed + 1,
      openPulls: ledger.openPulls + 1,
      todayMicros: ledger.todayMicros + reserved,
      weekMicros: ledger.weekMicros + reserved,
    };
  }
}

/**
 * Starts or holds items from the top of the queue while there is room, and `wanted` says so. An item that is refused for a
 * reason of its own does not hold up those behind it; the first such refusal is returned.
 */
export async function startQueue(
  round: Round,
  line: Line,
  wanted: () => boolean,
  taken: () => void,
): Promise<{ refusal: Refusal | null; isCutShort: boolean }> {
  const { context } = round;
  const hasRoom = (): boolean => {
    const { stopped, paused, slotsUsed } = readRoom(context.store);
    return !stopped && !paused && slotsUsed < round.limits.slots && wanted();
  };
  let ledger: Ledger | null = null;
  let firstRefusal: Refusal | null = null;
  if (!hasRoom()) return { refusal: null, isCutShort: true };

  const obstacle = round.obstacle();
  // Only the first in line is told, or a full day would put a comment on every ready item.
  const told = [...context.store.queueNotes.all(context.tracker.key)].flatMap(([id, note]) =>
    note.toldOfBudget ? id : [],
  );
  let isAnyTold = told.length > 0 && placeQueued(context, told).some((placed) => isFor(line, placed));
  for (const placed of lineUp(context, line)) {
    ledger ??= round.ledger();
    const prospect = await priced(context, foreseeItem(round, placed, line.harness, ledger, obstacle));
    if ('refusal' in prospect) firstRefusal ??= prospect.refusal;
    if ('refusal' in prospect) continue;
    const { order, wait } = prospect;
    if (wait?.kind === 'budget' && !isAnyTold && !order.job) tellOfBudget(context, placed, wait.text);
    isAnyTold ||= wait?.kind === 'budget';
    if (wait && wait.kind !== 'approval') continue;
    const result = await startOrHold(round, { placed, order, wait }, () => reread(context, placed, line));
    if ('run' in result || result.wait?.kind === 'held') taken();
    ledger = null;
    if (!hasRoom()) return { refusal: firstRefusal, isCutShort: true };
  }
  return { refusal: firstRefusal, isCutShort: false };
}

/** For an item that would start now, or that needs an approval. */
export async function startOrHold(
  round: Round,
  { placed, order, wait }: Extract<Prospect, { order: Order }>,
  reread: () => Promise<Placed | null>,
): Promise<{ run: Run } | { wait: Wait | null }> {
  const how = { named: false, reread };
  return wait
    ? { wait: await round.hold(placed, order, how) }
    : pauseIfProgramMissing(round.context, order, () => round.start(placed, order, how));
}

/**
 * Holds what will need an approval, without waiting for its turn, so that the question is asked while someone is there
 * to answer. `cleared` remembers the authors and texts that need none; a start looks that up again. Resolves to the number
 * of items that it looked at.
 */
export async function screenQueue(round: Round, line: Line, cleared: Set<string>): Promise<number> {
  const { context } = round;
  const { stopped, paused } = readRoom(context.store);
  const queue = stopped || paused ? [] : [...lineUp(context, line)];
  if (queue.length === 0) return 0;
  const ledger = round.ledger();
  for (const placed of queue) {
    const prospect = foreseeItem(round, placed, line.harness, ledger, null);
    if ('refusal' in prospect || prospect.wait?.kind === 'replay') continue;
    if (prospect.wait?.kind === 'approval' || !(await isAuthorCleared(round, placed, cleared)))
      await round.hold(placed, prospect.order, { named: false, reread: () => reread(context, placed, line) });
  }
  return queue.length;
}

async function isAuthorCleared(round: Round, placed: Placed, cleared: Set<string>): Promise<boolean> {
  const { item, note } = placed;
  if (cleared.has(item.author) || note.grant?.causes.includes('author')) return true;
  const thisText = `${item.id}\n${digestOf(item)}`;
  if (round.context.config.sandbox.enabled && cleared.has(thisText)) return true;
  const outsider = await round.outsiderOf(placed);
  if (outsider && !waiverFor({ outsider, text: item, grant: note.grant })) return false;
  cleared.add(outsider ? thisText : item.author);
  return true;
}

/** The eligible items, in order. */
function lineUp(context: Context, line: Line): IteratorObject<Placed> {
  const queue = placeQueue(context).filter((placed) => placed.eligible && isFor(line, placed));
  if (!line.delegated) return queue;
  return queue.map((placed) => {
    const { retry } = placed.note;
    const choices = mergeChoices(retry?.choices ?? {}, { pursuit: { kind: 'start' } });
    return { ...placed, note: { ...placed.note, retry: { ...retry, choices } } };
  });
}

function isFor({ delegated }: Line, { item }: Placed): boolean {
  return !delegated || item.assignee?.isSelf === true;
}

function tellOfBudget({ store, tracker, record }: Context, { item }: Placed, why: string): void {
  store.transaction(() => {
    store.queueNotes.amend(tracker.key, item.id, { toldOfBudget: true });
    store.outbox.add(tracker.key, item.id, budgetComment(why));
    record(SIGNALBOX, 'item.over_budget', { item: item.id, why });
  });
}

export function foreseeItem(
  round: Round,
  placed: Placed,
  harness: Harness,
  ledger: Ledger,
  obstacle: Wait | null,
): Prospect {
  try {
    const order = {
      ...makeOrder(round.context.config, placed.item, harness, placed.note),
      epic: placed.epic ?? undefined,
    };
    const decision = round.foresee(placed, order, false, ledger);
    const unplayable = replayObstacle(round.context, placed.item.id, order);
    if (unplayable !== null) return { placed, order, wait: { kind: 'replay', text: unplayable } };
    if ('wait' in decision) return { placed, order, wait: decision.wait };
    return { placed, order: { ...order, caps: decision.caps }, wait: obstacle };
  } catch (error) {
    return refused(placed, error);
  }
}

/** As `foreseeQueue`, with the prices looked up too: an item whose model has none takes no slot from the next. */
export async function foreseePricedQueue(round: Round, items: Placed[], harness: Harness): Promise<Prospect[]> {
  const refusals = new Map<Placed, Prospect>();
  for (const prospect of foreseeQueue(round, items, harness)) {
    const checked = await priced(round.context, { ...prospect, wait: null });
    if ('refusal' in checked) refusals.set(checked.placed, checked);
  }
  const others = items.filter((placed) => !refusals.has(placed));
  return [...refusals.values(), ...foreseeQueue(round, others, harness)];
}

export async function priced(context: Context, prospect: Prospect): Promise<Prospect> {
  const { prices, config } = context;
  if ('refusal' in prospect || (prospect.wait && prospect.wait.kind !== 'approval')) return prospect;
  const { order, placed } = prospect;
  const checked = isSpecial(order)
    ? clearForLaunch(context, placed.item.id, order)
    : prices.bookFor({ route: order.route, overrides: config.pricing.overrides });
  return checked.then(
    () => prospect,
    (error: unknown) => refused(placed, error),
  );
}

function refused(placed: Placed, error: unknown): Prospect {
  if (!(error instanceof Refusal)) throw error;
  return { placed, refusal: new Refusal(`${formatId(placed.item.id)} cannot start. ${error.message}`, error.fix) };
}

async function reread(context: Context, placed: Placed, line: Line): Promise<Placed | null> {
  await line.refreshEpics();
  const item = await refreshItem(context, placed.item.id);
  const now = item && (await placeAfresh(context, item));
  const isSame = now !== null && now.item.labels.join() === placed.item.labels.join();
  // With other labels, the pull request may be one that another machine has just opened, and looks after.
  if (isSame) rememberPull(context, now);
  if (isSame && now.eligible && isFor(line, now)) return now;
  // What the last sync stored is out of date, and would have this item tried again and again.
  for (const id of item?.dependsOn ?? []) await refreshItem(context, id);
  return null;
}
