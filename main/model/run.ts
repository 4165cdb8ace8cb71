import type { Errand, ErrandKind } from './errand.ts';
import { NO_TOKENS, type Tokens } from './events.ts';
import type { Grant, SecretFinding, Waiver } from './holds.ts';
import type { Assignment } from './job.ts';
import type { Iteration, LoopGate, Pursuit } from './loop.ts';
import type { Micros } from './money.ts';
import type { PodMishap, PodStanding } from './pod.ts';
import type { Proof } from './proof.ts';
import type { Verdict } from './review.ts';
import type { Tampering } from './sabotage.ts';
import { type Confinement, INSIDE } from './sandbox.ts';
import type { Instant } from './time.ts';
import type { Claim } from './writes.ts';

export const HARNESSES = ['live', 'replay'] as const;
export type Harness = (typeof HARNESSES)[number];

export const OUTCOMES = ['completed', 'no_changes', 'failed', 'rescued', 'killed', 'paused', 'refused'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export type Purpose = 'issue' | 'loop' | ErrandKind;
export type Complexity = 'simple' | 'medium' | 'complex';

/**
 * A run may skip to `ended` from any of these. Only a loop's is ever `verifying`, and it comes back to that from
 * `publishing` to wait for a draft's checks, or if its work has changed since the gate.
 */
export type Phase = 'preparing' | 'running' | 'verifying' | 'publishing' | 'ended';

/** Who pays: `subscription` makes dollars list-price equivalents. */
export type Billing = 'api' | 'subscription' | 'unknown';

export interface Route {
  runner: string;
  model: string | null;
}

export interface Caps {
  budgetMicros: Micros;
  steps: number;
  timeoutMs: number;
}

/** What an operator may choose for one run, over the config. */
export interface Choices {
  runner?: string | undefined;
  model?: string | undefined;
  budgetUsd?: number | undefined;
  maxSteps?: number | undefined;
  timeoutMinutes?: number | undefined;
  pursuit?: Pursuit | undefined;
}

/** Everything that was decided about a run before it was admitted. */
export interface Order {
  harness: Harness;
  route: Route;
  caps: Caps;
  complexity: Complexity;
  choices: Choices;
  /** The run whose kept worktree and session this one goes on with. */
  continues: string | null;
  /** The epic whose node it is. */
  epic?: string | undefined;
  /** What it does for a pull request that is open already. */
  errand?: Errand | undefined;
  /** The mention that it answers. */
  job?: Assignment | undefined;
}

const CANCELLATION_KINDS = ['stopped', 'killed', 'item_closed', 'pull_changed', 'taken_over'] as const;
/** Why someone ended a run from outside. */
export type Cancellation = (typeof CANCELLATION_KINDS)[number];

/** The ways short of finishing in which a keeper, or the driver on its behalf, can find a run to have ended. */
export const KEEPER_FAILURES = [
  'budget',
  'cost_anomaly',
  'step_cap',
  'timeout',
  'silence',
  'setup_failed',
  'check_failed',
  'missing_cli',
  'bad_credentials',
  'provider_rejected',
  'provider_unavailable',
  'usage_limit',
  'model_refused',
  'session_lost',
  'empty_turn',
  'interrupted',
  'paused',
  'agent_failed',
  'crashed',
  'out_of_memory',
  'out_of_processes',
  'keeper_died',
  'dispatch_child_died',
  ...CANCELLATION_KINDS,
] as const;

/** How the work under a keeper ended. */
export type EndingKind = 'finished' | (typeof KEEPER_FAILURES)[number] | PodMishap;

export interface Ending {
  kind: EndingKind;
  detail: string;
}

/** The word that scripts see for why a run did not simply complete. */
export type Reason =
  | Exclude<EndingKind, 'finished'>
  | 'no_tool_call'
  | 'write_denied'
  | 'unusable_worktree'
  | 'claim_failed'
  | 'bad_verdict'
  | 'head_moved'
  | LoopReason;

/** How an iteration that finished falls short. */
export const LOOP_REASONS = ['gate_failed', 'gate_unusable', 'sabotage', 'no_progress', 'gave_up'] as const;
type LoopReason = (typeof LOOP_REASONS)[number];

export const PAUSED: Ending = { kind: 'paused', detail: 'Paused by the operator.' };

/** One launch of the agent. */
export interface Attempt {
  startedAt: Instant;
  endedAt: Instant | null;
  /** False where the launch was no fault of the run's: a usage limit, or a session that could not be resumed. */
  counted: boolean;
  resumed: boolean;
  costMicros: Micros;
  steps: number;
  exitCode: number | null;
  ending: Ending | null;
}

/** What the keeper has measured so far. */
export interface Progress {
  costMicros: Micros;
  /** The agent ran and its cost is not known: `costMicros` is then only the part that is. */
  unmetered: boolean;
  /** The agent outlived its keeper, and may have spent more than `costMicros`. */
  undercounted: boolean;
  tokens: Tokens;
  steps: number;
  /** Time spent working. Waits between attempts, and the machine's sleep, are left out. */
  elapsedMs: number;
  attempts: Attempt[];
  session: string | null;
  action: string;
  toolCalls: number;
  toolCallsWorked: number;
  /** The first few tool calls that were denied. */
  denied: string[];
  /** How many calls the guard has denied. Runs from before there was a guard have none. */
  guardDenials?: number;
  report: string;
  /** As JSON, where the result has one apart from its report. */
  verdict?: string | undefined;
  /** Why, where the runner has said that no real agent did the work. */
  stubbed?: string;
  /** Those that the agent has announced, the latest last. */
  phases?: string[] | undefined;
  /** The provider's usage limit holds until then. */
  parkedUntil: Instant | null;
  /** The size of `events.jsonl`. */
  logBytes: number;
  pod?: PodStanding | undefined;
}

export const NO_PROGRESS: Progress = {
  costMicros: 0,
  unmetered: false,
  undercounted: false,
  tokens: NO_TOKENS,
  steps: 0,
  elapsedMs: 0,
  attempts: [],
  session: null,
  action: 'Preparing the worktree',
  toolCalls: 0,
  toolCallsWorked: 0,
  denied: [],
  report: '',
  parkedUntil: null,
  logBytes: 0,
};

export interface Workspace {
  path: string;
  /** The name that the work is published under. */
  branch: string;
  /** The branch in the worktree. It differs from `branch` where the operator has that one checked out. */
  localBranch: string;
  base: string;
  baseSha: string;
  /** Where `baseSha` is an agent's work: the latest commit of the base in it. */
  forkSha?: string;
  /** The tree as setup left it. What setup wrote is not the agent's change. */
  baselineTree: string | null;
  /** The remote branch's commit that a push may replace. */
  leaseSha: string | null;
  /** A commit with all of the run's work, once it is published or the worktree is gone. */
  resultSha: string | null;
  /** Whether the worktree is on disk and this run's own. A run that continues it takes it over. */
  kept: boolean;
  /** Refs that hold work which was never published. */
  savedRefs: string[];
  /** For a loop that has stopped: the commit that was checked out when `resultSha` was saved. */
  savedHead?: string | null;
  /** It is being made again from those, and holds no work of its own. */
  isRestoring?: boolean;
  /** For one that was made again: setup is `owed`, or was `begun` by this run. */
  setup?: 'owed' | 'begun';
  /** The agent's work is in the sandbox's clone, and has yet to be brought out into the worktree. */
  isInClone?: boolean;
  /** The sandbox's clone, where it holds work that could not be brought out. */
  keptClone?: string;
}

/** Finished work that could not be committed, pushed or opened as a pull request yet. */
export interface PublishFailure {
  output: string;
  failures: number;
  retryAt: Instant;
}

export interface Run extends Order {
  id: string;
  /** Which tracker `item` is an id on. */
  tracker: string;
  item: string;
  title: string;
  purpose: Purpose;
  billing: Billing;
  /** Where its plan, prompt and logs are. */
  folder: string;
  phase: Phase;
  cancellation: Cancellation | null;
  ending: Ending | null;
  outcome: Outcome | null;
  reason: Reason | null;
  /** The reason as a sentence, with any output that explains it; and what its pull request does not hold. */
  detail: string | null;
  progress: Progress;
  workspace: Workspace;
  /** From its start on, where its programs run in containers. */
  sandbox?: Confinement;
  /** What undoes its claim, where that is more than labels. */
  claim?: Claim;
  publishFailure: PublishFailure | null;
  /** The approval that it started on, where it needed one. */
  grant?: Grant;
  /** Its item is an outsider's, and would have been held but for the sandbox. */
  waiver?: Waiver;
  /** What keeps its work from being published, and the fingerprints of the findings that a person has let through. */
  secrets?: { found: SecretFinding[]; cleared: string[] };
  loop?: Iteration;
  gate?: LoopGate;
  tampering?: Tampering[];
  /** A bug fix's, once it is published. */
  proof?: Proof;
  /** A reviewer's, once it has been found valid. */
  verdict?: Verdict;
  /** The SHA-256 of a reviewer's template. */
  templateDigest?: string;
  pull: string | null;
  createdAt: Instant;
  endedAt: Instant | null;
  /** When the worktree is due to be saved and removed. */
  pruneAt: Instant | null;
}

/** The folder that its agent took itself to be in. */
export function agentFolder({ sandbox, workspace }: Pick<Run, 'sandbox' | 'workspace'>): string {
  return sandbox ? INSIDE.workspace : workspace.path;
}

/** Whether anything was run for it. */
export function hasStarted({ phase, progress }: Run): boolean {
  return phase === 'running' || progress.logBytes > 0;
}

/** Null where the cost is unknown. */
export function costOf({ costMicros, unmetered }: Progress): Micros | null {
  return unmetered ? null : costMicros;
}

/** Whether the run may have cost more than `costMicros`. */
export function isCostIncomplete({ unmetered, undercounted }: Progress): boolean {
  return unmetered || undercounted;
}

export function attemptCount({ attempts }: Progress): number {
  return attempts.filter((attempt) => attempt.counted).length;
}

export function purposeOf({ choices, errand }: Pick<Order, 'choices' | 'errand'>): Purpose {
  return errand?.kind ?? (choices.pursuit ? 'loop' : 'issue');
}

/** What tells cassettes of one purpose apart. */
export function workflowOf({ choices: { pursuit }, errand }: Pick<Order, 'choices' | 'errand'>): string | null {
  if (errand) return errand.kind === 'review' && errand.round > 1 ? 'later' : null;
  return pursuit && pursuit.kind !== 'start' ? pursuit.kind : null;
}

/** A loop holds one through its gate, unless that is a draft's checks. */
export function usesSlot({ phase, gate }: Run): boolean {
  return phase === 'preparing' || phase === 'running' || (phase === 'verifying' && gate?.mode !== 'ci_green');
}

/** Whether Stop all ends it. Finished work that only waits to be published waits the stop out. */
export function isUnderWay({ phase, gate }: Run): boolean {
  return phase === 'publishing' ? gate?.state === 'pending' : phase !== 'ended';
}

/** Finished, and waiting for a person to look at a possible secret. */
export function isWithheld({ phase, secrets }: Run): boolean {
  return phase === 'publishing' && secrets !== undefined && secrets.found.length > 0;
}

/** Only where setup got through: a run that continues does not set up again. */
export function canContinue({ phase, outcome, workspace, progress, continues, errand }: Run): boolean {
  const wasSetUp = progress.attempts.length > 0 || continues !== null;
  return phase === 'ended' && workspace.kept && wasSetUp && outcome !== 'completed' && !errand;
}

/** Whether a run that goes on in this one's worktree has to set it up first. */
export function owesSetup({ workspace: { setup }, progress }: Run): boolean {
  return setup === 'owed' || (setup === 'begun' && progress.attempts.length === 0);
}

/** A pid alone may have been given to another process since. With its start time it names just one. */
export interface ProcessId {
  pid: number;
  startedAt: string;
}

export const CANCELLATIONS: Record<Cancellation, string> = {
  stopped: 'Ended by Stop all.',
  killed: 'Killed by the operator.',
  item_closed: 'The item was closed while it ran.',
  pull_changed: 'The pull request was pushed to, merged, closed or made a draft while it ran.',
  taken_over: 'Its claim on the item was taken over or removed. Its work is kept here, and was not published.',
};

export function isCancellation(kind: EndingKind): kind is Cancellation {
  return kind in CANCELLATIONS;
}
