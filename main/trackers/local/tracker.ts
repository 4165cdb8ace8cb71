import type { SinceReady } from '../../model/holds.ts';
import { formatId } from '../../model/ids.ts';
import type { CloseReason, Comment, Item, LabelChange, NewItem } from '../../model/item.ts';
import { applyChange, sameEpic } from '../../model/labels.ts';
import { TrackerError } from '../../model/problem.ts';
import type { Clock } from '../../model/time.ts';
import type { Store } from '../../store/store.ts';
import type { Alongside, EpicQuery, Members, Tracker } from '../tracker.ts';

export class LocalTracker implements Tracker {
  readonly key = 'local';
  readonly shared = false;
  readonly #store: Store;
  readonly #clock: Clock;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  revision(): string {
    return String(this.#store.settings.get('localRevision') ?? 0);
  }

  async verify(): Promise<string> {
    return `local, in ${this.#store.dir}`;
  }

  async listOpen(): Promise<Item[]> {
    return this.#store.local.openItems();
  }

  async changedSince(revision: string): Promise<Item[]> {
    return this.#store.local.itemsChangedAfter(Number(revision));
  }

  async listClosed(limit: number): Promise<Item[]> {
    return this.#store.local.closedItems(limit);
  }

  async get(id: string): Promise<Item | null> {
    const item = this.#store.local.item(id);
    // SQLite also finds item 1 under `1.0`.
    return item?.id === id ? item : null;
  }

  async members({ label }: EpicQuery, limit: number): Promise<Members> {
    const { local } = this.#store;
    const ids = local.labelsOfItems().filter(({ labels }) => labels.some((name) => sameEpic(name, label)));
    const items = ids.length > limit ? 'too_many' : ids.flatMap(({ id }) => local.item(id) ?? []);
    return { searched: `the label ${label}`, items };
  }

  async comments(id: string): Promise<Comment[]> {
    return this.#store.local.comments(this.#require(id).id);
  }

  /** Whoever can write here has the operator's own files. */
  async hasWriteAccess(): Promise<boolean> {
    return true;
  }

  /** It keeps no such record, having no outside authors. */
  async sinceReady(): Promise<SinceReady> {
    return 'unknown';
  }

  async create({ title, body, labels }: NewItem, alongside?: Alongside<Item>): Promise<Item> {
    const now = this.#clock();
    return this.#store.transaction(() => {
      const item = this.#store.local.insertItem({
        title,
        body,
        state: 'open',
        closedAs: null,
        labels: applyChange([], { add: labels, remove: [] }),
        author: 'operator',
        blockedBy: [],
        createdAt: now,
        updatedAt: now,
        url: null,
      });
      this.#stamp(item.id);
      alongside?.(item);
      return item;
    });
  }

  async relabel(id: string, change: LabelChange, alongside?: Alongside): Promise<void> {
    this.#update(id, (item) => ({ labels: applyChange(item.labels, change) }), alongside);
  }

  async commentOnce(id: string, body: string, marker: string): Promise<void> {
    this.#update(id, () => {
      if (!this.#store.local.comments(id).some((comment) => comment.body.includes(marker))) {
        this.#store.local.addComment(id, { author: 'signalbox', body, createdAt: this.#clock() });
      }
      return {};
    });
  }

  async close(id: string, reason: CloseReason, alongside?: Alongside): Promise<void> {
    this.#update(id, (item) => ({ state: 'closed', closedAs: item.closedAs ?? reason }), alongside);
  }

  /** A label here exists by being used. */
  async ensureLabels(): Promise<string[]> {
    return [];
  }

  #update(id: string, change: (item: Item) => Partial<Item>, alongside?: Alongside): void {
    this.#store.transaction(() => {
      const item = this.#require(id);
      this.#store.local.putItem({ ...item, ...change(item), updatedAt: this.#clock() });
      this.#stamp(id);
      alongside?.();
    });
  }

  #stamp(id: string): void {
    this.#store.settings.increment('localRevision');
    this.#store.local.stampItem(id, Number(this.revision()));
  }

  #require(id: string): Item {
    const item = this.#store.local.item(id);
    if (!item) throw new TrackerError('rejected', `There is no item ${formatId(id)}.`, 'See signalbox issue list.');
    return item;
  }
}
