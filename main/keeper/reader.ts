import { addTokens, type Tokens } from '../model/events.ts';
import { isRecord } from '../model/json.ts';
import { type Micros, toUsd } from '../model/money.ts';
import { withPhases } from '../model/phases.ts';
import type { PriceBook } from '../model/prices.ts';
import type { Attempt } from '../model/run.ts';
import { clip } from '../model/text.ts';
import type { Instant } from '../model/time.ts';
import { describeAction, shortSubject, writesFile } from '../model/tools.ts';
import type { Result, RunnerEvent, Translator, TurnUsage } from '../runners/runner.ts';
import { bounded, TEXT_KEPT } from './bounds.ts';
import { Meter } from './meter.ts';
import type { Keeping, Standing, Supervised } from './supervise.ts';

const CALLS_REMEMBERED = 256;
const DENIALS_KEPT = 10;
const REFUSED_WRITE = /denied|not permitted|not allowed|read-only|blocked/i;

/** Reads one attempt's stream into the log and the run's progress, and checks the caps on every event that costs. */
export class StreamReader {
  readonly meter: Meter;
  result: Result | null = null;
  sawSession = false;
  usageLimitUntil: Instant | null = null;
  readonly #keeping: Pick<Keeping, 'journal' | 'watchdog' | 'clock'>;
  readonly #translate: Translator;
  readonly #attempt: Attempt;
  readonly #before: { cost: Micros; steps: number; tokens: Tokens };
  readonly #openCalls = new Map<string, { name: string; subject: string }>();
  #background = { open: 0, agents: 0 };
  #streamingTurn: string | undefined;
  #isAsleep = false;

  constructor(
    keeping: Pick<Keeping, 'journal' | 'watchdog' | 'clock'>,
    translate: Translator,
    prices: PriceBook,
    attempt: Attempt,
  ) {
    const { costMicros, steps, tokens } = keeping.journal.progress;
    this.meter = new Meter(prices);
    this.#keeping = keeping;
    this.#translate = translate;
    this.#attempt = attempt;
    this.#before = { cost: costMicros, steps, tokens };
  }

  standing(): Standing {
    if (this.#isAsleep) return 'asleep';
    if (this.result === null || this.#background.agents > 0) return 'working';
    return this.#background.open > 0 ? 'may_wake' : 'concluded';
  }

  /** False for a line that is no JSON object. */
  consume(line: string): boolean {
    const message = parseObject(line);
    if (message === null) return false;
    for (const event of this.#translate(message)) this.#apply(event);
    return true;
  }

  poll(): void {
    for (const event of this.#translate.poll?.() ?? []) this.#apply(event);
  }

  /** Call it once the process is gone. */
  end(last: Supervised): void {
    this.poll();
    for (const event of this.#translate.end?.(last) ?? []) this.#apply(event);
  }

  #apply(given: RunnerEvent): void {
    const { journal, watchdog, clock } = this.#keeping;
    const { progress } = journal;
    const event = bounded(given, clock);
    if (event === null) return;
    switch (event.type) {
      case 'session':
        this.sawSession = true;
        progress.session = event.id;
        return journal.log(event);
      case 'text':
        progress.phases = withPhases(progress.phases, event.text);
        return event.text.trim() === '' ? undefined : journal.log({ ...event, text: clip(event.text, TEXT_KEPT) });
      case 'tool_call':
        return this.#applyToolCall(event);
      case 'tool_result':
        return this.#applyToolResult(event);
      case 'usage':
        return this.#applyUsage(event);
      case 'total':
        this.meter.settle(event);
        return this.#updateTotals();
      case 'result':
        this.result = event;
        if (event.stubbed !== undefined) progress.stubbed = event.stubbed;
        if (event.ok) Object.assign(progress, { report: event.summary, verdict: event.verdict });
        return journal.log({ type: 'result', ok: event.ok, summary: event.failure?.detail ?? event.summary });
      case 'warning':
        return journal.notice(event.text, 'warning');
      case 'working':
        this.result = null;
        return;
      case 'uncounted':
        progress.undercounted = true;
        return journal.notice(`The cost leaves out ${event.what}.`, 'warning');
      case 'background_tasks':
        this.#background = event;
        return;
      case 'usage_limit':
        this.usageLimitUntil = event.resetsAt;
        this.#isAsleep = event.isAsleep === true;
        return;
      case 'hopeless':
        return watchdog.halt(event.ending);
    }
  }

  #applyToolCall(call: Extract<RunnerEvent, { type: 'tool_call' }>): void {
    const { journal } = this.#keeping;
    this.result = null;
    journal.progress.toolCalls += 1;
    journal.progress.action = describeAction(call);
    if (this.#openCalls.size >= CALLS_REMEMBERED) this.#openCalls.clear();
    this.#openCalls.set(call.id, { name: call.name, subject: shortSubject(call) });
    journal.log(call);
  }

  #applyToolResult({ id, output, isError, denied }: Extract<RunnerEvent, { type: 'tool_result' }>): void {
    const { journal } = this.#keeping;
    const { name, subject } = this.#openCalls.get(id) ?? { name: 'A tool', subject: '' };
    this.#openCalls.delete(id);
    if (!isError && journal.progress.toolCallsWorked < journal.progress.toolCalls)
      journal.progress.toolCallsWorked += 1;
    // Any denied call counts, since a shell command may have been a write.
    const wasDenied = denied || (writesFile(name) && isError && REFUSED_WRITE.test(output));
    if (wasDenied && journal.progress.denied.length < DENIALS_KEPT)
      journal.progress.denied.push(`${name} ${subject}`.trim());
    journal.log({
      type: 'tool_result',
      id,
      output: clip(output, TEXT_KEPT),
      isError,
      ...(wasDenied && { denied: true }),
    });
  }

  #applyUsage(usage: TurnUsage): void {
    const { journal, watchdog } = this.#keeping;
    // A turn that opens after a result takes the result back: a background task has woken the agent.
    if (usage.stage === 'opened') {
      this.result = null;
      this.#streamingTurn = usage.turn;
      watchdog.checkCaps();
    }
    const cost = this.meter.record(usage);
    if (usage.stage === 'closed') {
      journal.log({ type: 'usage', ...usage.tokens, ...(cost === null ? {} : { costUsd: toUsd(cost) }) });
    }
    this.#updateTotals();
    // A turn that is streaming is paid for already. Cutting it off would only lose the count of its output.
    if (usage.stage === 'closed' || usage.turn !== this.#streamingTurn) watchdog.checkCaps();
  }

  #updateTotals(): void {
    const { progress } = this.#keeping.journal;
    const { cost, steps, tokens, unpriced } = this.meter;
    Object.assign(this.#attempt, { costMicros: cost, steps });
    progress.costMicros = this.#before.cost + cost;
    progress.steps = this.#before.steps + steps;
    progress.tokens = addTokens(this.#before.tokens, tokens);
    // Until its first usage a run may count as unmetered. From then on only usage without a price makes it so.
    progress.unmetered = unpriced || (progress.unmetered && this.#before.steps > 0);
  }
}

export function parseObject(line: string): Record<string, unknown> | null {
  const start = line.search(/\S/);
  if (line[start] !== '{') return null;
  try {
    const value: unknown = JSON.parse(start === 0 ? line : line.slice(start));
    return isRecord(value) ? value : null;
  } catch {
    return null;
  }
}
