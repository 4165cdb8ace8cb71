import type { KeeperEvent, ToolCall } from './events.ts';
import type { Cause } from './holds.ts';
import type { Check, Comment, Item, KnownPull } from './item.ts';
import type { LoopGate, LoopStatus } from './loop.ts';
import type { Micros } from './money.ts';
import type { Problem } from './problem.ts';
import type { Billing, Caps, Harness, Route, Run } from './run.ts';
import type { Instant } from './time.ts';

export const LANES = ['backlog', 'queued', 'held', 'working', 'review', 'needs_help', 'done'] as const;
export type Lane = (typeof LANES)[number];

export type NoteKind =
  | 'unmarked'
  | 'blocked'
  | 'waiting'
  | 'next'
  | 'held'
  | 'working'
  | 'parked'
  /** Another machine has it. */
  | 'claimed'
  | 'review'
  /** An agent reviews it or mends it, or is about to. Nobody is asked to approve yet. */
  | 'reviewing'
  | 'remediating'
  /** That agent cannot start, and that does not pass by itself. */
  | 'review_waits'
  | 'review_held'
  | 'checking'
  | 'check_failed'
  | 'unpublished'
  | 'failed'
  | 'rescued'
  | 'asking'
  | 'loop_paused'
  | 'loop_stopped'
  | 'unchanged'
  | 'done'
  | 'dropped';

/** A card's last line: what is happening to it, or why it waits. */
export interface Note {
  kind: NoteKind;
  text: string;
}

export interface PullView extends KnownPull {
  check: Check | null;
}

export interface Card {
  id: string;
  title: string;
  lane: Lane;
  /** An index into `Overview.priorities`; 0 is the most urgent. */
  priority: number | null;
  labels: string[];
  epic: string | null;
  /** When it came to its lane, as near as is known. */
  since: Instant;
  note: Note;
  /** The route that it would take while it waits, and afterwards the one that ran. Null where there is none. */
  route: Route | null;
  /** The item's latest run. */
  run: {
    id: string;
    live: boolean;
    harness: Harness;
    costMicros: Micros | null;
    caps: Caps;
    canContinue: boolean;
    /** Its cost against its cap. For a loop's run, both are those of the loop's allowance. */
    meter: { usedMicros: Micros | null; capMicros: Micros };
  } | null;
  /** Its open loop, or with a null id the one that it is queued to start. */
  loop: { id: string | null; status: LoopStatus | null; isPausing: boolean } | null;
  /** Its open pull request. */
  pull: { id: string; draft: boolean; url: string | null } | null;
  /** Another machine's. A take-over names it by `seen`. */
  claim: { seen: string; machine: string; since: Instant } | null;
  /** In the Held lane: what an approval would agree to. */
  hold: { seen: string; estimateMicros: Micros | null; kinds: Cause['kind'][] } | null;
}

/** What takes a copy of the board from one version to the next. */
export interface BoardChanges {
  version: string;
  /** The ids of all open items in queue order, or null where that is as it was. */
  order: string[] | null;
  /** The cards that are new or have changed, as JSON: the transport would take longer to walk them than all the rest. */
  cards: string;
}

export interface ItemView extends Item {
  comments: Comment[];
}

export interface DriverInfo {
  pid: number;
  command: string;
  startsQueue: boolean;
}

/** A tracker write that was refused for good. It holds its item until a person retries or drops it. */
export interface RefusedWrite {
  id: string;
  item: string;
  what: string;
  error: string;
}

/** Who pays for the routes taken together. */
export type Payer = Billing | 'mixed' | 'free';

export interface Overview {
  project: { name: string; root: string; tracker: string };
  dispatch: 'running' | 'paused' | 'stopped';
  /** Set where Signalbox paused by itself. */
  fault: Problem | null;
  /** Processes of this project's runs that are still alive. Null unless stopped. */
  survivors: number | null;
  harness: Harness;
  /** A flag or variable of the driver sets the harness, so the switch has no effect. */
  harnessPinned: boolean;
  billing: Payer;
  trusted: boolean;
  /** While untrusted: the settings that trusting would put into effect, as `key = value`. */
  trustCovers: string[];
  slots: { used: number; max: number };
  /** Spend of the current harness since midnight UTC. Runs of unknown cost are counted, not summed. */
  today: { spentMicros: Micros; limitMicros: Micros; unmeteredRuns: number };
  needsYou: number;
  sync: { at: Instant | null; stale: boolean };
  /** The process that drives, where it is not this one. */
  otherDriver: DriverInfo | null;
  /** A broken config, a tracker that is down, whatever else keeps work from starting. */
  problems: Problem[];
  refusedWrites: RefusedWrite[];
  priorities: string[];
}

/** What would start if dispatch ran now. */
export interface Preview {
  items: { id: string; title: string; route: Route; caps: Caps }[];
  /** The most that they could cost today: the sum of their caps, or what the daily limit has left. */
  maxMicros: Micros;
  billing: Payer;
  problem: Problem | null;
}

/** What a loop on an item would start or resume with. */
export interface LoopTerms {
  /** The gate, or why there is none. */
  gate: Pick<LoopGate, 'mode' | 'command'> | Problem;
  caps: Caps;
  /** Null where it cannot work, which starting or resuming then explains. */
  route: Route | null;
  runners: string[];
}

export interface RunView extends Run {
  pullRequest: PullView | null;
  /** A shell command that opens the run's session in a terminal. */
  takeOver: string | null;
}

/** `offset` is the row's place in the log: its key, and a cursor. */
export type TranscriptRow = { offset: number; at: Instant } & (
  | { type: 'text'; text: string }
  | { type: 'result'; ok: boolean; summary: string }
  | KeeperEvent
  | (ToolCall & { result: { output: string; isError: boolean; durationMs: number } | null })
);

/** Rows from the bytes `start` to `end` of a file that now holds `size`. */
export interface Page<Row> {
  rows: Row[];
  start: number;
  end: number;
  size: number;
}

/** The page that starts at `after`, the one that ends at `before`, or with neither the last. */
export interface Cursor {
  after?: number | undefined;
  before?: number | undefined;
}

export interface RawLine {
  offset: number;
  text: string;
}

export interface Changes {
  files: { path: string; added: number; removed: number; binary: boolean }[];
  /** A unified diff. Where `truncated`, it stops after the last whole file that fits. */
  patch: string;
  truncated: boolean;
}
