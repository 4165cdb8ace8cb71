import { claimedElsewhere } from './claim.ts';
import type { NodeAction, NodeState, NodeStatus } from './epic.ts';
import { ERRAND_WORDS } from './errand.ts';
import { describeHold } from './holds.ts';
import { listSome } from './gate.ts';
import { formatId, isForeign } from './ids.ts';
import type { KnownPull } from './item.ts';
import { hasLabel, type LabelNames } from './labels.ts';
import type { Decisions } from './merging.ts';
import { actionOf, FAILURE_WORDS, type ItemFacts } from './queue.ts';
import { describeState, isBeingSeenTo } from './review-rules.ts';
import type { Care } from './review.ts';
import type { Run } from './run.ts';
import { firstLine } from './text.ts';

/** All that decides where one node stands. */
export interface NodeFacts extends ItemFacts {
  /** The pull request that it has open, or else the one that its latest run opened. */
  pull: KnownPull | null;
  decisions: Decisions | null;
}

/** How a held node is let go on: its hold approved, run again, published again, reviewed again, or its merge allowed. */
export type Release = 'approve' | 'rerun' | 'continue' | 'publish' | 'merge' | 'base' | 'review';

export interface Finding extends Pick<NodeState, 'status' | 'reason' | 'brief' | 'isStuck' | 'awaits'> {
  release?: Release | undefined;
  canApprove?: boolean;
  /** Whether only the merge itself is left. */
  isMergeable?: boolean;
  /** Whether a reviewer or a fix is next for its pull request, and has not started. */
  awaitsErrand?: boolean;
}

/** Publishing is tried again by itself, and one failure is often a blip. */
const PUBLISH_TRIES = 3;

const moving = (status: NodeStatus, brief: string, reason: string | null): Finding => ({
  status,
  brief,
  reason,
  isStuck: false,
  awaits: null,
});
const stuck = (...terms: Parameters<typeof moving>): Finding => ({ ...moving(...terms), isStuck: true });
const waiting = (awaits: string, ...terms: Parameters<typeof moving>): Finding => ({ ...moving(...terms), awaits });
export const held = (brief: string, reason: string, release?: Release): Finding => ({
  ...stuck('held', brief, reason),
  release,
});

export function findingOn(facts: NodeFacts, members: ReadonlySet<string>, names: LabelNames): Finding {
  const { item, latestRun: run, note, openPull, loop } = facts;
  if (item.closedAs === 'completed') return moving('done', 'done', null);
  if (item.state === 'closed') return stuck('cancelled', 'not planned', 'It was closed without being completed.');
  if (isForeign(item.id)) return stuck('blocked', 'elsewhere', 'It is in another repository, and is run from there.');
  if (note.hold) return onHold(facts, describeHold(note.hold));
  if (run && run.phase !== 'ended' && (!run.errand || !facts.care || run.publishFailure)) return onLiveRun(run);
  if (facts.claim) {
    const { message, fix } = claimedElsewhere(facts.claim);
    return waiting('another machine', 'in_progress', `on ${facts.claim.machine}`, `${message} ${fix}`);
  }
  if (facts.writes === 'refused')
    return held('write refused', 'The tracker refused a write to it. See signalbox inbox.');
  if (openPull && facts.care)
    return onDependencies(facts, members) ?? onCare(openPull, facts.care, run) ?? onPull(openPull, facts.decisions);
  if (hasLabel(item.labels, names.needs_approval) && facts.writes === 'landed')
    return onHold(facts, `Labelled ${names.needs_approval}`);
  if (loop) return held('in a loop', `Loop ${loop.id} is open on it. Close it with signalbox loop close ${loop.id}.`);
  if (note.denied) return held('denied', 'Its approval was denied.', 'rerun');
  if (run && run.reason !== 'taken_over' && !isRetried(facts, names)) return onEndedRun(run, facts);

  const blocked = onDependencies(facts, members);
  if (blocked) return blocked;
  if (item.assignee?.isSelf === false) return stuck('blocked', 'assigned', `It is assigned to ${item.assignee.name}.`);
  return (facts.writes === 'landed' && onOthersLabels(item.labels, names)) || moving('ready', 'next', 'It can start.');
}

/** A retry whose label never reached the tracker leaves its note, and the node as it was. */
function isRetried({ item: { labels }, note, writes }: NodeFacts, names: LabelNames): boolean {
  const isStillFailed = [names.agent_failed, names.agent_needs_help].some((name) => hasLabel(labels, name));
  return note.retry !== undefined && (!isStillFailed || hasLabel(labels, names.ready) || writes !== 'landed');
}

/** A node needs no label to start, so only the labels that another machine's run has left keep it from a second. */
function onOthersLabels(labels: string[], names: LabelNames): Finding | null {
  const why = (name: string): string => `It is labelled ${name}, and no run here has it.`;
  if (hasLabel(labels, names.agent_working)) return held('taken elsewhere', why(names.agent_working), 'rerun');
  if (hasLabel(labels, names.ready)) return null;
  if (hasLabel(labels, names.pr_pending_review))
    return {
      ...waiting('another machine', 'held', 'in review elsewhere', why(names.pr_pending_review)),
      release: 'rerun',
    };
  const left = [names.agent_failed, names.agent_needs_help].find((name) => hasLabel(labels, name));
  return left === undefined ? null : held('ran elsewhere', why(left), 'rerun');
}

export function blockersOf({ dependencies }: ItemFacts): string[] {
  return [...dependencies].flatMap(([id, dependency]) => (dependency?.closedAs === 'completed' ? [] : id));
}

