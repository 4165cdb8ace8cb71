// All that comes out of a pod is checked, since its agent may have had a hand in it.
import { z } from 'zod';
import type { KeeperState } from '../keeper/plan.ts';
import { CARGO, LOGS } from '../model/pod.ts';
import { KEEPER_FAILURES, type Progress } from '../model/run.ts';
import { clip } from '../model/text.ts';
import type { LastWords, News } from './protocol.ts';

const amount = z.number().min(0);
const words = z.string().transform((text) => clip(text, 100_000));
const ending = z.object({ kind: z.enum(['finished', ...KEEPER_FAILURES]), detail: words });

const spent = z.object({
  costMicros: amount,
  steps: amount,
  tokens: z.object({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount }),
  unmetered: z.boolean(),
  undercounted: z.boolean(),
});

const attempt = z.object({
  startedAt: amount,
  endedAt: amount.nullable(),
  counted: z.boolean(),
  resumed: z.boolean(),
  costMicros: amount,
  steps: amount,
  exitCode: z.int().nullable(),
  ending: ending.nullable(),
});

const progress = spent.extend({
  elapsedMs: amount,
  attempts: z.array(attempt),
  session: words.nullable(),
  action: words,
  toolCalls: amount,
  toolCallsWorked: amount,
  denied: z.array(words),
  guardDenials: amount.exactOptional(),
  report: words,
  verdict: words.optional(),
  stubbed: words.exactOptional(),
  phases: z.array(words).optional(),
  parkedUntil: amount.nullable(),
  logBytes: amount,
}) satisfies z.ZodType<Progress>;

const state: z.ZodType<KeeperState> = z.object({
  format: z.literal(1),
  progress,
  // A process of the pod's is nothing that this machine may signal.
  child: z.unknown().transform(() => null),
  baselineTree: z
    .string()
    .regex(/^[\da-f]{40,64}$/)
    .nullable(),
  ending: ending.nullable(),
});

export const newsSchema: z.ZodType<News> = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('beat') }),
  z.object({ kind: z.literal('state') }),
  z.object({ kind: z.literal('log'), log: z.enum(LOGS), offset: z.int().min(0) }),
  z.object({ kind: z.literal('cargo'), cargo: z.enum(CARGO) }),
  z.object({ kind: z.literal('end'), seal: z.object({ failure: words.nullable(), lostContainer: z.boolean() }) }),
]);

export function stateIn(text: string): KeeperState | null {
  return parsed(state, text);
}

export function lastWordsIn(text: string): LastWords | null {
  return parsed(spent, text);
}

function parsed<Value>(schema: z.ZodType<Value>, text: string): Value | null {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
