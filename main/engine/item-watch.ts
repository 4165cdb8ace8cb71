import type { Context } from '../dispatch/project.ts';
import type { Misses } from '../dispatch/sync.ts';
import { followedEpics, syncItems } from '../epics/survey.ts';
import { withDependencies } from '../model/dependencies.ts';
import type { EpicWatch } from './epic-watch.ts';
import { Poll } from './poll.ts';

/** Keeps the store's items like the tracker's: all of them once a poll, and in between those that have changed. */
export class ItemWatch {
  readonly #epics: EpicWatch;
  readonly #poll = new Poll();
  readonly #misses: Misses = new Map();
  /** The tracker's revision that the store is known to hold. */
  #revision: string | null = null;

  constructor(epics: EpicWatch) {
    this.#epics = epics;
  }

  get isReading(): boolean {
    return this.#poll.isReading;
  }

  /** Whether the last reading worked, and nothing is known to have changed since. */
  isCurrent(context: Context): boolean {
    return this.#poll.isCurrent(context, null) && this.#revision === context.tracker.revision();
  }

  /** Resolves to whether it read. */
  async sync(context: Context): Promise<boolean> {
    const revision = context.tracker.revision();
    const isBehind = revision !== this.#revision;
    if (isBehind && !(await this.#takeChanges(context))) this.#poll.expire();
    const hasRead = await this.#poll.ifDue(context, null, () => this.#readAll(context));
    this.#revision = revision;
    return hasRead || isBehind;
  }

  /** False, with nothing stored, where it takes a whole reading: an epic's members may be others, or a dependency is new. */
  async #takeChanges(context: Context): Promise<boolean> {
    const { store, tracker, repo } = context;
    if (!tracker.changedSince || this.#revision === null || !this.#poll.isCurrent(context, null)) return false;
    const mark = store.items.readMark();
    const items = (await tracker.changedSince(this.#revision)).map((item) => withDependencies(item, repo));
    const isStored = (id: string): boolean => store.items.get(tracker.key, id) !== null;
    if (followedEpics(context, items).length > 0 || !items.every(({ dependsOn }) => dependsOn.every(isStored)))
      return false;
    store.transaction(() => {
      const newer = new Set(store.items.putSince(tracker.key, mark).map(({ id }) => id));
      for (const item of items) if (!newer.has(item.id)) store.items.put(tracker.key, item);
    });
    return true;
  }

  async #readAll(context: Context): Promise<void> {
    try {
      await syncItems(context, this.#misses, (open) => this.#epics.dueForSurvey(context, open));
    } catch (error) {
      this.#epics.forgetSurvey();
      throw error;
    }
  }
}
