import type { Candidate } from '../governance/approval.ts';
import type { KnownItem, KnownPull } from '../model/item.ts';
import { applyChange, epicOf, hasLabel, moveToStage } from '../model/labels.ts';
import { inQueueOrder, type ItemFacts, type Standing, standingOf } from '../model/queue.ts';
import type { Order } from '../model/run.ts';
import type { Context } from './project.ts';
import { careOf } from './review-record.ts';

export type Placed = ItemFacts & Standing;

/** Up to this many items are placed by looking each one's pull request up. For more, all are read at once. */
const FEW = 20;

/** Where each of `items` stands, in queue order. `known` is where their dependencies are looked up. */
export function placeItems(
  context: Context,
  items: KnownItem[],
  known: KnownItem[],
  freshPulls: KnownPull[] = [],
): Placed[] {
  const { store, tracker, config } = context;
  const byId = new Map(known.map((item) => [item.id, item]));
  const stored =
    items.length > FEW
      ? store.pulls.open(tracker.key)
      : items.flatMap(({ id }) => store.pulls.openOfItem(tracker.key, id) ?? []);
  const pulls = new Map([...stored, ...freshPulls].map((pull) => [pull.item, pull]));
  const writes = Map.groupBy(store.outbox.pending(tracker.key), (write) => write.item);
  const loops = new Map(
    store.loops.open().flatMap((loop) => (loop.tracker === tracker.key ? [[loop.item, loop]] : [])),
  );
  const claims = new Map(store.claims.theirs(tracker.key).map((claim) => [claim.item, claim]));

  const place = (item: KnownItem): Placed => {
    const openPull = pulls.get(item.id) ?? null;
    const pending = writes.get(item.id) ?? [];
    // A hold that has been decided is not asked again while its label is on its way off.
    const lift = pending.find(({ write, refused }) => write.kind === 'stage' && write.lifts && !refused)?.write;
    const change = lift?.kind === 'stage' && moveToStage(item.labels, lift.stage, config.labels);
    const facts: ItemFacts = {
      item: change ? { ...item, labels: applyChange(item.labels, change) } : item,
      epic: epicOf(item.labels, config.labels) ?? store.epics.startedWith(tracker.key, item.id),
      latestRun: store.runs.latestOfItem(tracker.key, item.id),
      claim: claims.get(item.id) ?? null,
      loop: loops.get(item.id) ?? null,
      openPull,
      care: openPull && !openPull.draft ? careOf(context, openPull) : null,
      check: openPull && store.checks.ofCommit(openPull.headSha),
      writes: pending.some((write) => write.refused) ? 'refused' : pending.length > 0 ? 'pending' : 'landed',
      dependencies: new Map(item.dependsOn.map((id) => [id, byId.get(id) ?? null])),
      note: store.queueNotes.get(tracker.key, item.id),
    };
    return { ...facts, ...standingOf(facts, config.labels) };
  };
  const placed = store.snapshot(() => items.map(place));
  return inQueueOrder(placed, config.labels);
}

/** The open items among those known. `standingsOf` has them as the last sync left them. */
export function placeOpenItems(context: Context, known: KnownItem[]): Placed[] {
  return placeItems(
    context,
    known.filter((item) => item.state === 'open'),
    known,
  );
}

/** The Queued lane, in order. It is placed in growing batches, since a start seldom needs more than the first. */
export function* placeQueue(context: Context): Generator<Placed> {
  const { store, tracker, config } = context;
  const notes = store.queueNotes.all(tracker.key);
  const ready = store.items.openWithLabels(tracker.key, (labels) => hasLabel(labels, config.labels.ready));
  const asked = [...notes].flatMap(([id, { job }]) => (job && store.items.get(tracker.key, id)) ?? []);
  const items = new Map([...ready, ...asked].map((item) => [item.id, { item, note: notes.get(item.id) ?? {} }]));
  const ids = inQueueOrder([...items.values()], config.labels).map(({ item }) => item.id);
  const mark = store.items.readMark();
  for (let [start, end] = [0, FEW]; start < ids.length; [start, end] = [end, end * 4]) {
    // The caller's base may be older than a dependency that has closed meanwhile. That change wakes the next tick.
    const changed = new Set(store.items.putSince(tracker.key, mark).map(({ id }) => id));
    const placed = placeQueued(context, ids.slice(start, end));
    yield* placed.filter(({ item }) => !item.dependsOn.some((id) => changed.has(id)));
  }
}

/** Those of `ids` that are in the Queued lane. */
export function placeQueued(context: Context, ids: string[]): Placed[] {
  return placeByStore(context, storedItems(context, ids)).filter(({ lane }) => lane === 'queued');
}

/** As `placeItems`, with only their own dependencies read from the store. */
export function placeByStore(context: Context, items: KnownItem[]): Placed[] {
  return placeItems(context, items, storedItems(context, [...new Set(items.flatMap(({ dependsOn }) => dependsOn))]));
}

export function storedItems({ store, tracker }: Context, ids: string[]): KnownItem[] {
  return ids.flatMap((id) => store.items.get(tracker.key, id) ?? []);
}

/** Its author is taken for a writer: that is looked up only when it is about to be held or started. */
export function candidateOf({ store, tracker }: Context, { item, latestRun, note }: Placed, order: Order): Candidate {
  const spentMicros = latestRun ? store.runs.spendOnItem(tracker.key, item.id, 'live', 'item').committedMicros : 0;
  return { order, text: item, outsider: null, grant: note.grant, spentMicros };
}
