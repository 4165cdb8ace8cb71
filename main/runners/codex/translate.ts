import { addTokens, type Tokens, type ToolCall } from '../../model/events.ts';
import { asRecord, asText } from '../../model/json.ts';
import { RecentMap } from '../../model/recent.ts';
import { CALLS_REMEMBERED, type FileChange, idsOf } from '../edits.ts';
import { concluded, failedOn, lostSession } from '../results.ts';
import type { AttemptTerms, RunnerEvent, Translator } from '../runner.ts';
import { callsOf, resultsOf } from './items.ts';
import { Ledger, tokensOf } from './ledger.ts';
import { Rollout } from './rollout.ts';

type Message = Record<string, unknown>;
type Terms = Pick<AttemptTerms, 'model' | 'session' | 'cwd' | 'env' | 'reach'>;

export function codexName(model: string): string {
  return model.replace(/^openai\//, '');
}

export function codexTranslator(terms: Terms): Translator {
  const stream = new Stream(terms);
  return Object.assign((message: Message) => stream.translate(message), {
    poll: () => stream.poll(),
    end: ({ output }: { output: string }) => stream.end(output),
  });
}

/** To Codex a turn is the whole run. Its steps are in the rollout. */
class Stream {
  readonly #rollout: Rollout;
  readonly #ledger: Ledger;
  readonly #isResumed: boolean;
  readonly #running = new RecentMap<unknown, Pick<ToolCall, 'id'>[]>(CALLS_REMEMBERED);
  #hasThread = false;
  #hasFailed = false;
  #wasAnswered = false;
  #tools = 0;
  #hasToolEnded = false;
  /** What the model said after its last tool. */
  #report = '';
  /** The thread's, so with earlier processes. */
  #total: Tokens | null = null;

  constructor({ model, session, cwd, env, reach }: Terms) {
    this.#rollout = new Rollout(env, session, reach);
    this.#ledger = new Ledger(codexName(model ?? ''), cwd);
    this.#isResumed = session !== null;
  }

  translate(message: Message): RunnerEvent[] {
    switch (message.type) {
      case 'item.started':
      case 'item.completed':
        return this.#translateItem(asRecord(message.item), message.type === 'item.completed');
      case 'thread.started':
        this.#hasThread = true;
        this.#rollout.follow(asText(message.thread_id));
        return [{ type: 'session', id: asText(message.thread_id) }];
      case 'error':
        return translateError(asText(message.message));
      case 'turn.completed': {
        const events = this.#rollout.isFound ? this.poll() : [];
        this.#total = tokensOf(asRecord(message.usage));
        return [...events, concluded(this.#report)];
      }
      case 'turn.failed':
        this.#hasFailed = true;
        return [failedOn('Codex', asText(asRecord(message.error).message))];
      default:
        return [];
    }
  }

  poll(): RunnerEvent[] {
    const events = this.#rollout.read().flatMap((record) => this.#ledger.enter(record));
    if (this.#ledger.endedEmpty && this.#report !== '') {
      this.#report = '';
      // The rollout may be written after the stream's end, whose result is then taken back.
      if (this.#total !== null) events.push(concluded(''));
    }
    const isAtWork = this.#total === null && !this.#hasFailed;
    if (isAtWork && this.#hasToolEnded && !this.#rollout.isFound) events.push(noRollout(this.#rollout.folder));
    return events;
  }

  end(output: string): RunnerEvent[] {
    if (!this.#hasThread) return lostSession(output, /no rollout found/);
    const limit: RunnerEvent[] = this.#hasFailed ? [{ type: 'usage_limit', resetsAt: this.#ledger.limitResetsAt }] : [];
    return [...this.#settle(), ...limit];
  }

  #settle(): RunnerEvent[] {
    const { threadTotal, isAsking } = this.#ledger;
    if (threadTotal !== null && this.#total !== null) {
      const rest = addTokens(this.#total, threadTotal, -1);
      const isOwed = rest.output > 0 && Object.values(rest).every((count) => count >= 0);
      return isOwed ? [{ type: 'usage', stage: 'closed', tokens: rest }] : [];
    }
    if (threadTotal === null && this.#total !== null && !this.#isResumed) {
      return [{ type: 'total', models: [{ tokens: this.#total, steps: this.#tools + 1 }] }];
    }
    if (threadTotal === null && (this.#wasAnswered || this.#total !== null)) {
      return [{ type: 'uncounted', what: 'this attempt, of which Codex kept no rollout' }];
    }
    return isAsking && !this.#hasFailed ? [{ type: 'uncounted', what: 'the step that Codex was ended in' }] : [];
  }

  #translateItem(item: Message, isDone: boolean): RunnerEvent[] {
    this.#wasAnswered ||= item.type !== 'error';
    if (item.type === 'agent_message') {
      if (!isDone) return [];
      this.#report = asText(item.text);
      return [{ type: 'text', text: this.#report }];
    }
    const started = this.#running.get(item.id);
    // The patch may be newer than the last poll. Searching for the file is left to the polls.
    const events = item.type === 'file_change' && !started && this.#rollout.isFound ? this.poll() : [];
    const opened = started ? [] : callsOf(item, (path) => this.#takePatched(path));
    const calls = started ?? idsOf(opened);
    if (opened.length > 0) {
      this.#report = '';
      this.#tools += 1;
      events.push(...opened);
    }
    if (!isDone) this.#running.set(item.id, calls);
    else {
      this.#running.delete(item.id);
      this.#hasToolEnded ||= calls.length > 0;
      events.push(...resultsOf(calls, item));
    }
    return events;
  }

  #takePatched(path: string): FileChange | undefined {
    const change = this.#ledger.patched.get(path);
    this.#ledger.patched.delete(path);
    return change;
  }
}

function noRollout(folder: string): RunnerEvent {
  const detail = `Codex keeps no record of this thread in ${folder}, so its caps could not be enforced. Set CODEX_HOME to the folder that it uses.`;
  return { type: 'hopeless', ending: { kind: 'agent_failed', detail } };
}

/** Errors also come in runs that succeed. One that ends the run is repeated by `turn.failed`. */
function translateError(text: string): RunnerEvent[] {
  const events: RunnerEvent[] = text.startsWith('Reconnecting') ? [{ type: 'warning', text }] : [];
  const brokeOff = text.includes('stream disconnected before completion') && !text.includes('error sending request');
  return brokeOff ? [...events, { type: 'uncounted', what: 'a step that broke off' }] : events;
}
