import { isStopped } from '../governance/latch.ts';
import { type Actor, SIGNALBOX } from '../model/audit.ts';
import type { Condition, MergeResult } from '../model/gate.ts';
import { type GateFacts, judge, type Judgement, reliesOnOwnCheck } from '../model/gate-rules.ts';
import { formatId } from '../model/ids.ts';
import type { KnownPull } from '../model/item.ts';
import { type MergeOrder, shortSha } from '../model/merging.ts';
import { problemOf, Refusal, TrackerError } from '../model/problem.ts';
import { attestSkip, factsOf, readGate, readSettledGate } from './gate.ts';
import { inMergeTurn } from './merge-lock.ts';
import type { Context } from './project.ts';
import { draftApproval, refuseOtherHead, storeApproval } from './pull-approval.ts';
import { aboutPull, lapseOrder, notePull, refreshPull, requirePull } from './pulls.ts';

export interface MergeTerms {
  head?: string | undefined;
  approve?: boolean | undefined;
  withoutChecks?: boolean | undefined;
}

/** Merges through the gate, or leaves an order where the gate only waits. Throws a `Refusal` otherwise. */
export function requestMerge(context: Context, id: string, actor: Actor, terms: MergeTerms): Promise<MergeResult> {
  requirePull(context, id);
  return inMergeTurn(context, async () => {
    try {
      return await placeOrder(context, id, actor, terms);
    } catch (error) {
      const reason = problemOf(error).message;
      context.record(actor, 'merge.refused', { ...aboutPull(requirePull(context, id)), reason });
      throw error;
    }
  });
}

/** Takes an earlier order through the whole gate again. A failed lookup throws, and leaves it waiting. */
export function advanceOrder(context: Context, id: string): Promise<void> {
  const { store, tracker } = context;
  const standing = (): MergeOrder | null => store.pulls.decisions(tracker.key, id).order;
  return inMergeTurn(context, async () => {
    if (standing() === null) return;
    const facts = factsOf(context, await readGate(context, id));
    const [order, pull, judgement] = [standing(), requirePull(context, id), judge(facts)];
    if (order === null) return;
    attestSkip(context, facts, judgement);
    const end = reasonToLapse(order, facts, judgement);
    if (end !== null) return lapseOrder(context, pull, SIGNALBOX, end, order.state === 'queued');
    if (order.state === 'queued' || isStopped(store)) return;
    try {
      await carryOut(context, pull, order, facts, judgement);
    } catch (error) {
      if (!isFinal(error)) throw error;
      lapseOrder(context, pull, SIGNALBOX, problemOf(error).message);
    }
  });
}

/**
 * An epic's merge: through the whole gate, read afresh, if `isWanted` still says so then. It leaves no order that would
 * outlast a pause. Null where it was not tried, or the forge refused it, which bars that head.
 */
export function mergeIfApproved(context: Context, id: string, isWanted: () => boolean): Promise<MergeResult | null> {
  const { store, tracker, clock, record } = context;
  return inMergeTurn(context, async () => {
    const facts = factsOf(context, await readGate(context, id));
    const [pull, judgement] = [{ ...requirePull(context, id), ...facts.pull }, judge(facts)];
    const { order, lapsed } = store.pulls.decisions(tracker.key, id);
    if (judgement.verdict !== 'merge' || order || lapsed?.bars === pull.headSha || !isWanted()) return null;
    try {
      return await carryOut(context, pull, newOrder(context, SIGNALBOX, facts), facts, judgement);
    } catch (error) {
      if (!isFinal(error)) throw error;
      const reason = problemOf(error).message;
      store.transaction(() => {
        store.pulls.decide(tracker.key, id, { lapsed: { at: clock(), text: reason, bars: pull.headSha } });
        record(SIGNALBOX, 'merge.refused', { ...aboutPull(pull), reason });
      });
      return null;
    }
  });
}

