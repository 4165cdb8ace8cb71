import { setImmediate as breathe } from 'node:timers/promises';
import type { Run } from '../model/run.ts';
import { type RunFilter, runNumber } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

const SLICE = 1000;

/** For the last search, the slices of the history that are over and hold no match. A screen asks again at each change. */
const barren = new WeakMap<Store, { search: string; slices: Set<number> }>();

/** As `store.runs.list`. No index serves a search, so that reads a slice at a time and lets other work in between. */
export async function listRuns(store: Store, filter: RunFilter): Promise<Run[]> {
  const { search = '', outcome, item, before, after, limit } = filter;
  if (search.trim() === '' || item !== undefined) return store.runs.list(filter);
  const key = JSON.stringify([search, outcome, store.touches.bookmark()?.schema]);
  const known = barren.get(store);
  const slices = known?.search === key ? known.slices : new Set<number>();
  barren.set(store, { search: key, slices });

  const { newest, live } = store.runs.roll();
  const unfinished = new Set([newest + 1, ...live].map(sliceOf));
  const [first, last] = [runNumber(after ?? 'r0') + 1, Math.min(before ? runNumber(before) - 1 : newest, newest)];
  const isFromOldest = after !== undefined && before === undefined;
  const all = Array.from({ length: sliceOf(last) - sliceOf(first) + 1 }, (_, index) => sliceOf(first) + index);
  const found: Run[] = [];
  for (const slice of isFromOldest ? all : all.reverse()) {
    if (slices.has(slice)) continue;
    const range = { after: `r${slice * SLICE - 1}`, before: `r${(slice + 1) * SLICE}` };
    const matches = store.runs.list({ search, outcome, ...range, limit: SLICE });
    if (matches.length === 0 && !unfinished.has(slice)) slices.add(slice);
    const wanted = matches.filter(({ id }) => runNumber(id) >= first && runNumber(id) <= last);
    if (found.push(...(isFromOldest ? wanted.reverse() : wanted)) >= limit) break;
    await breathe();
  }
  return isFromOldest ? found.slice(0, limit).reverse() : found.slice(0, limit);
}

function sliceOf(number: number): number {
  return Math.floor(number / SLICE);
}
