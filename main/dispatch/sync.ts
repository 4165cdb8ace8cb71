import { withDependencies } from '../model/dependencies.ts';
import { formatId } from '../model/ids.ts';
import type { KnownItem } from '../model/item.ts';
import { hasLabel } from '../model/labels.ts';
import { Refusal, TrackerError } from '../model/problem.ts';
import { type Placed, placeItems } from './facts.ts';
import type { Context } from './project.ts';

/** Reads the open items, and the closed ones that they depend on or that have a live run. It stores nothing. */
export async function readTracker(context: Context): Promise<KnownItem[]> {
  const { tracker, store, config, repo } = context;
  const open = (await tracker.listOpen()).map((item) => withDependencies(item, repo));
  const found = new Map(open.map((item) => [item.id, item]));
  const running = store.runs.live().flatMap((run) => (run.tracker === tracker.key ? run.item : []));
  const urgent = new Set(open.flatMap((item) => (hasLabel(item.labels, config.labels.ready) ? item.dependsOn : [])));

  for (const id of new Set([...running, ...open.flatMap((item) => item.dependsOn)])) {
    if (found.has(id)) continue;
    // A closed item seldom changes, and one that reopens is in the list. It is read again before any claim.
    const stored = store.items.get(tracker.key, id);
    const isSettled = stored?.closedAs === 'completed' || (stored?.state === 'closed' && !urgent.has(id));
    const item = isSettled ? stored : await readDependency(context, id);
    if (item) found.set(id, item);
  }
  return [...found.values()];
}

export async function syncItems(context: Context): Promise<void> {
  const { store, tracker } = context;
  const mark = store.items.readMark();
  store.items.replaceAll(tracker.key, await readTracker(context), mark);
}

/** Reads one item afresh, and stores what it finds. */
export async function refreshItem(context: Context, id: string): Promise<KnownItem | null> {
  const item = await readItem(context, id);
  if (item) context.store.items.put(context.tracker.key, item);
  else context.store.items.remove(context.tracker.key, id);
  return item;
}

export async function requireItem(context: Context, id: string): Promise<KnownItem> {
  const item = await readItem(context, id);
  if (!item) throw new Refusal(`There is no item ${formatId(id)}.`, 'See signalbox issue list.');
  return item;
}

/** Where an item stands by the tracker's word of this moment, dependencies included. It stores nothing. */
export async function placeAfresh(context: Context, item: KnownItem): Promise<Placed> {
  const dependencies: KnownItem[] = [];
  for (const id of item.dependsOn) dependencies.push(...[(await readDependency(context, id)) ?? []].flat());
  const [placed] = placeItems(context, [item], dependencies);
  if (!placed) throw new Error('Placing one item gave none.');
  return placed;
}

async function readItem({ tracker, repo }: Context, id: string): Promise<KnownItem | null> {
  const item = await tracker.get(id);
  return item && withDependencies(item, repo);
}

/** One that the tracker will not show blocks its dependents. It does not fail the whole sync. */
async function readDependency(context: Context, id: string): Promise<KnownItem | null> {
  try {
    return await readItem(context, id);
  } catch (error) {
    if (error instanceof TrackerError && error.fault === 'rejected') return null;
    throw error;
  }
}
