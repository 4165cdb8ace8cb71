import { asRecord, asText } from '../model/json.ts';
import { KEEPER_FAILURES } from '../model/run.ts';
import { commandRunner } from './command.ts';
import type { RunnerEvent } from './runner.ts';

const translateCommand = commandRunner.translator();

/** What Signalbox's own programs print: the command protocol, with warnings, denials and the kind of a failure. */
export function translateOwn(message: Record<string, unknown>): RunnerEvent[] {
  if (message.type === 'warning') return [{ type: 'warning', text: asText(message.text) }];
  const events = translateCommand(message);
  const [event] = events;
  if (event?.type === 'tool_result' && message.denied === true) event.denied = true;
  if (event?.type === 'usage' && message.step === false) event.stage = 'opened';
  if (event?.type === 'result' && message.failure) {
    const { kind, detail } = asRecord(message.failure);
    // A cassette is a file that people edit, and its failure must not be read as `finished`.
    event.failure = { kind: KEEPER_FAILURES.find((known) => known === kind) ?? 'agent_failed', detail: asText(detail) };
  }
  return events;
}
