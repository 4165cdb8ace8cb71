import { resolve } from 'node:path';
import { addTokens, NO_TOKENS, type Tokens } from '../../model/events.ts';
import { asAmount, asRecord, asText } from '../../model/json.ts';
import { RecentMap } from '../../model/recent.ts';
import { type Instant, SECOND } from '../../model/time.ts';
import { changesInPatch, type FileChange, FILES_SHOWN } from '../edits.ts';
import type { RunnerEvent } from '../runner.ts';

type Message = Record<string, unknown>;

const ABORTED = /^(Wall time: .*\n)?aborted by user/;

/** What a rollout tells that the stream does not: each response's usage, the text of patches, and usage limits. */
export class Ledger {
  /** The thread's total when usage was last told of, earlier processes included. */
  threadTotal: Tokens | null = null;
  /** The tools of the last response have ended, so the next request is under way. */
  isAsking = false;
  limitResetsAt: Instant | null = null;
  /** The last response said nothing. The stream cannot show that after a call that was denied or did not parse. */
  endedEmpty = false;
  readonly patched = new RecentMap<string, FileChange>(FILES_SHOWN);
  readonly #model: string;
  readonly #cwd: string;
  #wasAborted = false;

  constructor(model: string, cwd: string) {
    this.#model = model;
    this.#cwd = cwd;
  }

  enter(record: Message): RunnerEvent[] {
    const payload = asRecord(record.payload);
    if (record.type === 'token_usage_record') {
      const tokens = tokensOf(asRecord(payload.usage));
      const { thread_token_usage: total } = payload;
      this.threadTotal = total ? tokensOf(asRecord(total)) : addTokens(this.threadTotal ?? NO_TOKENS, tokens);
      this.isAsking = false;
      this.#wasAborted = false;
      const model = payload.model === this.#model ? undefined : asText(payload.model) || undefined;
      return [{ type: 'usage', stage: 'closed', tokens, model }];
    }
    if (payload.type === 'custom_tool_call' && payload.name === 'apply_patch') {
      for (const change of changesInPatch(asText(payload.input))) {
        this.patched.set(resolve(this.#cwd, change.input.file_path), change);
      }
    } else if (payload.type === 'task_started') this.isAsking = true;
    else if (payload.type === 'task_complete') this.endedEmpty = payload.last_agent_message === null;
    else if (payload.output !== undefined) this.#wasAborted ||= ABORTED.test(asText(payload.output));
    else if (payload.type === 'token_count') {
      const { primary, secondary } = asRecord(payload.rate_limits);
      const spent = [primary, secondary].map(asRecord).filter((limit) => (asAmount(limit.used_percent) ?? 0) >= 100);
      this.limitResetsAt = Math.max(0, ...spent.map((limit) => (asAmount(limit.resets_at) ?? 0) * SECOND)) || null;
      this.isAsking = !this.#wasAborted;
    }
    return [];
  }
}

/** Codex counts cached tokens within its input. */
export function tokensOf(usage: Message): Tokens {
  const cacheRead = asAmount(usage.cached_input_tokens) ?? 0;
  const cacheWrite = asAmount(usage.cache_write_input_tokens) ?? 0;
  const input = Math.max(0, (asAmount(usage.input_tokens) ?? 0) - cacheRead - cacheWrite);
  return { input, output: asAmount(usage.output_tokens) ?? 0, cacheRead, cacheWrite };
}