export function cancelOrder(context: Context, id: string, actor: Actor): Promise<void> {
  return inMergeTurn(context, async () => {
    const pull = requirePull(context, id);
    const { order } = context.store.pulls.decisions(context.tracker.key, id);
    if (order === null) throw new Refusal(`No merge of ${formatId(id)} is waiting.`, `See signalbox pr show ${id}.`);
    if (order.state === 'queued')
      throw new Refusal(`${formatId(id)} is in the merge queue.`, 'Take it out on the forge.');
    lapseOrder(context, pull, actor, `${actor} cancelled it.`, true);
  });
}

async function placeOrder(context: Context, id: string, actor: Actor, terms: MergeTerms): Promise<MergeResult> {
  const { store, tracker, record } = context;
  let facts = factsOf(context, await readSettledGate(context, id));
  const pull = { ...requirePull(context, id), ...facts.pull };
  refuseOtherHead(pull, terms.head, 'merged');
  if (pull.state === 'merged') return { result: 'merged', text: `Pull request ${formatId(id)} is already merged.` };

  const approves = terms.approve === true && pull.state === 'open' && judge(facts).approvedBy.length === 0;
  const approval = approves ? await draftApproval(context, pull, actor) : null;
  if (approval) facts = { ...facts, approvals: [...facts.approvals, { ...approval, canWrite: true }] };
  if (terms.withoutChecks) facts = { ...facts, withoutChecks: true };
  const judgement = judge(facts);
  attestSkip(context, facts, judgement);
  const earlier = store.pulls.decisions(tracker.key, id).order;
  const end = earlier && reasonToLapse(earlier, facts, judgement);
  if (end) lapseOrder(context, pull, SIGNALBOX, end);
  if (judgement.verdict === 'refuse') throw refusalOf(id, judgement);

  const { base, withoutChecks } = facts;
  const isRepeat = earlier !== null && !end && earlier.withoutChecks === withoutChecks;
  const order = isRepeat ? earlier : newOrder(context, actor, facts);
  store.transaction(() => {
    if (approval) storeApproval(context, pull, approval);
    if (isRepeat) return;
    store.pulls.decide(tracker.key, id, { order, lapsed: null });
    record(actor, 'merge.ordered', { ...aboutPull(pull), base, withoutChecks });
  });
  try {
    return await carryOut(context, pull, order, facts, judgement);
  } catch (error) {
    // An operator who is told that it failed must not find it merged by the order later.
    lapseOrder(context, pull, SIGNALBOX, problemOf(error).message);
    throw error;
  }
}

function newOrder({ clock }: Context, by: Actor, { pull, base, withoutChecks }: GateFacts): MergeOrder {
  const waiting = { waitsFor: null, needsPerson: false, needsOwnCheck: false };
  return { by, at: clock(), head: pull.headSha, base, withoutChecks, ...waiting, state: 'held' };
}

function reasonToLapse(order: MergeOrder, facts: GateFacts, judgement: Judgement): string | null {
  if (facts.pull.headSha !== order.head) return `${shortSha(facts.pull.headSha)} was pushed after it was ordered.`;
  if (facts.base !== order.base) return `Its base was changed from ${order.base} to ${facts.base}.`;
  if (order.state === 'queued')
    return facts.queue === 'entered' ? null : 'It left the merge queue without being merged.';
  return judgement.verdict === 'refuse'
    ? failing(judgement)
        .map(({ text }) => text)
        .join(' ')
    : null;
}

