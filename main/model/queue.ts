import { claimedBy, type ClaimRef } from './claim.ts';
import { ERRAND_WORDS } from './errand.ts';
import { describeHold, type Grant, type Hold } from './holds.ts';
import { compareIds, formatId } from './ids.ts';
import type { Check, KnownItem, KnownPull } from './item.ts';
import type { Assignment } from './job.ts';
import { hasLabel, type LabelNames, priorityOf } from './labels.ts';
import { isResumable, type Loop } from './loop.ts';
import { describeState, isBeingSeenTo } from './review-rules.ts';
import type { Care } from './review.ts';
import type { Choices, Run } from './run.ts';
import { firstLine } from './text.ts';
import type { Lane, Note, NoteKind } from './views.ts';

export interface QueueNote {
  /** Its place among the items of one priority, set by dragging. It lapses if the priority changes; -1 is none. */
  place?: { level: number; index: number };
  /** What was chosen for the next run, and the run whose worktree it goes on in. */
  retry?: { continues?: string | null; choices: Choices };
  /** A mention has asked for it, which stands in for the ready label. */
  job?: Assignment;
  /** It stands whatever becomes of the label. */
  hold?: Hold;
  grant?: Grant;
  /** The item has been told that it waits for a budget. */
  toldOfBudget?: true;
  /** For an epic's node, which needs no label to start: its approval was denied. */
  denied?: true;
  /** For an epic's node: it may start from a base that lacks a dependency's merge. */
  waivesBase?: true;
}

/** All that decides where one item stands. */
export interface ItemFacts {
  item: KnownItem;
  /** The epic that it is left to: by its label, or as a member of one that has been started. */
  epic: string | null;
  latestRun: Run | null;
  /** Another machine's, as it was last seen. */
  claim: ClaimRef | null;
  /** Its open loop. */
  loop: Loop | null;
  openPull: KnownPull | null;
  /** Null unless that is open, and no draft. */
  care: Care | null;
  check: Check | null;
  writes: 'landed' | 'pending' | 'refused';
  /** Each dependency, or null for one that could not be read. */
  dependencies: Map<string, KnownItem | null>;
  note: QueueNote;
}

export interface Standing {
  lane: Lane;
  status: Note;
  /** Whether the queue may start it, as far as the item itself goes. */
  eligible: boolean;
}

export function standingOf(facts: ItemFacts, names: LabelNames): Standing {
  const { item, latestRun: run, loop, openPull, note } = facts;
  const has = (name: string): boolean => hasLabel(item.labels, name);
  const at = (lane: Lane, kind: NoteKind, text: string): Standing => ({
    lane,
    status: { kind, text },
    eligible: false,
  });

  if (note.hold && item.state === 'open') return at('held', 'held', describeHold(note.hold));
  if (run?.publishFailure && run.phase !== 'ended') return at('needs_help', 'unpublished', 'Finished, not published');
  if (run && run.phase !== 'ended' && !(run.errand && facts.care && item.state === 'open'))
    return { lane: 'working', status: liveNote(run, loop), eligible: false };
  if (item.state === 'closed') {
    return item.closedAs === 'completed' ? at('done', 'done', 'Completed') : at('done', 'dropped', 'Not planned');
  }
  if (facts.claim) return at('working', 'claimed', claimedBy(facts.claim));
  if (loop?.status === 'pursuing') return at('working', 'waiting', loop.wait?.text ?? 'Between iterations');
  if (openPull && facts.care) {
    const status = reviewNote(openPull, facts.care, facts);
    return { lane: status.kind === 'review_held' ? 'needs_help' : 'review', status, eligible: false };
  }
  if (has(names.needs_approval)) return at('held', 'held', `Labelled ${names.needs_approval}`);
  const isGuided = has(names.ready) && note.retry?.choices.pursuit?.kind === 'resume';
  if (loop && isResumable(loop) && !isGuided) return { lane: 'needs_help', status: loopNote(loop), eligible: false };
  if (has(names.agent_working)) return at('working', 'waiting', `Labelled ${names.agent_working} elsewhere`);

  const obstacle = obstacleOf(facts);
  // A label is no retry of an epic's node.
  const awaitsRetry = facts.epic !== null && run !== null && !note.retry;
  if ((has(names.ready) || note.job) && !awaitsRetry) {
    return { lane: 'queued', status: obstacle ?? { kind: 'next', text: 'Next up' }, eligible: obstacle === null };
  }
  if (has(names.agent_failed) || has(names.agent_needs_help) || has(names.ready)) {
    return { lane: 'needs_help', status: helpNote(run), eligible: false };
  }
  if (has(names.pr_pending_review)) return at('review', 'review', 'Waiting for review');
  if (obstacle && facts.epic !== null) return at('backlog', obstacle.kind, obstacle.text);
  return obstacle?.kind === 'blocked'
    ? at('backlog', 'blocked', obstacle.text)
    : at('backlog', 'unmarked', 'Not marked ready');
}

