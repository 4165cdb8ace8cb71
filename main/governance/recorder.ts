import { hash } from 'node:crypto';
import { userInfo } from 'node:os';
import type { ConfigSource } from '../config/layers.ts';
import { type Actor, actorOf, type AuditEventName, type AuditPayload, type Channel } from '../model/audit.ts';
import { isRecord } from '../model/json.ts';
import type { KnownSecrets } from '../model/secrets.ts';
import { clip } from '../model/text.ts';
import type { Clock } from '../model/time.ts';
import type { Store } from '../store/store.ts';

/** The log is never pruned, so one text in it is kept short. */
const TEXT_KEPT = 10_000;

/** Appends to the audit log. Call it in the transaction that makes the change. */
export type Recorder = (actor: Actor, event: AuditEventName, payload?: AuditPayload) => void;

export function recorderFor(store: Store, configSource: ConfigSource, clock: Clock, secrets: KnownSecrets): Recorder {
  // Each text by itself, since a secret may not read the same once it is escaped as JSON.
  const clean = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? clip(secrets.redact(value), TEXT_KEPT).toWellFormed() : value;
  return (actor, event, payload = {}) => {
    const policy = hash('sha256', JSON.stringify(configSource.peek().config, withSortedKeys));
    const cleaned = JSON.parse(JSON.stringify(payload, clean)) as AuditPayload;
    store.audit.append({ at: clock(), actor, event, policy, payload: cleaned });
  };
}

/** The account that this process runs as. */
export function operatorVia(channel: Channel): Actor {
  return actorOf(accountName(), channel);
}

function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container often runs as a user that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

function withSortedKeys(_: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
