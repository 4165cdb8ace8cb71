import type { Ledger } from '../governance/admission.ts';
import { formatId } from '../model/ids.ts';
import { Refusal } from '../model/problem.ts';
import type { Harness, Order } from '../model/run.ts';
import { replayObstacle } from './agent-plan.ts';
import { type Placed, placeOpenItems } from './facts.ts';
import { pauseIfProgramMissing } from './faults.ts';
import { makeOrder } from './order.ts';
import type { Context } from './project.ts';
import type { Round, Wait } from './start.ts';
import { placeAfresh, refreshItem, rememberPull } from './sync.ts';

/** `wait` is null for an item that would start now. `refusal` is a route or a cap of its own that cannot work. */
export type Prospect = { placed: Placed } & ({ order: Order; wait: Wait | null } | { refusal: Refusal });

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
      todayMicros: ledger.todayMicros + reserved,
      weekMicros: ledger.weekMicros + reserved,
    };
  }
}

/**
 * Starts items from the top of the queue while there is room, and `wanted` says so. An item that is refused for a
 * reason of its own does not hold up those behind it; the first such refusal is returned.
 */
export async function startQueue(
  round: Round,
  harness: Harness,
  wanted: () => boolean,
  started: () => void,
): Promise<Refusal | null> {
  const { context } = round;
  let ledger = round.ledger();
  const hasRoom = (): boolean => !ledger.stopped && !ledger.paused && ledger.slotsUsed < round.limits.slots && wanted();
  let firstRefusal: Refusal | null = null;
  if (!hasRoom()) return null;

  const obstacle = round.obstacle();
  for (const placed of placeOpenItems(context).filter(({ eligible }) => eligible)) {
    const prospect = await priced(context, foreseeItem(round, placed, harness, ledger, obstacle));
    if ('refusal' in prospect) firstRefusal ??= prospect.refusal;
    if ('refusal' in prospect || prospect.wait) continue;
    const how = { named: false, reread: () => reread(context, placed) };
    const result = await pauseIfProgramMissing(context, prospect.order, () => round.start(placed, prospect.order, how));
    if ('run' in result) started();
    ledger = round.ledger();
    if (!hasRoom()) break;
  }
  return firstRefusal;
}

function foreseeItem(round: Round, placed: Placed, harness: Harness, ledger: Ledger, obstacle: Wait | null): Prospect {
  try {
    const order = makeOrder(round.context.config, placed.item, harness, placed.note);
    const decision = round.foresee(placed, order, false, ledger);
    const unplayable = replayObstacle(round.context, placed.item.id, order);
    if (unplayable !== null) return { placed, order, wait: { kind: 'replay', text: unplayable } };
    if ('hold' in decision) return { placed, order, wait: decision.hold };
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

async function priced({ prices, config }: Context, prospect: Prospect): Promise<Prospect> {
  if ('refusal' in prospect || prospect.wait) return prospect;
  return prices.bookFor({ route: prospect.order.route, overrides: config.pricing.overrides }).then(
    () => prospect,
    (error: unknown) => refused(prospect.placed, error),
  );
}

function refused(placed: Placed, error: unknown): Prospect {
  if (!(error instanceof Refusal)) throw error;
  return { placed, refusal: new Refusal(`${formatId(placed.item.id)} cannot start. ${error.message}`, error.fix) };
}

async function reread(context: Context, placed: Placed): Promise<Placed | null> {
  const item = await refreshItem(context, placed.item.id);
  const now = item && (await placeAfresh(context, item));
  if (now) rememberPull(context, now);
  if (now?.eligible && now.item.labels.join() === placed.item.labels.join()) return now;
  // What the last sync stored is out of date, and would have this item tried again and again.
  for (const id of item?.dependsOn ?? []) await refreshItem(context, id);
  return null;
}
