import type { Config } from '../config/schema.ts';
import { needsPerson } from '../model/inbox.ts';
import type { KnownItem } from '../model/item.ts';
import { compareRanks, type Rank, rankOf } from '../model/queue.ts';
import type { Lane } from '../model/views.ts';
import type { Store } from '../store/store.ts';
import type { Bookmark } from '../store/touches.ts';
import { type Placed, placeByStore, placeOpenItems, storedItems } from './facts.ts';
import type { Context } from './project.ts';

interface Entry {
  placed: Placed;
  rank: Rank;
}

const kept = new WeakMap<Store, Standings>();

/** Where the open items stand, as the last sync left them. Only those whose facts have changed are placed again. */
export function standingsOf(context: Context): Standings {
  const bookmark = context.store.touches.bookmark();
  const former = kept.get(context.store);
  if (bookmark && former?.catchUp(context, bookmark)) return former;
  const standings = new Standings(context, bookmark);
  if (bookmark) kept.set(context.store, standings);
  return standings;
}

/** Lists are in queue order and shared, so they must not be changed. One that is the same object has the same contents. */
export class Standings {
  readonly #config: Config;
  readonly #tracker: string;
  readonly #entries = new Map<string, Entry>();
  readonly #dependents = new Map<string, Set<string>>();
  readonly #lanes = new Map<Lane, Placed[]>();
  readonly #listeners: ((id: string) => void)[] = [];
  #bookmark: Bookmark | null;
  #sorted: Entry[] | null = null;
  #order: string[] | null = null;
  #needingPerson: Placed[] | null = null;

  constructor(context: Context, bookmark: Bookmark | null) {
    [this.#config, this.#tracker, this.#bookmark] = [context.config, context.tracker.key, bookmark];
    for (const placed of placeOpenItems(context, context.store.items.all(this.#tracker))) this.#put(placed);
  }

  get(id: string): Placed | undefined {
    return this.#entries.get(id)?.placed;
  }

  /** Every id. */
  order(): string[] {
    return (this.#order ??= this.#inOrder().map(({ rank }) => rank.id));
  }

  inLane(lane: Lane): Placed[] {
    const found = this.#lanes.get(lane) ?? this.#where((placed) => placed.lane === lane);
    this.#lanes.set(lane, found);
    return found;
  }

  needingPerson(): Placed[] {
    return (this.#needingPerson ??= this.#where(({ lane, status }) => needsPerson(lane, status)));
  }

  /** The open items that depend on it directly. */
  dependentsOf(id: string): string[] {
    return [...(this.#dependents.get(id) ?? [])]
      .flatMap((dependent) => this.#entries.get(dependent)?.rank ?? [])
      .sort(compareRanks)
      .map((rank) => rank.id);
  }

  /** Called with each item that is placed again, or is no longer open. */
  onChange(listener: (id: string) => void): void {
    this.#listeners.push(listener);
  }

  /** False where all of it has to be made anew. */
  catchUp(context: Context, bookmark: Bookmark): boolean {
    const { store, tracker, config } = context;
    if (config !== this.#config || tracker.key !== this.#tracker || !this.#bookmark) return false;
    const touched = store.touches.between(tracker.key, this.#bookmark, bookmark);
    if (touched === null) return false;
    if (touched.length > 0) this.#placeAgain(context, touched);
    this.#bookmark = bookmark;
    return true;
  }

  #placeAgain(context: Context, touched: string[]): void {
    const read = (id: string): KnownItem[] => storedItems(context, [id]);
    const items = new Map(touched.map((id) => [id, read(id)]));
    for (const id of touched) {
      // A dependent knows only the item itself, and not its runs.
      const now = JSON.stringify(items.get(id)?.[0] ?? null);
      for (const dependent of this.#dependents.get(id) ?? [])
        if (!items.has(dependent) && JSON.stringify(this.get(dependent)?.dependencies.get(id)) !== now)
          items.set(dependent, read(dependent));
    }
    const open = [...items.values()].flat().filter(({ state }) => state === 'open');
    const placed = new Map(placeByStore(context, open).map((one) => [one.item.id, one]));
    for (const id of items.keys()) {
      const now = placed.get(id);
      if (now) this.#put(now);
      else this.#remove(id);
      for (const listener of this.#listeners) listener(id);
    }
  }

  #put(placed: Placed): void {
    const { id, dependsOn } = placed.item;
    const [entry, rank] = [this.#entries.get(id), rankOf(placed, this.#config.labels)];
    if (entry) this.#unlist(entry.placed);
    if (entry && compareRanks(entry.rank, rank) === 0) entry.placed = placed;
    else {
      this.#entries.set(id, { placed, rank });
      this.#sorted = this.#order = null;
    }
    this.#forgetListsOf(placed);
    for (const on of dependsOn) this.#dependents.set(on, (this.#dependents.get(on) ?? new Set<string>()).add(id));
  }

  #remove(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    this.#unlist(entry.placed);
    this.#entries.delete(id);
    this.#sorted = this.#order = null;
  }

  #unlist(placed: Placed): void {
    this.#forgetListsOf(placed);
    for (const on of placed.item.dependsOn) {
      const dependents = this.#dependents.get(on);
      if (dependents?.delete(placed.item.id) && dependents.size === 0) this.#dependents.delete(on);
    }
  }

  #forgetListsOf({ lane, status }: Placed): void {
    this.#lanes.delete(lane);
    if (needsPerson(lane, status)) this.#needingPerson = null;
  }

  #where(test: (placed: Placed) => boolean): Placed[] {
    return this.#inOrder()
      .filter(({ placed }) => test(placed))
      .map(({ placed }) => placed);
  }

  /** They were first put in order, so there is little to sort. */
  #inOrder(): Entry[] {
    return (this.#sorted ??= [...this.#entries.values()].sort((a, b) => compareRanks(a.rank, b.rank)));
  }
}
