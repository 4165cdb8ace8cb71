import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { sep } from 'node:path';
import { hasCode } from '../model/problem.ts';
import type { Cancellation, ProcessId } from '../model/run.ts';
import type { KeeperState, Plan } from './plan.ts';

type FileName =
  | 'verdict.json'
  | 'plan.json'
  | 'prompt.md'
  | 'claim.json'
  | 'cancel.json'
  | 'pause'
  | 'denials.jsonl'
  | 'guard-cache'
  | 'state.json'
  | 'events.jsonl'
  | 'raw.log'
  | 'keeper.log'
  | 'baseline.index'
  | 'pod.json'
  | 'variables.json'
  | 'sealed.json'
  | Mark;

/** Empty files of a run in a pod: its Job has been made, its keeper told to start, and its work collected. */
type Mark = 'job-made' | 'pod-started' | 'landed';

/** `keeper` is null where the folder was claimed so that no keeper ever could. */
interface Claim {
  keeper: ProcessId | null;
}

/** A run's folder: the only place where its keeper and the engine meet. */
export class RunFolder {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  path(name: FileName): string {
    // `join` is a tenth of a large fleet's tick.
    return this.dir + sep + name;
  }

  /** Empty where the file has not been written. */
  text(name: FileName): string {
    return this.has(name) ? readFileSync(this.path(name), 'utf8') : '';
  }

  has(name: FileName): boolean {
    return existsSync(this.path(name));
  }

  mark(name: Mark): void {
    writeFileSync(this.path(name), '', { flush: true });
  }

  create(): void {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
  }

  writePlan(plan: Plan, prompt: string): void {
    this.create();
    // A driver that died may have prepared it under another config.
    if (!plan.pod) rmSync(this.path('pod.json'), { force: true });
    writeFileSync(this.path('prompt.md'), prompt);
    this.replace('plan.json', plan);
  }

  plan(): Plan {
    return JSON.parse(readFileSync(this.path('plan.json'), 'utf8')) as Plan;
  }

  /** Only one caller ever gets true. The claim appears whole or not at all. */
  tryClaim(keeper: ProcessId | null): boolean {
    if (this.has('claim.json')) return false;
    this.create();
    const draft = this.#draft('claim.json', { keeper } satisfies Claim);
    try {
      linkSync(draft, this.path('claim.json'));
      return true;
    } catch (error) {
      if (hasCode(error, 'EEXIST')) return false;
      throw error;
    } finally {
      rmSync(draft);
    }
  }

  /** One that a power cut left empty is still a claim, by a keeper that is gone. */
  claim(): Claim | null {
    if (!this.has('claim.json')) return null;
    return (this.#read('claim.json') as Claim | null) ?? { keeper: null };
  }

  /** The first reason given stands. */
  cancel(reason: Cancellation): void {
    this.create();
    if (this.cancellation() === null) this.replace('cancel.json', reason);
  }

  cancellation(): Cancellation | null {
    return this.#read('cancel.json') as Cancellation | null;
  }

  askPause(): void {
    this.create();
    writeFileSync(this.path('pause'), '');
  }

  isPauseAsked(): boolean {
    return this.has('pause');
  }

  writeState(state: KeeperState): void {
    this.replace('state.json', state);
  }

  /** For a full disk, where no new file has room but the blocks of the old one do. A reader may find it garbled for a moment. */
  overwriteState(state: KeeperState): void {
    const [path, bytes] = [this.path('state.json'), Buffer.from(JSON.stringify(state))];
    const { size = 0, blocks = 0 } = statSync(path, { throwIfNoEntry: false }) ?? {};
    if (bytes.length > blocks * 512) return;
    writeFileSync(path, Buffer.concat([bytes, Buffer.alloc(Math.max(size - bytes.length, 0), ' ')]), { flag: 'r+' });
  }

  state(): KeeperState | null {
    return this.#read('state.json') as KeeperState | null;
  }

  /** For a keeper that is gone, or in a pod that is. If it left an agent running, what that spent afterwards was not counted. */
  lastState(): KeeperState | null {
    const state = this.state();
    const isOutlived = state?.ending === null && state.progress.attempts.at(-1)?.endedAt === null;
    return isOutlived ? { ...state, progress: { ...state.progress, undercounted: true } } : state;
  }

  /** The keeper and its child, for a sweep. */
  processes(): ProcessId[] {
    return [this.claim()?.keeper ?? [], this.state()?.child ?? []].flat();
  }

  /** With JSON, which a reader finds whole or not at all. */
  replace(name: FileName, value: unknown, flush = false): void {
    renameSync(this.#draft(name, value, flush), this.path(name));
  }

  #read(name: FileName): unknown {
    try {
      return JSON.parse(this.text(name) || 'null');
    } catch (error) {
      // A power cut may leave a file garbled, and the run then ends as one whose keeper died. `overwriteState` may for a moment.
      if (error instanceof SyntaxError) return null;
      throw error;
    }
  }

  #draft(name: FileName, value: unknown, flush = false): string {
    const draft = `${this.path(name)}.${process.pid}.tmp`;
    writeFileSync(draft, JSON.stringify(value), { flush });
    return draft;
  }
}
