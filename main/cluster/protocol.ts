// What the console and `pod/feed.ts` say to each other, as frames.
import type { Cargo, Log } from '../model/pod.ts';
import type { Cancellation, Progress } from '../model/run.ts';
import { SECOND } from '../model/time.ts';

/** Each side says something this often, so that the other can tell a quiet agent from a dead connection. */
export const BEAT_MS = 5 * SECOND;

/** How many bytes of each log the console has. */
export type Offsets = Record<Log, number>;

export type Instruction =
  { kind: 'beat' | 'start' | 'pause' } | { kind: 'cancel'; why: Cancellation } | { kind: 'landed' };

/** The body of a `state` or an `end` is the keeper's state. Cargo with an empty body is the end of that file. */
export type News =
  | { kind: 'beat' }
  | { kind: 'state' }
  | { kind: 'log'; log: Log; offset: number }
  | { kind: 'cargo'; cargo: Cargo }
  | { kind: 'end'; seal: Seal };

/** The courier's answers to the keeper, unless it names a failure. The second is for work that commits cannot hold. */
export const PACKED = 'packed';
export const PARTLY_PACKED = 'partly packed';

/** Written when the keeper has ended and its work is packed. */
export interface Seal {
  failure: string | null;
  /** The agent's container ended before the keeper had done with it. */
  lostContainer: boolean;
}

export type LastWords = Pick<Progress, 'costMicros' | 'steps' | 'tokens' | 'unmetered' | 'undercounted'>;
