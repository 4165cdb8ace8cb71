// A stream may hold anything. What the keeper counts, logs and saves of it stays within these bounds.
import type { Tokens } from '../model/events.ts';
import { isTooDeep } from '../model/json.ts';
import { clip } from '../model/text.ts';
import { type Clock, DAY } from '../model/time.ts';
import type { Result, RunnerEvent } from '../runners/runner.ts';

/** The log keeps this much of one text. The raw stream keeps all of it. */
export const TEXT_KEPT = 50_000;
const REASON_KEPT = 500;
const NAME_KEPT = 1000;
/** With these, a call's line stays within the megabyte that a transcript reads, however much of it is escaped. */
const INPUT = { fields: 64, key: 100, characters: 110_000, leastOfEach: 500 };
/** Far beyond any cap, and small enough that sums stay whole numbers. A sum that is NaN would pass no cap. */
const MOST_TOKENS = 1e10;
const MOST_USD = 1e6;
const MOST_STEPS = 1e6;
const LONGEST_PARK_MS = 31 * DAY;

/** Null for an event that is of no use. */
export function bounded(event: RunnerEvent, clock: Clock): RunnerEvent | null {
  switch (event.type) {
    case 'session':
      // It will be a program's argument.
      return event.id === '' || event.id.length > NAME_KEPT || event.id.includes('\0') ? null : event;
    case 'tool_call':
      return { ...event, id: clip(event.id, NAME_KEPT), name: clip(event.name, NAME_KEPT), input: fitted(event.input) };
    case 'tool_result':
      return event.id.length > NAME_KEPT ? { ...event, id: clip(event.id, NAME_KEPT) } : event;
    case 'usage': {
      const usage = { ...event, ...spent(event), turn: event.turn && clip(event.turn, NAME_KEPT) };
      return { ...usage, hourlyCacheWrite: whole(event.hourlyCacheWrite ?? 0, usage.tokens.cacheWrite) };
    }
    case 'total': {
      const models = event.models.map((one) => ({ ...one, ...spent(one), steps: whole(one.steps ?? 0, MOST_STEPS) }));
      return { ...event, models };
    }
    case 'result':
      return shortened(event);
    case 'warning':
      return { ...event, text: clip(event.text, TEXT_KEPT) };
    case 'usage_limit':
      return { ...event, resetsAt: event.resetsAt && whole(event.resetsAt, clock() + LONGEST_PARK_MS) };
    default:
      return event;
  }
}

function whole(amount: number, most: number): number {
  return Math.min(Math.round(amount), most);
}

function spent({ tokens, costUsd }: { tokens: Tokens; costUsd?: number }): { tokens: Tokens; costUsd?: number } {
  return {
    tokens: {
      input: whole(tokens.input, MOST_TOKENS),
      output: whole(tokens.output, MOST_TOKENS),
      cacheRead: whole(tokens.cacheRead, MOST_TOKENS),
      cacheWrite: whole(tokens.cacheWrite, MOST_TOKENS),
    },
    costUsd: costUsd && Math.min(costUsd, MOST_USD),
  };
}

function shortened({ summary, verdict, stubbed, failure, ...rest }: Result): Result {
  return {
    ...rest,
    summary: clip(summary, TEXT_KEPT),
    verdict: verdict && clip(verdict, TEXT_KEPT),
    stubbed: stubbed && clip(stubbed, REASON_KEPT),
    failure: failure && { ...failure, detail: clip(failure.detail, TEXT_KEPT) },
  };
}

function fitted(input: Record<string, unknown>): Record<string, unknown> {
  const keys = Object.keys(input);
  let left = INPUT.characters;
  const entries = keys.slice(0, INPUT.fields).map((key): [string, unknown] => {
    const value = isTooDeep(input[key]) ? '[nested too deeply to show]' : input[key];
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    const room = Math.max(Math.min(TEXT_KEPT, left), INPUT.leastOfEach);
    left -= Math.min(text.length, room);
    return [clip(key, INPUT.key), text.length > room ? clip(text, room) : value];
  });
  if (keys.length > INPUT.fields) entries.push(['…', `[${keys.length - INPUT.fields} more fields left out]`]);
  return Object.fromEntries(entries);
}
