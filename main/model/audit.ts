import type { Instant } from './time.ts';

/** Who did it: `signalbox` itself, or a person and the way they came in, such as `ana via cli`. */
export type Actor = string;

export const SIGNALBOX: Actor = 'signalbox';

export type Channel = 'cli' | 'console' | 'web' | 'tui' | 'comment';

export function actorOf(name: string, channel: Channel): Actor {
  return `${name} via ${channel}`;
}

export type AuditEventName =
  | `run.${'admitted' | 'started' | 'finished' | 'ended' | 'kill' | 'publish_failed' | 'publish_retried'}`
  | `hold.${'placed' | 'approved' | 'denied' | 'refused' | 'lapsed'}`
  | `item.${'added' | 'labelled' | 'closed' | 'queued' | 'unmarked' | 'prioritised' | 'reordered' | 'over_budget'}`
  | `pull.${'opened' | 'changed' | 'ready' | 'closed' | 'approved'}`
  | `merge.${'ordered' | 'refused' | 'queued' | 'done' | 'lapsed'}`
  | `fleet.${'paused' | 'stopped' | 'resumed' | 'harness'}`
  | `project.${'initialised' | 'trusted' | 'override'}`
  | `store.${'backup' | 'restored' | 'gc'}`
  | `write.${'refused' | 'retried' | 'dropped'}`
  | 'check.ended'
  | 'audit.anchored';

/** By convention `item`, `run` and `pull` hold the ids that the event is about. */
export type AuditPayload = Record<string, unknown>;

export interface AuditEntry {
  at: Instant;
  actor: Actor;
  event: AuditEventName;
  /** A digest of the configuration in force. */
  policy: string;
  payload: AuditPayload;
}
