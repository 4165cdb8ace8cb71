import { existsSync, type FSWatcher, watch } from 'node:fs';
import { importState } from '../dispatch/end.ts';
import type { Project } from '../dispatch/project.ts';
import { RunFolder } from '../keeper/folder.ts';
import { isKeeperAtWork } from '../keeper/launch.ts';

/** Keepers report up to ten times a second each. One transaction takes in all that came in this time. */
const BATCH_MS = 50;
/** With many busy agents, batches are spaced out to leave the thread free for this many times what each takes. */
const REST_FACTOR = 10;

interface Watched {
  /** Null for a check, which has no progress to store. */
  run: string | null;
  watcher: FSWatcher | null;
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
  readonly #changed = new Set<string>();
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
      const watched = this.#watched.get(dir) ?? { run, watcher: null, text: '' };
      this.#watched.set(dir, watched);
      if (existsSync(dir)) watched.watcher ??= this.#watch(dir);
    }
  }

  /** For a tick, which so also catches what a failed watch has missed. */
  importAll(): void {
    this.#import([...this.#watched.keys()]);
  }

  close(): void {
    if (this.#timer) clearTimeout(this.#timer);
    this.follow(new Map());
  }

  #watch(dir: string): FSWatcher {
    const watcher = watch(dir, (_, name) => {
      if (name !== 'state.json') return;
      this.#changed.add(dir);
      this.#timer ??= setTimeout(() => this.#takeBatch(), Math.max(BATCH_MS, this.#restUntil - performance.now()));
    });
    return watcher.on('error', () => watcher.close());
  }

  #takeBatch(): void {
    const start = performance.now();
    this.#timer = null;
    try {
      if (this.#import([...this.#changed])) this.#wake();
    } catch {
      // The tick meets the same trouble, and shows it.
      this.#wake();
    }
    this.#restUntil = performance.now() + (performance.now() - start) * REST_FACTOR;
  }

  /** Returns whether any of their keepers has ended. */
  #import(dirs: string[]): boolean {
    const { store } = this.#project;
    this.#changed.clear();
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
          const run = watched.run !== null && isKeeperAtWork(folder) ? store.runs.get(watched.run) : null;
          if (run) importState(this.#project, run, state);
        }
      });
    } finally {
      this.isImporting = false;
    }
    for (const { watched, text } of news) watched.text = text;
    return news.some(({ state }) => state?.ending);
  }
}
