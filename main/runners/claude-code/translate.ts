import { NO_TOKENS, type Tokens } from '../../model/events.ts';
import { asAmount, asRecord, asRecords, asText } from '../../model/json.ts';
import type { RunnerEvent, Translator, TurnUsage } from '../runner.ts';
import { credentialsRefused, translateResult } from './result.ts';

type Message = Record<string, unknown>;

/** The CLI retries a 401 for three minutes. A login that only needed refreshing is mended by the second try. */
const TRIES_WITH_BAD_CREDENTIALS = 3;
/** The CLI gives the text of a stream that broke off a message of its own, under the turn's id with this prefix. */
const CUT_PREFIX = 'msg_cut_';

export function claudeTranslator(): Translator {
  let streaming: TurnUsage | null = null;

  const translateStreamEvent = (event: Message): RunnerEvent[] => {
    if (event.type === 'message_start') return [(streaming = usageOf(asRecord(event.message), 'opened'))];
    if (event.type !== 'message_delta' || streaming === null) return [];
    const closed = closeTurn(streaming, asRecord(event.usage));
    streaming = null;
    return [closed];
  };

  return (message) => {
    switch (message.type) {
      case 'stream_event':
        return translateStreamEvent(asRecord(message.event));
      case 'assistant':
        return translateAssistant(asRecord(message.message));
      case 'user':
        return translateToolResults(message);
      case 'system':
        return translateSystem(message);
      case 'rate_limit_event':
        return translateRateLimit(asRecord(message.rate_limit_info));
      case 'result':
        return translateResult(message);
      default:
        return [];
    }
  };
}

function translateAssistant(message: Message): RunnerEvent[] {
  // An API error dressed as a turn. The result repeats it.
  if (message.model === '<synthetic>') return [];
  const blocks = asRecords(message.content).flatMap((block): RunnerEvent[] => {
    if (block.type === 'text') return [{ type: 'text', text: asText(block.text) }];
    if (block.type !== 'tool_use') return [];
    return [{ type: 'tool_call', id: asText(block.id), name: asText(block.name), input: asRecord(block.input) }];
  });
  return asText(message.id).startsWith(CUT_PREFIX) ? blocks : [usageOf(message, 'answered'), ...blocks];
}

/** Input counts are right from the start. The output count is a placeholder until `message_delta`. */
function usageOf(message: Message, stage: TurnUsage['stage']): TurnUsage {
  const usage = asRecord(message.usage);
  return {
    type: 'usage',
    stage,
    turn: asText(message.id),
    model: asText(message.model),
    tokens: tokensOf(usage),
    hourlyCacheWrite: asAmount(asRecord(usage.cache_creation).ephemeral_1h_input_tokens) ?? 0,
  };
}

function closeTurn(turn: TurnUsage, usage: Message): TurnUsage {
  return { ...turn, stage: 'closed', tokens: tokensOf(usage, turn.tokens) };
}

/** A gateway may give zero at the end for what it told of at the start. */
function tokensOf(usage: Message, earlier = NO_TOKENS): Tokens {
  return {
    input: asAmount(usage.input_tokens) || earlier.input,
    output: asAmount(usage.output_tokens) || earlier.output,
    cacheRead: asAmount(usage.cache_read_input_tokens) || earlier.cacheRead,
    cacheWrite: asAmount(usage.cache_creation_input_tokens) || earlier.cacheWrite,
  };
}

function translateToolResults(message: Message): RunnerEvent[] {
  const denied = new Set(
    asRecords(message.tool_result_meta)
      .filter((meta) => asRecord(meta.permission_decision).decision === 'reject')
      .map((meta) => meta.id),
  );
  return asRecords(asRecord(message.message).content)
    .filter((block) => block.type === 'tool_result')
    .map(({ tool_use_id: id, content, is_error }) => ({
      type: 'tool_result',
      id: asText(id),
      output: asText(content) || asRecords(content).map(describePart).join('\n'),
      isError: is_error === true,
      denied: denied.has(id),
    }));
}

function describePart(part: Message): string {
  return part.type === 'text' ? asText(part.text) : `[${asText(part.type)}]`;
}

function translateSystem(message: Message): RunnerEvent[] {
  switch (message.subtype) {
    case 'init':
      return [{ type: 'session', id: asText(message.session_id) }];
    case 'background_tasks_changed': {
      const kinds = asRecords(message.tasks).map((task) => asText(task.task_type));
      const agents = kinds.filter((kind) => !/bash|monitor/.test(kind)).length;
      return [{ type: 'background_tasks', open: kinds.length, agents }];
    }
    case 'api_retry': {
      const [status, attempt = 1] = [asAmount(message.error_status), asAmount(message.attempt)];
      if (status === 401 && attempt >= TRIES_WITH_BAD_CREDENTIALS) {
        return [{ type: 'hopeless', ending: credentialsRefused('HTTP 401') }];
      }
      const cause = status === undefined ? 'The connection to the provider failed' : `The provider answered ${status}`;
      return [{ type: 'warning', text: `${cause}. Claude Code is trying again (${attempt}).` }];
    }
    default:
      return [];
  }
}

function translateRateLimit({ status, resetsAt, isUsingOverage }: Message): RunnerEvent[] {
  const seconds = asAmount(resetsAt);
  const binds = status === 'rejected' && isUsingOverage !== true && seconds !== undefined;
  return [{ type: 'usage_limit', resetsAt: binds ? seconds * 1000 : null }];
}
