import { asRecord, asText } from '../model/json.ts';
import { CANCELLATIONS, type EndingKind } from '../model/run.ts';
import { commandRunner } from './command.ts';
import type { RunnerEvent } from './runner.ts';

const translateCommand = commandRunner.translator();
/** A cassette is a file that people edit, and its failure must not be read as `finished`. */
const FAILURES = [
  ...`budget cost_anomaly step_cap timeout silence setup_failed check_failed missing_cli bad_credentials provider_rejected
    provider_unavailable usage_limit model_refused session_lost empty_turn interrupted paused crashed out_of_memory
    out_of_processes keeper_died dispatch_child_died`.split(/\s+/),
  ...Object.keys(CANCELLATIONS),
] as EndingKind[];

/** What Signalbox's own programs print: the command protocol, with warnings, denials and the kind of a failure. */
export function translateOwn(message: Record<string, unknown>): RunnerEvent[] {
  if (message.type === 'warning') return [{ type: 'warning', text: asText(message.text) }];
  const events = translateCommand(message);
  const [event] = events;
  if (event?.type === 'tool_result' && message.denied === true) event.denied = true;
  if (event?.type === 'usage' && message.step === false) event.stage = 'opened';
  if (event?.type === 'result' && message.failure) {
    const { kind, detail } = asRecord(message.failure);
    event.failure = { kind: FAILURES.find((known) => known === kind) ?? 'agent_failed', detail: asText(detail) };
  }
  return events;
}