/** What keeps an open item from starting, whether it is marked ready or asked for by name. */
export function obstacleOf({ item, epic, dependencies, writes }: ItemFacts): Note | null {
  if (epic !== null) return { kind: 'waiting', text: `Left to its epic, ${epic}` };
  if (item.assignee?.isSelf === false) return { kind: 'blocked', text: `Assigned to ${item.assignee.name}` };
  const unmet = [...dependencies].flatMap(([id, dependency]) => {
    if (dependency === null) return `${formatId(id)} (unreadable)`;
    if (dependency.closedAs === 'completed') return [];
    return dependency.state === 'open' ? formatId(id) : `${formatId(id)} (not planned)`;
  });
  if (unmet.length > 0) return { kind: 'blocked', text: `Blocked on ${unmet.join(', ')}` };
  if (writes === 'refused') return { kind: 'blocked', text: 'The tracker refused a write' };
  return writes === 'pending' ? { kind: 'waiting', text: 'Waiting for tracker writes to land' } : null;
}

/** What an item's place in the queue is decided by. */
export interface Rank {
  level: number;
  index: number;
  createdAt: number;
  id: string;
}

export function rankOf({ item, note: { place } }: Pick<ItemFacts, 'item' | 'note'>, names: LabelNames): Rank {
  const LAST = Number.MAX_SAFE_INTEGER;
  const priority = priorityOf(item.labels, names);
  const index = place?.level === (priority ?? -1) ? place.index : LAST;
  return { level: priority ?? LAST, index, createdAt: item.createdAt, id: item.id };
}

/** By priority; within one, those placed by hand and then the rest, oldest first. */
export function compareRanks(a: Rank, b: Rank): number {
  return a.level - b.level || a.index - b.index || a.createdAt - b.createdAt || compareIds(a.id, b.id);
}

export function inQueueOrder<Facts extends Pick<ItemFacts, 'item' | 'note'>>(all: Facts[], names: LabelNames): Facts[] {
  return all
    .map((facts) => ({ facts, rank: rankOf(facts, names) }))
    .sort((a, b) => compareRanks(a.rank, b.rank))
    .map(({ facts }) => facts);
}

interface Queued {
  id: string;
  priority: number | null;
}

/** The priority that a dragged item takes from its new neighbours, and the new order of all that have it. */
export function reorder(
  queue: Queued[],
  moved: Queued,
  before: string | null,
): { priority: number | null; ids: string[] } {
  const others = queue.filter(({ id }) => id !== moved.id);
  const found = others.findIndex(({ id }) => id === before);
  const index = found === -1 ? others.length : found;
  const level = (entry: Queued | undefined, otherwise: number): number =>
    entry ? (entry.priority ?? Infinity) : otherwise;
  const fitted = Math.min(Math.max(level(moved, 0), level(others[index - 1], 0)), level(others[index], Infinity));
  const priority = fitted === Infinity ? null : fitted;
  const ids = others
    .toSpliced(index, 0, { id: moved.id, priority })
    .filter((entry) => entry.priority === priority)
    .map(({ id }) => id);
  return { priority, ids };
}

