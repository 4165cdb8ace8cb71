import { appendFileSync, ftruncateSync, openSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { AgentEvent, KeeperEvent } from '../model/events.ts';
import { hasCode } from '../model/problem.ts';
import { NO_PROGRESS, type Progress } from '../model/run.ts';
import { redact } from '../model/secrets.ts';
import { firstLine } from '../model/text.ts';
import type { Clock } from '../model/time.ts';
import { shortSubject } from '../model/tools.ts';
import type { RunFolder } from './folder.ts';
import { readDenials } from './guard/denials.ts';
import { DENIED } from './guard/rules.ts';
import type { KeeperState } from './plan.ts';

const DENIALS_LISTED = 10;
const ROOM_RETRY_MS = 200;

/** The keeper's writing: the event log, the raw stream and the state. Writes block, so no backlog can build up. */
export class Journal {
  readonly state: KeeperState;
  readonly progress: Progress = structuredClone(NO_PROGRESS);
  /** Is told of each write that finds no room, in place of a throw, so that the stream is still metered. */
  onFull: (error: unknown) => void = () => {};
  readonly #folder: RunFolder;
  readonly #clock: Clock;
  readonly #events: number;
  readonly #raw: number;
  readonly #secrets: string[];
  readonly #relay: () => void;
  #denialsRead = 0;
  #deniedAtLastEvent = 0;
  #unwritten = '';
  #saved = '';
  #savedMicros = 0;

  /** `relay` brings the folder's file of denials up to date. */
  constructor(folder: RunFolder, clock: Clock, secrets: string[], relay = (): void => {}) {
    this.state = { format: 1, progress: this.progress, child: null, baselineTree: null, ending: null };
    this.#folder = folder;
    this.#clock = clock;
    this.#secrets = secrets;
    this.#relay = relay;
    this.#events = openSync(folder.path('events.jsonl'), 'a');
    this.#raw = openSync(folder.path('raw.log'), 'a');
  }

  log(event: AgentEvent | KeeperEvent): void {
    // Some streams show the guard's denials and some do not, so they are all listed from the guard's own file.
    if (event.type === 'tool_result' && event.output.includes(DENIED)) {
      this.progress.denied.splice(this.#deniedAtLastEvent);
      this.#takeDenials();
    }
    this.#deniedAtLastEvent = this.progress.denied.length;
    this.#unwritten += `${JSON.stringify({ ...event, at: this.#clock() })}\n`;
  }

  notice(text: string, level: 'info' | 'warning' = 'info'): void {
    this.log({ type: 'notice', level, text });
  }

  raw(chunk: Buffer): void {
    this.#ifRoom(() => appendFileSync(this.#raw, chunk));
  }

  /** Writes the events, and the state too if the cost has moved, so that a keeper's death loses none that it had read. */
  flush(): void {
    if (this.progress.costMicros === this.#savedMicros) this.#writeEvents();
    else this.save();
  }

  /** Writes the state if it has changed. False where the disk had no room for all. */
  save(): boolean {
    this.#takeDenials();
    const isLogged = this.#writeEvents();
    const text = JSON.stringify(this.state);
    if (text !== this.#saved && !this.#ifRoom(() => this.#folder.writeState(this.state))) {
      this.#ifRoom(() => this.#folder.overwriteState(this.state));
      return false;
    }
    [this.#saved, this.#savedMicros] = [text, this.progress.costMicros];
    return isLogged;
  }

  /** Only this process knows what was spent, so it outwaits a full disk. */
  async saveOnceRoom(): Promise<void> {
    while (!this.save()) await delay(ROOM_RETRY_MS);
  }

  #writeEvents(): boolean {
    if (this.#unwritten === '') return true;
    const text = this.#unwritten;
    this.#unwritten = '';
    const isWritten = this.#ifRoom(() => appendFileSync(this.#events, text));
    if (isWritten) this.progress.logBytes += Buffer.byteLength(text);
    else {
      ftruncateSync(this.#events, this.progress.logBytes);
      this.#unwritten = text;
    }
    return isWritten;
  }

  #ifRoom(write: () => void): boolean {
    try {
      write();
      return true;
    } catch (error) {
      if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
      this.onFull(error);
      return false;
    }
  }

  #takeDenials(): void {
    const { progress } = this;
    this.#relay();
    const { denials, end } = readDenials(this.#folder, this.#denialsRead);
    this.#denialsRead = end;
    for (const { tool, what, why } of denials) {
      const subject = redact(what, this.#secrets).trim();
      const call = `${tool} ${shortSubject({ type: 'tool_call', id: '', name: tool, input: { command: subject } })}`;
      progress.guardDenials = (progress.guardDenials ?? 0) + 1;
      if (progress.denied.length < DENIALS_LISTED) progress.denied.push(call.trim());
      this.notice(`The guard denied ${tool}: ${firstLine(subject)}\n${redact(why, this.#secrets)}`, 'warning');
    }
  }
}
