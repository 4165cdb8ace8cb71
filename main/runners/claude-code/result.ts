import { asAmount, asRecord, asText } from '../../model/json.ts';
import type { Ending } from '../../model/run.ts';
import type { Result, RunnerEvent, Total } from '../runner.ts';

type Message = Record<string, unknown>;

export function translateResult(message: Message): RunnerEvent[] {
  const failure = failureOf(message);
  const summary = asText(message.result);
  const result: Result = failure
    ? { type: 'result', ok: false, summary: '', failure }
    : { type: 'result', ok: true, summary };
  const total = totalOf(message);
  return total.models.length === 0 ? [result] : [total, result];
}

export function credentialsRefused(cause: string): Ending {
  return {
    kind: 'bad_credentials',
    detail: `The provider refused Claude Code's credentials (${cause}). Check ANTHROPIC_API_KEY, or log in with claude.`,
  };
}

/** `total_cost_usd` also covers earlier processes of a resumed session, and would count them twice. */
function totalOf(message: Message): Total {
  const models = Object.entries(asRecord(message.model_usage_since_last_result)).map(([model, value]) => {
    const usage = asRecord(value);
    const tokens = {
      input: asAmount(usage.inputTokens) ?? 0,
      output: asAmount(usage.outputTokens) ?? 0,
      cacheRead: asAmount(usage.cacheReadInputTokens) ?? 0,
      cacheWrite: asAmount(usage.cacheCreationInputTokens) ?? 0,
    };
    // For a model that it does not know, the CLI makes a price up.
    return { model, tokens, costUsd: usage.costBasis === 'unknown' ? undefined : asAmount(usage.costUSD) };
  });
  return { type: 'total', models };
}

/** `subtype` is "success" even after an API error or a hook's stop, so it is no guide alone. */
function failureOf(message: Message): Ending | null {
  const errors = Array.isArray(message.errors) ? message.errors.map(asText).join('\n') : '';
  const said = asText(message.result).trim() || errors;
  const reason = asText(message.terminal_reason);
  if (message.subtype === 'error_max_budget_usd') return { kind: 'budget', detail: said };
  if (message.subtype === 'error_max_turns') return { kind: 'step_cap', detail: said };
  if (message.stop_reason === 'refusal') return { kind: 'model_refused', detail: `The model refused. ${said}` };
  if (errors.startsWith('No conversation found')) return { kind: 'session_lost', detail: said };
  if (reason === 'api_error') return apiFailure(asAmount(message.api_error_status), said);
  if (/^(aborted|hook_stopped|stop_hook|tool_deferred)/.test(reason)) {
    return { kind: 'interrupted', detail: `Claude Code was interrupted before it had finished (${reason}).` };
  }
  if (message.is_error === true || message.subtype !== 'success') {
    return { kind: 'agent_failed', detail: `Claude Code failed: ${said || reason || asText(message.subtype)}` };
  }
  return said === '' ? { kind: 'empty_turn', detail: "The agent's last turn was empty." } : null;
}

function apiFailure(status: number | undefined, said: string): Ending {
  if (status === 401 || status === 403 || /not logged in|\/login|invalid api key|credit balance/i.test(said)) {
    return credentialsRefused(said);
  }
  const transient = status === undefined || status === 429 || status >= 500;
  return { kind: transient ? 'provider_unavailable' : 'provider_rejected', detail: said };
}