function liveNote(run: Run, loop: Loop | null): Note {
  if (run.cancellation) return { kind: 'working', text: 'Ending' };
  const text = `${loop?.isPauseAsked ? 'Pausing · ' : ''}${actionOf(run)}`;
  if (run.phase === 'verifying') return { kind: 'checking', text };
  return { kind: run.progress.parkedUntil === null ? 'working' : 'parked', text };
}

/** What a live run is doing. */
export function actionOf({ phase, gate, progress }: Run): string {
  if (phase === 'publishing') return gate?.state === 'pending' ? 'Pushing a draft' : 'Finished, to be published';
  if (phase !== 'verifying') return progress.action;
  if (!gate) return 'Checking its changes';
  return gate.draft ? `Waiting for checks on PR ${formatId(gate.draft.pull)}` : 'Running the gate';
}

function loopNote({ status, stop }: Loop): Note {
  if (status === 'paused' || !stop) return { kind: 'loop_paused', text: 'Loop paused' };
  const words = stop.reason === 'closed' ? undefined : FAILURE_WORDS[stop.reason];
  return { kind: 'loop_stopped', text: `Loop · ${words ?? firstLine(stop.detail)}` };
}

function reviewNote(pull: KnownPull, care: Care, { check, latestRun, epic }: ItemFacts): Note {
  const { review, asked, run, wait } = care;
  const number = `PR ${formatId(pull.id)}`;
  if (isBeingSeenTo(care)) {
    const kind = run?.kind ?? asked?.brief?.kind ?? (review.state === 'remediating' ? 'remediate' : 'review');
    const { noun, doing } = ERRAND_WORDS[kind];
    if (wait && !wait.passes) return { kind: 'review_waits', text: `${number} · ${noun} waits. ${wait.text}` };
    const action = latestRun?.errand
      ? actionOf(latestRun)
      : (wait?.text ?? (epic === null ? 'Next up' : `Left to its epic, ${epic}`));
    return { kind: kind === 'review' ? 'reviewing' : 'remediating', text: `${doing} ${number} · ${action}` };
  }
  if (review.hold) return { kind: 'review_held', text: `${number} · ${describeState(review)}` };
  const name = review.state === 'off' ? number : `${number} · ${describeState(review)}`;
  if (check?.state === 'running') return { kind: 'checking', text: `${name} · check running` };
  if (check?.state === 'failed') return { kind: 'check_failed', text: `${name} · check failed` };
  return {
    kind: 'review',
    text: `${name} · ${check ? 'check passed' : review.state === 'off' ? 'awaits review' : 'awaits approval'}`,
  };
}

export const FAILURE_WORDS: Partial<Record<NonNullable<Run['reason']>, string>> = {
  budget: 'cost cap reached',
  cost_anomaly: 'unusually costly',
  step_cap: 'out of steps',
  timeout: 'out of time',
  silence: 'went silent',
  setup_failed: 'in setup',
  sabotage: 'tests or gate changed',
  no_progress: 'no progress',
  gave_up: 'the agent gave up',
  stopped: 'stopped',
  killed: 'killed',
};

function helpNote(run: Run | null): Note {
  if (run?.outcome === 'failed' && run.reason && !run.loop) {
    return { kind: 'failed', text: `Failed · ${FAILURE_WORDS[run.reason] ?? firstLine(run.detail ?? run.reason)}` };
  }
  if (run?.outcome === 'rescued') return { kind: 'rescued', text: 'Rescued draft · out of steps' };
  if (run?.outcome === 'no_changes') return { kind: 'unchanged', text: 'No changes · close it?' };
  return { kind: 'asking', text: run?.outcome === 'completed' ? 'Pull request closed' : 'Needs a person' };
}
