import type { Cursor, Page } from '../../main/model/views.ts';
import { createStore } from '../ui/store.ts';

export const MAX_ROWS = 600;
/** The most that one step adds, so that the rows in view are never among those that it drops. */
const STEP_ROWS = 200;

export interface Placed {
  offset: number;
}

export interface LogState<Row> extends Page<Row> {
  loaded: boolean;
  /** Whether it moves with the end of the log. */
  following: boolean;
  error: unknown;
}

type Job = 'refresh' | 'earlier' | 'later';

/** A bounded stretch of a log that may be of any length and still growing. */
export class LogWindow<Row extends Placed> {
  readonly state = createStore<LogState<Row>>({
    rows: [],
    start: 0,
    end: 0,
    size: 0,
    loaded: false,
    following: true,
    error: null,
  });

  readonly #read: (cursor: Cursor) => Promise<Page<Row>>;
  readonly #isUnfinished: (row: Row) => boolean;
  readonly #waiting = new Set<Job>();
  #queue = Promise.resolve();

  /** A row that `isUnfinished` is read again as the log grows: a tool call's result comes later than its row. */
  constructor(read: (cursor: Cursor) => Promise<Page<Row>>, isUnfinished: (row: Row) => boolean = () => false) {
    this.#read = read;
    this.#isUnfinished = isUnfinished;
  }

  /** Catches up with a log that has grown. */
  refresh(): Promise<void> {
    return this.#once('refresh', async () => {
      if (!this.#now.loaded) return this.#showTail();
      const { end, following } = this.#now;
      const page = await this.#read({ after: end });
      if (!following || !this.#now.following) this.#set({ size: page.size });
      else if (page.end >= page.size) this.#set(lastRows(join(this.#now, page), MAX_ROWS));
      else await this.#showTail();
      await this.#finishRows();
    });
  }

  earlier(): Promise<void> {
    return this.#once('earlier', async () => {
      if (this.#now.start === 0) return;
      const page = lastRows(await this.#read({ before: this.#now.start }), STEP_ROWS);
      const joined = { ...join(page, this.#now), size: page.size };
      this.#set(this.#now.following ? lastRows(joined, MAX_ROWS) : firstRows(joined, MAX_ROWS));
    });
  }

  later(): Promise<void> {
    return this.#once('later', async () => {
      const page = firstRows(await this.#read({ after: this.#now.end }), STEP_ROWS);
      this.#set(lastRows(join(this.#now, page), MAX_ROWS));
    });
  }

  /** Brings the row at `offset` into the window, and stops following. */
  reveal(offset: number): Promise<void> {
    return this.#enqueue(async () => {
      this.setFollowing(false);
      if (offset >= this.#now.start && offset < this.#now.end) return;
      this.#set({ ...firstRows(await this.#read({ after: offset }), STEP_ROWS), following: false });
    });
  }

  follow(): Promise<void> {
    return this.#enqueue(async () => {
      await this.#showTail();
      this.setFollowing(true);
    });
  }

  setFollowing(following: boolean): void {
    if (following !== this.#now.following) this.#set({ following });
  }

  get #now(): LogState<Row> {
    return this.state.get();
  }

  #set(change: Partial<LogState<Row>>): void {
    this.state.set({ ...this.#now, ...change });
  }

  async #showTail(): Promise<void> {
    this.#set({ ...lastRows(await this.#read({}), MAX_ROWS), loaded: true });
  }

  async #finishRows(): Promise<void> {
    let readTo = 0;
    for (const { offset } of this.#now.rows.filter(this.#isUnfinished)) {
      if (offset < readTo) continue;
      const page = await this.#read({ after: offset });
      const fresh = new Map(page.rows.map((row) => [row.offset, row]));
      this.#set({ rows: this.#now.rows.map((row) => (this.#isUnfinished(row) && fresh.get(row.offset)) || row) });
      readTo = page.end;
    }
  }

  /** A job that is already waiting its turn is not queued twice. */
  #once(job: Job, work: () => Promise<void>): Promise<void> {
    if (this.#waiting.has(job)) return this.#queue;
    this.#waiting.add(job);
    return this.#enqueue(() => {
      this.#waiting.delete(job);
      return work();
    });
  }

  #enqueue(work: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(work).then(
      () => (this.#now.error === null ? undefined : this.#set({ error: null })),
      (error: unknown) => this.#set({ error }),
    );
    return this.#queue;
  }
}

function join<Row>(first: Page<Row>, second: Page<Row>): Page<Row> {
  return { rows: [...first.rows, ...second.rows], start: first.start, end: second.end, size: second.size };
}

function firstRows<Row extends Placed>(page: Page<Row>, count: number): Page<Row> {
  return { ...page, rows: page.rows.slice(0, count), end: page.rows[count]?.offset ?? page.end };
}

function lastRows<Row extends Placed>(page: Page<Row>, count: number): Page<Row> {
  const rows = page.rows.slice(-count);
  return { ...page, rows, start: page.rows.length > count ? (rows[0]?.offset ?? page.start) : page.start };
}
