import type { ToolCall } from '../../model/events.ts';
import { asAmount, asRecord, asText } from '../../model/json.ts';
import { RecentMap } from '../../model/recent.ts';
import { MINUTE } from '../../model/time.ts';
import { CALLS_REMEMBERED, idsOf } from '../edits.ts';
import { withProvider } from '../providers.ts';
import { concluded, failed, lostSession } from '../results.ts';
import type { AttemptTerms, RunnerEvent, Translator } from '../runner.ts';
import { callsOf, CLI, failureOf, resultsOf, tokensOf } from './parts.ts';

type Message = Record<string, unknown>;

/** Its own back-off stays below this. A longer wait is one that the provider asked for. */
const LONGEST_WAIT_MS = MINUTE;
/** The two copies of a part come close together. */
const PARTS_REMEMBERED = 10_000;
/** Twice what is kept of a report. */
const STEP_CHARACTERS = 100_000;

const NOT_LOADED = failed({
  kind: 'agent_failed',
  detail: "OpenCode failed before it had loaded Signalbox's plugin, which holds the guard. Its own log says why.",
});

/** The main session's step, or a subagent's. */
interface Step {
  /** A request that was not answered was not billed, unless it was ended from outside. */
  answered: boolean;
  text: string;
  model?: string;
  isCompaction?: boolean;
}

export function opencodeTranslator({ model }: Pick<AttemptTerms, 'model'>): Translator {
  const stream = new Stream(model === null ? '' : withProvider(model));
  return Object.assign((message: Message) => stream.translate(message), {
    end: ({ output }: { output: string }) => stream.end(output),
  });
}

/** OpenCode's own lines, and those of templates/plugins/opencode.ts. The main session's parts come from both. */
class Stream {
  readonly #model: string;
  readonly #steps = new RecentMap<string, Step>(CALLS_REMEMBERED);
  readonly #running = new RecentMap<unknown, Pick<ToolCall, 'id'>[]>(CALLS_REMEMBERED);
  #seen = new Set<unknown>();
  #seenBefore = new Set<unknown>();
  #main = '';
  #hasPlugin = false;
  #hasFailed = false;

  constructor(model: string) {
    this.#model = model;
  }

  translate(message: Message): RunnerEvent[] {
    const session = asText(message.sessionID);
    if (this.#main !== '' || session === '') return this.#translate(message, session);
    this.#main = session;
    return [{ type: 'session', id: session }, ...this.#translate(message, session)];
  }

  end(output: string): RunnerEvent[] {
    if (this.#main === '') return lostSession(output, /Session not found/);
    return this.#steps.size === 0 ? [] : [{ type: 'uncounted', what: 'the step that OpenCode was ended in' }];
  }

  #translate(message: Message, session: string): RunnerEvent[] {
    if (message.part !== undefined) return this.#translatePart(asRecord(message.part), session);
    switch (message.type) {
      case 'loaded':
        this.#hasPlugin = true;
        return [];
      case 'request': {
        const model = message.model === this.#model ? undefined : asText(message.model);
        const lost = this.#drop(session);
        this.#hasFailed = false;
        this.#steps.set(session, { answered: false, text: '', model, isCompaction: message.agent === 'compaction' });
        return [...lost, { type: 'working' }];
      }
      case 'retry': {
        const { message: cause, attempt, next } = asRecord(message.status);
        const resetsAt = asAmount(next) ?? 0;
        if (resetsAt - Date.now() > LONGEST_WAIT_MS) {
          const refused = failed({ kind: 'provider_unavailable', detail: asText(cause) });
          return [...this.#drop(session), refused, { type: 'usage_limit', resetsAt, isAsleep: true }];
        }
        const text = `${asText(cause)}. OpenCode is trying again (${asAmount(attempt) ?? 1}).`;
        return [...this.#drop(session), { type: 'warning', text }];
      }
      case 'error': {
        const lost = this.#drop(session);
        // The first error names the cause. Later ones repeat it, or only say that there was one.
        if (session !== this.#main || this.#hasFailed) return lost;
        this.#hasFailed = true;
        const error = asRecord(message.error);
        return [...lost, error.name === 'UnknownError' && !this.#hasPlugin ? NOT_LOADED : failureOf(error)];
      }
      default:
        return [];
    }
  }

  #drop(session: string): RunnerEvent[] {
    const wasBilled = this.#steps.get(session)?.answered;
    this.#steps.delete(session);
    return wasBilled ? [{ type: 'uncounted', what: 'a step that broke off' }] : [];
  }

  #translatePart(part: Message, session: string): RunnerEvent[] {
    if (this.#seen.has(part.id) || this.#seenBefore.has(part.id)) return [];
    if (part.type === 'tool') return this.#translateTool(part);
    this.#remember(part.id);
    const step = this.#steps.get(session);
    switch (part.type) {
      case 'step-start': {
        const lost = this.#drop(session);
        this.#steps.set(session, { ...step, answered: true, text: '' });
        return [...lost, { type: 'working' }];
      }
      case 'text':
        if (step && step.text.length < STEP_CHARACTERS)
          step.text += step.text === '' ? asText(part.text) : `\n${asText(part.text)}`;
        return [{ type: 'text', text: asText(part.text) }];
      case 'step-finish':
        return this.#finishStep(part, session, step);
      default:
        return [];
    }
  }

  #remember(id: unknown): void {
    if (this.#seen.add(id).size === PARTS_REMEMBERED) [this.#seenBefore, this.#seen] = [this.#seen, new Set()];
  }

  #finishStep(part: Message, session: string, step: Step | undefined): RunnerEvent[] {
    this.#steps.delete(session);
    const tokens = tokensOf(asRecord(part.tokens));
    const costUsd = asAmount(part.cost);
    const usage: RunnerEvent = {
      type: 'usage',
      stage: 'closed',
      tokens,
      model: step?.model,
      costUsd,
      costBasis: 'guessed',
    };
    if (session !== this.#main || step?.isCompaction) return [usage];
    if (part.reason === 'stop') return [usage, concluded(step?.text ?? '')];
    if (part.reason === 'length')
      return [usage, failed({ kind: 'empty_turn', detail: "The agent's last turn was cut short." })];
    if (part.reason === 'content-filter')
      return [usage, failed({ kind: 'model_refused', detail: 'The model refused.' })];
    return [usage];
  }

  #translateTool(part: Message): RunnerEvent[] {
    const state = asRecord(part.state);
    const started = this.#running.get(part.id);
    const opened = started ? [] : callsOf(part);
    const calls = started ?? idsOf(opened);
    const events: RunnerEvent[] = [...opened];
    if (state.status === 'running') {
      this.#running.set(part.id, calls);
      return events;
    }
    this.#running.delete(part.id);
    this.#remember(part.id);
    events.push(...resultsOf(calls, state));
    if (part.tool === 'task' && !this.#hasPlugin) events.push({ type: 'uncounted', what: `a subagent of ${CLI}` });
    return events;
  }
}
