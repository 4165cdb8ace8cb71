import type { Tokens, ToolCall } from '../../model/events.ts';
import { asAmount, asRecord, asText } from '../../model/json.ts';
import { changesInPatch, resultsFor } from '../edits.ts';
import { credentialsRefused, failed, failedOn, interrupted } from '../results.ts';
import type { Result, RunnerEvent } from '../runner.ts';

type Message = Record<string, unknown>;

export const CLI = 'OpenCode';

/** A patch is a call for each file that it changes. */
export function callsOf(part: Message): ToolCall[] {
  const id = asText(part.callID);
  const input = asRecord(asRecord(part.state).input);
  const changes = part.tool === 'apply_patch' ? changesInPatch(asText(input.patchText)) : [];
  if (changes.length > 0)
    return changes.map((change, index) => ({ type: 'tool_call', id: `${id}.${index}`, ...change }));
  return [{ type: 'tool_call', id, name: asText(part.tool), input: 'filePath' in input ? renamed(input) : input }];
}

function renamed({ filePath, oldString, newString, ...rest }: Message): Message {
  const edit = oldString === undefined ? {} : { old_string: oldString, new_string: newString ?? '' };
  return { file_path: filePath, ...edit, ...rest };
}

export function resultsOf(calls: Pick<ToolCall, 'id'>[], state: Message): RunnerEvent[] {
  const error = asText(state.error);
  const isError = state.status === 'error' || (asRecord(state.metadata).exit ?? 0) !== 0;
  const denied = error !== '' && /rejected permission|specified a rule|^Denied, since/.test(error);
  return resultsFor(calls, { output: error || asText(state.output), isError, denied });
}

/** OpenCode takes reasoning out of the output, and providers bill it as output. */
export function tokensOf(tokens: Message): Tokens {
  const cache = asRecord(tokens.cache);
  return {
    input: asAmount(tokens.input) ?? 0,
    output: (asAmount(tokens.output) ?? 0) + (asAmount(tokens.reasoning) ?? 0),
    cacheRead: asAmount(cache.read) ?? 0,
    cacheWrite: asAmount(cache.write) ?? 0,
  };
}

export function failureOf({ name, data }: Message): Result {
  const { message, statusCode, isRetryable } = asRecord(data);
  const said = asText(message) || asText(name);
  if (name === 'MessageAbortedError' || said.startsWith('Signalbox paused')) return interrupted(CLI);
  if (name === 'ProviderAuthError') return credentialsRefused(CLI, said);
  // It has the models only of providers that it has credentials for, and then suggests the very model that it lacks.
  const [, provider] = /^Model not found: ([^/]+)\/(.+)\. Did you mean: (.+, )?\2[,?]/.exec(said.slice(0, 2000)) ?? [];
  if (provider !== undefined) return credentialsRefused(CLI, `none for ${provider}`);
  if (name === 'ContextOverflowError') return failed({ kind: 'provider_rejected', detail: said });
  if (name === 'ContentFilterError') return failed({ kind: 'model_refused', detail: `The model refused. ${said}` });
  if (statusCode === undefined && isRetryable === true) return failed({ kind: 'provider_unavailable', detail: said });
  return failedOn(CLI, said, asAmount(statusCode));
}