export function actionsOf({ status, release, canApprove }: Finding): NodeAction[] {
  if (status === 'failed') return ['retry'];
  return [...(release ? (['unhold'] as const) : []), ...(canApprove ? (['approve'] as const) : [])];
}

function onHold({ item, note }: NodeFacts, why: string): Finding {
  // To publish a possible secret is a decision of its own, taken with the findings in view.
  return note.hold?.estimate === null
    ? held(
        'possible secret',
        `${why}. See signalbox inbox, then approve --issue ${item.id} or deny --issue ${item.id}.`,
      )
    : held('needs approval', `${why}.`, 'approve');
}

function onLiveRun(run: Run): Finding {
  const failure = run.publishFailure;
  if (!failure) return moving('in_progress', actionOf(run), `Run ${run.id} is working on it.`);
  const reason = `Run ${run.id} has finished, and is not published. ${firstLine(failure.output)}`;
  return failure.failures < PUBLISH_TRIES
    ? moving('in_progress', 'not published', reason)
    : held('not published', reason, 'publish');
}

function onCare({ id }: KnownPull, care: Care, latest: Run | null): Finding | null {
  const { review, asked, run, wait } = care;
  const name = `Pull request ${formatId(id)}`;
  if (!isBeingSeenTo(care)) return review.hold && held(describeState(review), `${name}: ${review.text}`, 'review');
  const kind = run?.kind ?? asked?.brief?.kind ?? (review.state === 'remediating' ? 'remediate' : 'review');
  const status = kind === 'review' ? 'adversarial_review' : kind === 'remediate' ? 'remediating' : 'in_progress';
  const { noun } = ERRAND_WORDS[kind];
  if (run)
    return moving(status, latest?.errand ? actionOf(latest) : 'ending', `${name} has its ${noun} in run ${run.id}.`);
  const reason = `${name} awaits its ${noun}. ${wait?.text ?? ''}`.trim();
  return {
    ...(wait && !wait.passes ? stuck(status, 'cannot start', reason) : moving(status, 'waits its turn', reason)),
    awaitsErrand: true,
  };
}

function onPull({ id, headSha }: KnownPull, decisions: Decisions | null): Finding {
  const { order, lapsed, gateNote } = decisions ?? {};
  const name = `Pull request ${formatId(id)}`;
  if (order?.state === 'queued')
    return waiting('the merge queue', 'held', 'in the merge queue', `${name} is in the merge queue.`);
  if (lapsed?.bars === headSha) return held('not merged', `${name} was not merged. ${lapsed.text}`, 'merge');
  if (gateNote?.head !== headSha) return waiting('review', 'in_review', 'in review', `${name} is open.`);
  const { waitsFor, awaits, brief, text, canApprove } = gateNote;
  const reason = `${name}: ${text}`;
  if (waitsFor === 'person') return held(brief, reason);
  return {
    ...waiting(awaits, waitsFor === 'approval' ? 'in_review' : 'held', brief, reason),
    canApprove,
    isMergeable: waitsFor === 'merge',
  };
}

function onEndedRun(run: Run, { item, pull, writes }: NodeFacts): Finding {
  const name = pull ? `Pull request ${formatId(pull.id)}` : 'Its pull request';
  if (pull?.state === 'merged') {
    return writes === 'pending'
      ? waiting('the tracker', 'held', 'closing', `${name} is merged, and the item is being closed.`)
      : held('open again', `${name} is merged, and the item is open. Close it, or release it to run again.`, 'rerun');
  }
  if (run.outcome === 'no_changes') {
    const close = `signalbox issue close ${item.id}`;
    return held('no changes', `Run ${run.id} changed nothing. If that is right, run ${close}.`, 'rerun');
  }
  if (pull?.state === 'open' && (run.outcome === 'rescued' || run.outcome === 'completed')) {
    const why = run.outcome === 'rescued' ? `Run ${run.id} ran out of steps. ` : '';
    return held('draft', `${why}${name} is a draft. If it is whole, run signalbox pr ready ${pull.id}.`, 'continue');
  }
  if (pull?.state === 'closed') return stuck('failed', 'closed unmerged', `${name} was closed without being merged.`);
  const reason = run.reason ?? 'agent_failed';
  return stuck(
    'failed',
    FAILURE_WORDS[reason] ?? reason.replaceAll('_', ' '),
    `Run ${run.id} failed. ${firstLine(run.detail ?? '')}`.trim(),
  );
}

function onDependencies(facts: NodeFacts, members: ReadonlySet<string>): Finding | null {
  const blockers = blockersOf(facts);
  const [first] = blockers;
  if (first === undefined) return null;
  const remarkOn = (id: string): string => {
    const dependency = facts.dependencies.get(id);
    if (dependency?.state === 'closed') return ' (not planned)';
    if (members.has(id)) return '';
    if (isForeign(id)) return ' (in another repository)';
    return dependency ? ' (outside this epic)' : ' (missing or unreadable)';
  };
  const brief = `on ${blockers.length === 1 ? formatId(first) : `${blockers.length} items`}`;
  // Those outside come first, since no node of their own speaks for them.
  const named = [...blockers.filter((id) => !members.has(id)), ...blockers.filter((id) => members.has(id))];
  const reason = `It is blocked on ${listSome(named.map((id) => formatId(id) + remarkOn(id)))}.`;
  return (blockers.every((id) => members.has(id)) ? moving : stuck)('blocked', brief, reason);
}
