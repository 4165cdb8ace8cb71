import type { Actor } from './audit.ts';
import type { ErrandKind, Errands, FollowUp } from './errand.ts';
import type { Micros } from './money.ts';
import type { Harness, Outcome, Route } from './run.ts';
import type { Confinement } from './sandbox.ts';
import type { Instant } from './time.ts';

export interface ReviewFinding {
  severity: string;
  /** `file:line` */
  location: string;
  summary: string;
  evidence: string;
}

/** What a reviewer concluded, in the form in which it gives it. */
export interface Verdict {
  verdict: 'READY' | 'NEEDS_CHANGES';
  head_sha: string;
  evidence: { command: string; result: string }[];
  findings: ReviewFinding[];
}

/** Stands for the head in a cassette, which is played on other commits. */
export const REPLAYED_HEAD = '{signalbox-head}';

export type HoldCause =
  | 'crashed'
  | 'unparseable'
  | 'killed'
  | 'no_money'
  | 'pushed'
  | 'max_rounds'
  | 'unchanged'
  | 'remediation_failed'
  | 'disagreement';

export interface ReviewHold {
  cause: HoldCause;
  head: string;
  text: string;
}

/** One entry in a pull request's record of review. `SKIPPED` is a merge that was not made for the review's sake. */
export interface Attestation {
  at: Instant;
  result: Verdict['verdict'] | 'CRASHED' | 'HELD' | 'DEGRADED' | 'SKIPPED' | 'PRE_POLICY' | 'MERGED_UNREVIEWED';
  head: string;
  policy: { blocking: boolean; scope: string; maxRounds: number };
  cause?: string | undefined;
  reason?: string | undefined;
  /** The run that it is about. */
  run?: {
    id: string;
    route: Route;
    harness: Harness;
    /** Null where it is unknown. */
    costMicros: Micros | null;
    /** Null where it was unconfined. */
    sandbox: Confinement | null;
    templateDigest: string | null;
  };
  /** For a verdict: the branch that the head was compared with. */
  base?: string;
  /** For a READY that a second reviewer has yet to confirm. */
  isSampled?: boolean;
  /** For a second reviewer's verdict. */
  isSecond?: boolean;
  /** For a READY: the forge's reviews up to this serial came before it. */
  reviewsBefore?: number;
  /** So did those before this time on the forge's own clock, which a lagging list may have left out. */
  reviewsReadAt?: Instant | undefined;
}

export interface ReviewRecord {
  /** It came into review with `review.adversarial` on, or a round has been asked for. */
  isBound: boolean;
  /** A person has asked for a round, whatever the last one said. */
  isWanted: boolean;
  hold: ReviewHold | null;
  /** Oldest first. */
  attestations: Attestation[];
  /** Since a person last asked for a round. */
  remediations: number;
  /** In a row. */
  crashes: number;
  /** The last commit status that was queued, as JSON. */
  posted: string | null;
}

export const NO_REVIEW: ReviewRecord = {
  isBound: false,
  isWanted: false,
  hold: null,
  attestations: [],
  remediations: 0,
  crashes: 0,
  posted: null,
};

/** `needs_changes` and `degraded` are where a review that only informs comes to rest. */
export type ReviewState =
  'off' | 'pre_policy' | 'reviewing' | 'remediating' | 'ready' | 'needs_changes' | 'degraded' | 'held';

/** Where a pull request's head stands with review. */
export interface ReviewStanding {
  state: ReviewState;
  isCovered: boolean;
  /** Whether the merge gate waits for it. */
  isBlocking: boolean;
  hold: ReviewHold | null;
  /** The latest verdict, on whichever head. */
  verdict: Attestation | null;
  text: string;
}

/** What is being done about a pull request that is open and no draft. */
export interface Care extends Pick<Errands, 'asked' | 'run' | 'wait'> {
  review: ReviewStanding;
}

export interface ReviewView extends Pick<Errands, 'run' | 'wait'>, Omit<ReviewStanding, 'verdict'> {
  pull: string;
  item: string;
  head: string;
  /** The run that opened it. */
  origin: string | null;
  asked: { kind: ErrandKind; by: Actor } | null;
  /** Oldest first, each with its verdict if it is one. */
  attestations: (Attestation & { verdict: Verdict | null })[];
  followUps: (FollowUp & { outcome: Outcome | null; detail: string | null; result: string | null })[];
  pool: { spentMicros: Micros; limitMicros: Micros };
}

/** `file` is null where the location names none, and `line` where it has no number. A range gives its first line. */
export function placeOf({ location }: ReviewFinding): { file: string | null; line: number | null } {
  const [, file = '', line] = /^(?:\.\/)?(.*?)(?::L?(\d{1,9})(?:[-:–,]\s*L?\d+)*)?$/s.exec(location.trim()) ?? [];
  return { file: file || null, line: line === undefined ? null : Number(line) };
}
