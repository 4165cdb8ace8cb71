import type { Actor } from './audit.ts';
import type { Errands } from './errand.ts';
import type { Pull } from './item.ts';
import type { Problem } from './problem.ts';
import type { ReviewRecord } from './review.ts';
import type { Instant } from './time.ts';

/** In the order of preference. */
export const MERGE_METHODS = ['squash', 'merge', 'rebase'] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

export interface Account {
  login: string;
  bot: boolean;
}

/** A reviewer's latest verdict. A later comment does not replace one. */
export interface Review extends Account {
  /** The forge's id for it, which is larger for one that was begun later. */
  serial: number;
  /** When it was given, on a forge that tells its time. */
  at?: Instant | undefined;
  verdict: 'approved' | 'changes_requested' | 'dismissed';
  /** The commit that it was given on, where the forge still knows. */
  head: string | null;
  canWrite: boolean;
}

export type CheckState = 'passed' | 'pending' | 'failed' | 'skipped';

export interface ReportedCheck {
  name: string;
  state: CheckState;
  url: string | null;
  /** What it says of its result. Not its log. */
  report?: string;
  /** The forge's job that ran it, where the check itself says. */
  job?: number;
  required: boolean;
}

/**
 * What keeps the forge itself from merging. A `passing` one goes away with no new head. `rules` are the base's own,
 * which the forge does not spell out.
 */
export interface Obstacle extends Problem {
  kind: 'lasting' | 'passing' | 'rules';
  /** It is a merge conflict with the base. */
  isConflict?: true;
}

/** What a forge says about merging a pull request. Of one that is not open, only `pull` and `base` mean anything. */
export interface Inspection {
  pull: Pull;
  base: string;
  /** Null where the forge has no accounts. */
  author: string | null;
  reviews: Review[];
  /** Those on the head. A required one that has not reported is pending. */
  checks: ReportedCheck[];
  /** For a head that has none: the names of the checks on nearby commits, which show that the repository has some. */
  usualChecks: string[];
  obstacle: Obstacle | null;
  methods: MergeMethod[];
  queue: 'none' | 'required' | 'entered';
}

export function bareInspection(pull: Pull, base: string): Inspection {
  const methods = [...MERGE_METHODS];
  return { pull, base, author: null, reviews: [], checks: [], usualChecks: [], obstacle: null, methods, queue: 'none' };
}

/** An approval given in Signalbox. */
export interface Approval {
  by: Actor;
  /** The forge's account, or the machine's where the forge has none. */
  login: string;
  head: string;
  at: Instant;
  /** The run whose verdict was the latest then. */
  after?: string | undefined;
}

/** An operator's request to merge one head into one base. */
export interface MergeOrder {
  by: Actor;
  at: Instant;
  head: string;
  base: string;
  withoutChecks: boolean;
  state: 'held' | 'queued';
  /** What it last waited for. */
  waitsFor: string | null;
  /** Whether that is something which a person has to clear away. */
  needsPerson: boolean;
  /** Whether `commands.ci` is its check. */
  needsOwnCheck: boolean;
}

/** What a node's pull request waits for. Only `person` does not pass with an approval or with time. */
export interface GateNote {
  head: string;
  /** Stands for all that was known of the pull request then. */
  stamp: string;
  waitsFor: 'approval' | 'checks' | 'merge' | 'person';
  /** The same, to follow "waiting for". */
  awaits: string;
  brief: string;
  text: string;
  /** Whether it lacks an approval, and one given in Signalbox would count. */
  canApprove: boolean;
}

/** What people have decided about a pull request in Signalbox. */
export interface Decisions {
  /** The latest of each person. */
  approvals: Approval[];
  order: MergeOrder | null;
  /** Why the last order came to nothing. An epic does not merge the head that it `bars`, until that is released. */
  lapsed: { at: Instant; text: string; bars?: string | undefined } | null;
  /** What the gate last told the epic that it belongs to. */
  gateNote?: GateNote | undefined;
  /** A head on which an operator has asked for `commands.ci`. */
  checkWanted: string | null;
  /** Written before the forge is asked, so that a merge whose answer is lost is still known for whose it is. */
  sent: { by: Actor; at: Instant; head: string; grounds: Record<string, unknown> } | null;
  review?: ReviewRecord;
  errands?: Errands;
}

export function shortSha(sha: string): string {
  return sha.slice(0, 7);
}
