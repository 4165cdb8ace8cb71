// What passes between Signalbox and its courier, besides a pack of git objects.
import type { Start } from '../git/snapshot.ts';
import { INSIDE } from '../model/sandbox.ts';
import type { Instant } from '../model/time.ts';

export const PACK = 'parcel.pack';
export const INCOMING_PACK = `${INSIDE.kit}/${PACK}`;
export const OUTGOING_PACK = `${INSIDE.home}/${PACK}`;

export interface Collection {
  kind: 'collect';
  branch: string;
  /** A commit that both sides have. */
  known: string;
  baselineTree: string | null;
  /** When an agent was first let in. */
  since: Instant;
  /** The files that agents wrote, by their own account. */
  written: string[];
}

export interface Delivery {
  kind: 'deliver';
  branch: string;
  /** Null where the clone is to stay as it is. */
  change: { head: string; tree: string; start: Start } | null;
}

/** The courier's answer to a collection. Every id is a commit's. */
export interface Parcel {
  /** Null where the clone has lost its history. */
  head: string | null;
  /** Its files, less the ignored ones. Null where git could not read them. */
  files: string | null;
  /** The same with the ignored files that agents wrote. */
  withIgnored: string | null;
  /** It holds the tree that setup left. */
  baseline: string | null;
  flaw: string | null;
  nested: string[];
  strays: string[];
}

export function commitsOf({ head, files, withIgnored, baseline, strays }: Parcel): string[] {
  return [head, files, withIgnored, baseline, ...strays].filter((sha) => sha !== null);
}