async function carryOut(
  context: Context,
  pull: KnownPull,
  order: MergeOrder,
  facts: GateFacts,
  judgement: Judgement,
): Promise<MergeResult> {
  const { store, tracker, forge } = context;
  const { id, headSha: head } = pull;
  const hold = (waitsFor: string, needsPerson: boolean): MergeResult => {
    const waiting = { ...order, waitsFor, needsPerson, needsOwnCheck: reliesOnOwnCheck(facts) };
    store.transaction(() => {
      // Another process may have seen a push, and lapsed it.
      if (store.pulls.decisions(tracker.key, id).order !== null)
        store.pulls.decide(tracker.key, id, { order: waiting });
    });
    return heldResult(pull, waiting);
  };
  if (facts.queue === 'entered') return noteQueued(context, pull, order);
  const method = facts.queue === 'required' ? 'queue' : judgement.method;
  if (judgement.verdict !== 'merge' || method === null) {
    const waiting = judgement.conditions.filter(({ state }) => state === 'waiting');
    const isInTheWay = facts.obstacle?.kind === 'passing' && facts.obstacle.fix !== null;
    return hold(waiting.flatMap(({ text, fix }) => [text, fix ?? []].flat()).join(' '), isInTheWay);
  }

  const passed = judgement.checks.filter(({ counts, state }) => counts && state === 'passed').map(({ name }) => name);
  const grounds = {
    base: facts.base,
    method,
    approvedBy: judgement.approvedBy,
    ...(facts.care.review.isCovered && {
      review: facts.care.review.state,
      verdictOf: facts.care.review.verdict?.run?.id,
    }),
    checks: passed,
    withoutChecks: passed.length === 0,
  };
  // A refusal says nothing of an earlier request, whose reply was lost. That one may be the cause.
  const unanswered = store.pulls.decisions(tracker.key, id).sent;
  store.pulls.decide(tracker.key, id, { sent: { by: order.by, at: context.clock(), head, grounds } });
  const merged: MergeResult = {
    result: 'merged',
    text: `Merged pull request ${formatId(id)} (${shortSha(head)}) into ${facts.base}.`,
  };
  try {
    const answer = await forge.merge(id, { head, base: facts.base, method });
    if (answer.result === 'queued') return noteQueued(context, pull, order);
    if (answer.result === 'merged') {
      notePull(context, pull, { ...pull, state: 'merged' });
      return merged;
    }
    store.pulls.decide(tracker.key, id, { sent: null });
    return hold([answer.problem.message, answer.problem.fix ?? []].flat().join(' '), forge.remote === null);
  } catch (error) {
    if (isFinal(error)) store.pulls.decide(tracker.key, id, { sent: unanswered });
    // The answer may have been lost on its way back. If this look fails too, the first failure is the one to tell.
    await Promise.allSettled([refreshPull(context, id)]);
    const now = requirePull(context, id);
    if (now.state === 'merged' && now.headSha === head) return merged;
    throw error;
  }
}

export function heldResult({ id, headSha }: KnownPull, { waitsFor, needsPerson }: MergeOrder): MergeResult {
  return {
    result: 'held',
    ...(needsPerson && { needsPerson }),
    text: `Pull request ${formatId(id)} is not merged yet. ${waitsFor} The merge of ${shortSha(headSha)} is held until then.`,
  };
}

function noteQueued({ store, tracker, record }: Context, pull: KnownPull, order: MergeOrder): MergeResult {
  store.transaction(() => {
    // An epic's own order is stored only now, so that the queue is watched.
    const standing = store.pulls.decisions(tracker.key, pull.id).order ?? (order.by === SIGNALBOX ? order : null);
    if (standing?.state !== 'held') return;
    store.pulls.decide(tracker.key, pull.id, { order: { ...order, state: 'queued', waitsFor: null } });
    record(order.by, 'merge.queued', aboutPull(pull));
  });
  return { result: 'queued', text: `Pull request ${formatId(pull.id)} is in the merge queue, and is not merged yet.` };
}

function refusalOf(id: string, judgement: Judgement): Refusal {
  const conditions = failing(judgement);
  const [only] = conditions;
  const heading = `Pull request ${formatId(id)} was not merged.`;
  if (only && conditions.length === 1) return new Refusal(`${heading} ${only.text}`, only.fix);
  const lines = (part: 'text' | 'fix'): string[] =>
    conditions.flatMap((condition) => (condition[part] === null ? [] : `- ${condition.label}: ${condition[part]}`));
  return new Refusal([heading, ...lines('text')].join('\n'), ['To merge it:', ...lines('fix')].join('\n'));
}

function failing({ conditions }: Judgement): Condition[] {
  return conditions.filter(({ state }) => state === 'unmet' || state === 'needs_you');
}

function isFinal(error: unknown): boolean {
  return error instanceof TrackerError && error.fault === 'rejected';
}
