import { createHash } from 'node:crypto';
import { userInfo } from 'node:os';
import type { ConfigSource } from '../config/layers.ts';
import { type Actor, actorOf, type AuditEventName, type AuditPayload, type Channel } from '../model/audit.ts';
import type { Clock } from '../model/time.ts';
import type { Store } from '../store/store.ts';

/** Appends to the audit log. Call it in the transaction that makes the change. */
export type Recorder = (actor: Actor, event: AuditEventName, payload?: AuditPayload) => void;

export function recorderFor(store: Store, configSource: ConfigSource, clock: Clock): Recorder {
  return (actor, event, payload = {}) => {
    const policy = createHash('sha256').update(JSON.stringify(configSource.peek().config)).digest('hex');
    store.audit.append({ at: clock(), actor, event, policy, payload });
  };
}

/** The account that this process runs as. */
export function operatorVia(channel: Channel): Actor {
  return actorOf(userInfo().username, channel);
}
