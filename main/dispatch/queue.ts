import type { Harness, Order, Run } from '../model/run.ts';
import { replayObstacle } from './agent-plan.ts';
import { type Placed, placeOpenItems } from './facts.ts';
import { pauseIfProgramMissing } from './faults.ts';
import { makeOrder } from './order.ts';
import type { Round, Wait } from './start.ts';
import { placeAfresh, refreshItem } from './sync.ts';

export interface Prospect {
  placed: Placed;
  order: Order;
  /** Null for one that would start now. */
  wait: Wait | null;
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
    const order = makeOrder(round.context.config, placed.item, harness, placed.note);
    const decision = round.foresee(placed, order, false, ledger);
    const unplayable = replayObstacle(round.context, placed.item.id, order);
    if (unplayable !== null) yield { placed, order, wait: { kind: 'replay', text: unplayable } };
    else if ('hold' in decision) yield { placed, order, wait: decision.hold };
    else if (obstacle) yield { placed, order, wait: obstacle };
    else {
      yield { placed, order: { ...order, caps: decision.caps }, wait: null };
      const reserved = harness === 'live' ? decision.caps.budgetMicros : 0;
      ledger = {
        ...ledger,
        slotsUsed: ledger.slotsUsed + 1,
        todayMicros: ledger.todayMicros + reserved,
        weekMicros: ledger.weekMicros + reserved,
      };
    }
  }
}

/** Starts items from the top of the queue while there is room, and `wanted` says so. */
export async function startQueue(
  round: Round,
  harness: Harness,
  wanted: () => boolean,
  started: (run: Run) => void,
): Promise<void> {
  const { context } = round;
  const ledger = round.ledger();
  if (ledger.stopped || ledger.paused || ledger.slotsUsed >= round.limits.slots || !wanted()) return;

  for (const { placed, order, wait } of foreseeQueue(round, placeOpenItems(context), harness, ledger)) {
    if (wait?.kind === 'slot' || !wanted()) return;
    if (wait) continue;
    const reread = async (): Promise<Placed | null> => {
      const item = await refreshItem(context, placed.item.id);
      const now = item && (await placeAfresh(context, item));
      if (now?.eligible && now.item.labels.join() === placed.item.labels.join()) return now;
      // What the last sync stored is out of date, and would have this item tried again and again.
      for (const id of item?.dependsOn ?? []) await refreshItem(context, id);
      return null;
    };
    const result = await pauseIfProgramMissing(context, order, () =>
      round.start(placed, order, { named: false, reread }),
    );
    if ('run' in result) started(result.run);
  }
}
