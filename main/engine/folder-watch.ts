import { existsSync, type FSWatcher, watch } from 'node:fs';
import { importState } from '../dispatch/end.ts';
import type { Project } from '../dispatch/project.ts';
import { RunFolder } from '../keeper/folder.ts';
import { isKeeperAtWork } from '../keeper/launch.ts';

/** Keepers report several times a second each. One transaction takes in all that came in this time. */
const BATCH_MS = 50;
/** With many busy agents, batches are spaced out to leave the thread free for this many times what each takes. */
const REST_FACTOR = 25;
const LONGEST_REST_MS = 500;
/** A watch also wakes this process for each line of a log. So a folder with news is read at each batch instead, for this long. */
const POLLED_MS = 600;

interface Watched {
  /** Null for a check, which has no progress to store. */
  run: string | null;
  watcher: FSWatcher | null;
  /** Null unless it is polled, and not watched. */
  polledUntil: number | null;
  /** Its state file as it was last stored. */
  text: string;
}

/** Copies keepers' progress into the store as it comes. Progress decides nothing, so only an ending asks for a tick. */
export class FolderWatch {
  /** True while its own commit is being announced. */
  isImporting = false;
  readonly #project: Project;
  readonly #wake: () => void;
  readonly #watched = new Map<string, Watched>();
  #timer: NodeJS.Timeout | null = null;
  #restUntil = 0;

  constructor(project: Project, wake: () => void) {
    this.#project = project;
    this.#wake = wake;
  }

  /** Watches these folders and no others. Each has its run's id, or null. */
  follow(folders: Map<string, string | null>): void {
    for (const [dir, { watcher }] of this.#watched) {
      if (folders.has(dir)) continue;
      watcher?.close();
      this.#watched.delete(dir);
    }
    for (const [dir, run] of folders) {
      const watched = this.#watched.get(dir) ?? { run, watcher: null, polledUntil: null, text: '' };
      this.#watched.set(dir, watched);
      this.#watch(dir, watched);
    }
  }

  /** For a tick, which so also catches what a failed watch has missed. Those that are polled are left to their batch. */
  importAll(): void {
    this.#import([...this.#watched].flatMap(([dir, { polledUntil }]) => (polledUntil === null ? dir : [])));
  }

  close(): void {
    if (this.#timer) clearTimeout(this.#timer);
    this.follow(new Map());
  }

  #watch(dir: string, watched: Watched): void {
    if (watched.watcher || watched.polledUntil !== null || !existsSync(dir)) return;
    const watcher = watch(dir, (_, name) => {
      if (name !== 'state.json') return;
      watcher.close();
      [watched.watcher, watched.polledUntil] = [null, performance.now() + POLLED_MS];
      this.#timer ??= setTimeout(() => this.#takeBatch(), Math.max(BATCH_MS, this.#restUntil - performance.now()));
    });
    watched.watcher = watcher.on('error', () => watcher.close());
  }

  #takeBatch(): void {
    const start = performance.now();
    const polled = [...this.#watched].filter(([, { polledUntil }]) => polledUntil !== null);
    try {
      // The watch is back before the last reading, so nothing falls between the two.
      for (const [dir, watched] of polled.filter(([, { polledUntil }]) => (polledUntil ?? 0) < start)) {
        watched.polledUntil = null;
        this.#watch(dir, watched);
      }
      if (this.#import(polled.map(([dir]) => dir))) this.#wake();
    } catch {
      // The tick meets the same trouble, and shows it.
      this.#wake();
    }
    const restMs = Math.min(Math.max(BATCH_MS, (performance.now() - start) * REST_FACTOR), LONGEST_REST_MS);
    this.#restUntil = performance.now() + restMs;
    const isPolling = polled.some(([, { polledUntil }]) => polledUntil !== null);
    this.#timer = isPolling ? setTimeout(() => this.#takeBatch(), restMs) : null;
  }

  /** Returns whether any of their keepers has ended. */
  #import(dirs: string[]): boolean {
    const { store } = this.#project;
    const news = dirs.flatMap((dir) => {
      const [watched, folder] = [this.#watched.get(dir), new RunFolder(dir)];
      const text = folder.text('state.json');
      return watched && text !== watched.text ? { watched, folder, text, state: folder.state() } : [];
    });
    if (news.length === 0) return false;
    this.isImporting = true;
    try {
      store.transaction(() => {
        for (const { watched, folder, state } of news) {
          // What a dead keeper left is read by whoever ends its run, and must not be overwritten.
          const run =
            watched.run !== null && (isKeeperAtWork(folder) || folder.has('pod.json'))
              ? store.runs.get(watched.run)
              : null;
          if (run) importState(this.#project, run, state);
        }
      });
    } finally {
      this.isImporting = false;
    }
    for (const { watched, text } of news) {
      watched.text = text;
      watched.polledUntil &&= performance.now() + POLLED_MS;
    }
    return news.some(({ state }) => state?.ending);
  }
}
