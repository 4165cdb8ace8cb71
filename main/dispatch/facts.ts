import type { KnownItem, KnownPull } from '../model/item.ts';
import { inQueueOrder, type ItemFacts, type Standing, standingOf } from '../model/queue.ts';
import type { Context } from './project.ts';

export type Placed = ItemFacts & Standing;

/** Where each of `items` stands, in queue order. `known` is where their dependencies are looked up. */
export function placeItems(
  context: Context,
  items: KnownItem[],
  known: KnownItem[],
  freshPulls: KnownPull[] = [],
): Placed[] {
  const { store, tracker, config } = context;
  const byId = new Map(known.map((item) => [item.id, item]));
  const pulls = new Map([...store.pulls.open(tracker.key), ...freshPulls].map((pull) => [pull.item, pull]));
  const writes = Map.groupBy(store.outbox.pending(tracker.key), (write) => write.item);
  const notes = store.queueNotes.all(tracker.key);

  const placed = items.map((item): Placed => {
    const openPull = pulls.get(item.id) ?? null;
    const pending = writes.get(item.id) ?? [];
    const facts: ItemFacts = {
      item,
      latestRun: store.runs.latestOfItem(tracker.key, item.id),
      openPull,
      check: openPull && store.checks.ofCommit(openPull.headSha),
      writes: pending.some((write) => write.refused) ? 'refused' : pending.length > 0 ? 'pending' : 'landed',
      dependencies: new Map(item.dependsOn.map((id) => [id, byId.get(id) ?? null])),
      note: notes.get(item.id) ?? {},
    };
    return { ...facts, ...standingOf(facts, config.labels) };
  });
  return inQueueOrder(placed, config.labels);
}

/** The open items among those known, by default as the last sync left them. */
export function placeOpenItems(context: Context, known = context.store.items.all(context.tracker.key)): Placed[] {
  return placeItems(
    context,
    known.filter((item) => item.state === 'open'),
    known,
  );
}
