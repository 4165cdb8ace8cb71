import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { type Engine, openEngineAt } from '../engine/engine.ts';
import { inboxKinds, inboxOf } from '../engine/inbox.ts';
import { isGone, type ProjectStopped, stopEngine, stopProject } from '../engine/stop-project.ts';
import { type Location, locateProject } from '../git/locate.ts';
import { isStopped } from '../governance/latch.ts';
import { operatorVia } from '../governance/recorder.ts';
import { countKeepers } from '../governance/stop.ts';
import { isTrusted } from '../governance/trust.ts';
import type { ProjectSummary } from '../model/desktop.ts';
import type { InboxEntry } from '../model/inbox.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import { isUnderWay } from '../model/run.ts';
import { SECOND } from '../model/time.ts';

export interface Watcher {
  onSummary(): void;
  /** What has come to wait for a person since the project was opened. */
  onArrival(project: ProjectSummary, entries: InboxEntry[]): void;
  onFault(project: ProjectSummary): void;
}

/** A busy project changes many times a second. */
const READ_GAP_MS = SECOND / 2;
const FOLDER_BEAT_MS = 2 * SECOND;

/** One project of the window: its engine and driver for as long as its folder is there, and its summary. */
export class HostedProject implements Location {
  readonly root: string;
  readonly stateDir: string;
  readonly env: NodeJS.ProcessEnv;
  readonly #watcher: Watcher;
  readonly #beat = setInterval(() => this.#lookForFolder(), FOLDER_BEAT_MS).unref();
  #summary: ProjectSummary;
  #engine: Engine | null = null;
  #isDriven = false;
  #isClosed = false;
  #waiting: Set<string> | null = null;
  #isReadDue = false;
  #readAt = -Infinity;
  /** Opening and closing take turns. */
  #turn = Promise.resolve();

  constructor({ root, stateDir }: Location, env: NodeJS.ProcessEnv, watcher: Watcher) {
    [this.root, this.stateDir, this.env, this.#watcher] = [root, stateDir, env, watcher];
    this.#summary = { root, name: basename(root), state: 'opening', problem: null, needsYou: 0, working: 0 };
  }

  get summary(): ProjectSummary {
    return this.#summary;
  }

  get isOpen(): boolean {
    return this.#engine !== null;
  }

  engine(): Engine {
    if (this.#engine) return this.#engine;
    const { message, fix } = this.#summary.problem ?? { message: `${this.root} is not open.`, fix: null };
    throw new Refusal(message, fix);
  }

  /** Never rejects: a project that does not open says why in its summary. With `isLocated`, git was just asked. */
  open(isLocated = false): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#engine || this.#isClosed) return;
      try {
        if (!isLocated && !(await this.#isWhereItWas())) return this.#enterGone();
        this.#engine = await openEngineAt(this, this.env, Date.now);
        this.#engine.store.onChange(() => this.#readSoon());
        if (this.#isDriven) this.drive();
        this.#update(this.#standing(this.#engine));
        this.#readSoon();
      } catch (error) {
        await this.#release();
        this.#update({ state: 'failed', problem: problemOf(error), needsYou: 0, working: 0 });
      }
    });
  }

  drive(): void {
    this.#isDriven = true;
    if (!this.#engine || this.#engine.driver || this.#isClosed) return;
    this.#engine.drive({ scope: 'fleet', command: 'console' });
    this.#readSoon();
  }

  /** Counted now, where the summary may be a moment behind. */
  working(): number {
    try {
      return this.#engine ? this.#standing(this.#engine).working : countKeepers(this.stateDir);
    } catch {
      // A store that cannot be read has already said so on screen.
      return this.#summary.working;
    }
  }

  stop(): Promise<ProjectStopped> {
    const actor = operatorVia('console');
    return this.#engine && !isGone(this) ? stopEngine(this.#engine, actor) : stopProject(this, this.env, actor);
  }

  /** Agents go on under their keepers. */
  close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#beat);
    return this.#inTurn(() => this.#release());
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    return (this.#turn = this.#turn.then(work));
  }

  /** What is left of a folder inside another repository must not open that one, nor start a store with no spend in it. */
  async #isWhereItWas(): Promise<boolean> {
    return this.#isThere() && (await locateProject(this.root, this.env)).stateDir === this.stateDir;
  }

  /** The store of a bare repository's checkout outlives that. */
  #isThere(): boolean {
    return !isGone(this) && existsSync(this.root);
  }

  #lookForFolder(): void {
    const isThere = this.#isThere();
    if (isThere && this.#summary.state === 'gone') void this.open();
    if (isThere || !this.#engine) return;
    void this.#inTurn(async () => {
      await this.#release();
      this.#enterGone();
    });
  }

  #enterGone(): void {
    const problem = {
      message: `${this.root} has moved or is gone.`,
      fix: 'Open it from its new place, or put it back. It opens again by itself once it is there.',
    };
    this.#update({ state: 'gone', problem, needsYou: 0, working: 0 });
  }

  async #release(): Promise<void> {
    const engine = this.#engine;
    this.#engine = null;
    try {
      await Promise.resolve(engine?.driver?.close()).finally(() => engine?.close());
    } catch (error) {
      // A project whose folder was deleted cannot be closed, and must not keep the operator from leaving it.
      console.error(`Could not close ${this.root}: ${problemOf(error).message}`);
    }
  }

  #standing({ store }: Engine): Pick<ProjectSummary, 'state' | 'problem' | 'working'> {
    const pause = store.settings.get('pause');
    const unpaused = !isTrusted(store) ? 'untrusted' : this.#isDriven ? 'running' : 'resting';
    return {
      state: isStopped(store) ? 'stopped' : pause ? 'paused' : unpaused,
      problem: pause && pause.by !== 'operator' ? pause.problem : null,
      working: store.runs.live().filter(isUnderWay).length + store.checks.running().length,
    };
  }

  #readSoon(): void {
    if (this.#isReadDue) return;
    this.#isReadDue = true;
    setTimeout(
      () => {
        [this.#isReadDue, this.#readAt] = [false, performance.now()];
        this.#read().catch((error: unknown) => this.#engine && this.#update({ problem: problemOf(error) }));
      },
      Math.max(0, this.#readAt + READ_GAP_MS - performance.now()),
    ).unref();
  }

  async #read(): Promise<void> {
    const engine = this.#engine;
    const context = await engine?.connect().catch(problemOf);
    if (!engine || !context || engine !== this.#engine) return;
    const standing = this.#standing(engine);
    if (!('tracker' in context)) return this.#update({ ...standing, problem: context });
    const entries = inboxKinds(context);
    const [before, waited] = [this.#summary, this.#waiting];
    const nameOf = ({ key, kind }: Pick<InboxEntry, 'key' | 'kind'>): string => `${key} ${kind}`;
    this.#waiting = new Set(entries.map(nameOf));
    this.#update({ ...standing, name: context.name, needsYou: entries.length });
    const isNew = (entry: Pick<InboxEntry, 'key' | 'kind'>): boolean => waited !== null && !waited.has(nameOf(entry));
    const arrived = entries.some(isNew) ? inboxOf(context).filter(isNew) : [];
    if (arrived.length > 0) this.#watcher.onArrival(this.#summary, arrived);
    if (standing.problem && before.state === 'running') this.#watcher.onFault(this.#summary);
  }

  #update(change: Partial<ProjectSummary>): void {
    const [before, after] = [this.#summary, { ...this.#summary, ...change }];
    this.#summary = after;
    if (JSON.stringify(before) !== JSON.stringify(after)) this.#watcher.onSummary();
  }
}
