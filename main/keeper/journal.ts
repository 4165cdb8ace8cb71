import { appendFileSync, openSync } from 'node:fs';
import type { AgentEvent, KeeperEvent } from '../model/events.ts';
import { NO_PROGRESS, type Progress } from '../model/run.ts';
import type { Clock } from '../model/time.ts';
import type { RunFolder } from './folder.ts';
import type { KeeperState } from './plan.ts';

/** The keeper's writing: the event log, the raw stream and the state. Writes block, so no backlog can build up. */
export class Journal {
  readonly state: KeeperState;
  readonly progress: Progress = structuredClone(NO_PROGRESS);
  readonly #folder: RunFolder;
  readonly #clock: Clock;
  readonly #events: number;
  readonly #raw: number;
  #unwritten = '';
  #saved = '';

  constructor(folder: RunFolder, clock: Clock) {
    this.state = { format: 1, progress: this.progress, child: null, baselineTree: null, ending: null };
    this.#folder = folder;
    this.#clock = clock;
    this.#events = openSync(folder.path('events.jsonl'), 'a');
    this.#raw = openSync(folder.path('raw.log'), 'a');
  }

  log(event: AgentEvent | KeeperEvent): void {
    this.#unwritten += `${JSON.stringify({ ...event, at: this.#clock() })}\n`;
  }

  notice(text: string, level: 'info' | 'warning' = 'info'): void {
    this.log({ type: 'notice', level, text });
  }

  raw(chunk: Buffer): void {
    appendFileSync(this.#raw, chunk);
  }

  flush(): void {
    if (this.#unwritten === '') return;
    const text = this.#unwritten;
    this.#unwritten = '';
    appendFileSync(this.#events, text);
    this.progress.logBytes += Buffer.byteLength(text);
  }

  /** Writes the state if it has changed. */
  save(): void {
    this.flush();
    const text = JSON.stringify(this.state);
    if (text !== this.#saved) this.#folder.writeState(this.state);
    this.#saved = text;
  }
}
