import { type Actor, type AuditEventName, type AuditPayload, SIGNALBOX } from '../model/audit.ts';
import { formatId } from '../model/ids.ts';
import type { KnownPull, Pull } from '../model/item.ts';
import { shortSha } from '../model/merging.ts';
import { Refusal } from '../model/problem.ts';
import { MINUTE } from '../model/time.ts';
import type { Write } from '../model/writes.ts';
import type { Context } from './project.ts';
import { attestMerge, enterReview, leaveReview } from './review-record.ts';

/** How long a forge may go on with a merge whose request has failed. */
const LATE_MERGE_MS = MINUTE;

/** Notices merges, closes, reopenings and drafts marked ready, wherever they were made. Those in `more` are read too. */
export async function syncPulls(context: Context, more: KnownPull[] = []): Promise<void> {
  const { store, tracker } = context;
  const pulls = [...store.pulls.open(tracker.key), ...store.pulls.mayReopen(tracker.key), ...more];
  await refreshPulls(context, [...new Map(pulls.map((pull) => [pull.id, pull])).values()]);
}

export async function refreshPull(context: Context, id: string): Promise<void> {
  await refreshPulls(context, [context.store.pulls.get(context.tracker.key, id) ?? []].flat());
}

export async function markPullReady(context: Context, id: string, actor: Actor): Promise<void> {
  const pull = await requireIdlePull(context, id);
  if (!pull.draft) return;
  const loop = context.store.loops.openOfItem(context.tracker.key, pull.item);
  if (loop)
    throw new Refusal(
      `It is the draft of loop ${loop.id}, whose gate has not passed.`,
      `Resume the loop, or run signalbox loop close ${loop.id} first.`,
    );
  refuseWithheldWork(context, pull);
  await context.forge.markReady(id, () => context.record(actor, 'pull.ready', aboutPull(pull)));
  await refreshPulls(context, [requirePull(context, id)], 'pull.ready');
}

export async function closePull(context: Context, id: string, actor: Actor): Promise<void> {
  const pull = await requireIdlePull(context, id);
  await context.forge.close(id, () => context.record(actor, 'pull.closed', aboutPull(pull)));
  await refreshPulls(context, [requirePull(context, id)], 'pull.closed');
}

export function requirePull({ store, tracker }: Context, id: string): KnownPull {
  const pull = store.pulls.get(tracker.key, id);
  if (!pull) throw new Refusal(`Signalbox opened no pull request ${formatId(id)}.`, 'See signalbox pr list.');
  return pull;
}

export async function requireIdlePull(context: Context, id: string): Promise<KnownPull> {
  const { store, tracker } = context;
  await refreshPull(context, id);
  const pull = requirePull(context, id);
  if (pull.state !== 'open') throw new Refusal(`Pull request ${formatId(id)} is already ${pull.state}.`);
  const run = store.runs.latestOfItem(tracker.key, pull.item);
  // A reviewer changes nothing.
  if (run && run.phase !== 'ended' && run.purpose !== 'review') {
    throw new Refusal(`Run ${run.id} is still working on it.`, `Wait for it, or run signalbox kill ${run.id}.`);
  }
  return pull;
}

/** Stores a reading that was begun when the store held `known`, with all that follows from it. */
export function notePull(context: Context, known: KnownPull, reading: Pull, recorded?: AuditEventName): void {
  const { store, tracker } = context;
  const after: KnownPull = { ...known, ...reading };
  if (after.state === 'open') forgetLostMerge(context, known.id);
  if (JSON.stringify(after) === JSON.stringify(known)) return;
  store.transaction(() => {
    const before = requirePull(context, known.id);
    // Someone may have stored a newer reading meanwhile. None is newer than a merge.
    const isOvertaken = after.state !== 'merged' && JSON.stringify(before) !== JSON.stringify(known);
    if (isOvertaken || before.state === 'merged') return;
    store.pulls.put(tracker.key, after);
    recordChange(context, before, after, recorded);
    if (before.draft || before.state !== 'open') enterReview(context, after);
    if (after.draft || after.state !== 'open') leaveReview(context, after);
    const run = store.runs.latestOfItem(tracker.key, before.item);
    const isBeingRun = run?.phase !== 'ended' && !run?.errand;
    if (!isBeingRun || after.state === 'merged')
      store.outbox.add(tracker.key, before.item, ...consequences(before, after));
  });
}

/** Ends the order to merge it, if there is one. One that `bars` keeps an epic from merging that head in its place. */
export function lapseOrder(
  { store, tracker, clock, record }: Context,
  pull: KnownPull,
  actor: Actor,
  text: string,
  bars = false,
): void {
  store.transaction(() => {
    const { order, sent } = store.pulls.decisions(tracker.key, pull.id);
    if (order === null) return;
    const lapsed = { at: clock(), text, bars: bars ? order.head : undefined };
    store.pulls.decide(tracker.key, pull.id, { order: null, lapsed, sent: order.state === 'queued' ? null : sent });
    record(actor, 'merge.lapsed', { ...aboutPull(pull), head: order.head, orderedBy: order.by, reason: text });
  });
}

export function aboutPull({ id, item, headSha }: KnownPull): AuditPayload {
  return { pull: id, item, head: headSha };
}

/** With no remote, a later run commits to the draft's own branch before its work is scanned. */
function refuseWithheldWork({ store, tracker, forge }: Context, { id, item, branch }: KnownPull): void {
  const run = store.runs
    .ofItem(tracker.key, item)
    .find(({ pull, secrets, errand }) => pull === id || (secrets?.found.length && !errand));
  if (forge.remote !== null || !run || run.pull === id) return;
  throw new Refusal(
    `Run ${run.id} left work on ${branch} that was withheld for a possible secret.`,
    `Take it out in ${run.workspace.path} and run signalbox retry ${item} --continue, or retry from scratch.`,
  );
}

/** A merge that failed, and has still not been made, is not the one that someone makes later. */
function forgetLostMerge({ store, tracker, clock }: Context, id: string): void {
  const { order, sent } = store.pulls.decisions(tracker.key, id);
  if (order === null && sent !== null && Math.abs(clock() - sent.at) > LATE_MERGE_MS)
    store.pulls.decide(tracker.key, id, { sent: null });
}

async function refreshPulls(context: Context, known: KnownPull[], recorded?: AuditEventName): Promise<void> {
  if (known.length === 0) return;
  const current = new Map((await context.forge.read(known.map(({ id }) => id))).map((pull) => [pull.id, pull]));
  for (const pull of known) notePull(context, pull, current.get(pull.id) ?? { ...pull, state: 'closed' }, recorded);
}

function recordChange(context: Context, before: KnownPull, after: KnownPull, recorded?: AuditEventName): void {
  const { store, tracker, record } = context;
  const { order, sent } = store.pulls.decisions(tracker.key, after.id);
  const noticed = (event: AuditEventName, more: AuditPayload = {}): void => {
    if (event !== recorded) record(SIGNALBOX, event, { ...aboutPull(after), ...more });
  };
  if (after.headSha !== before.headSha) noticed('pull.changed', { from: before.headSha });
  if (before.draft && !after.draft) noticed('pull.ready', { elsewhere: true });
  if (after.state === 'merged') {
    if (sent?.head === after.headSha) record(sent.by, 'merge.done', { ...aboutPull(after), ...sent.grounds });
    else noticed('merge.done', { elsewhere: true });
    store.pulls.decide(tracker.key, after.id, { order: null, lapsed: null, sent: null });
    attestMerge(context, after, sent?.head !== after.headSha);
  } else if (after.state !== before.state) {
    noticed(after.state === 'closed' ? 'pull.closed' : 'pull.changed', { state: after.state, elsewhere: true });
    lapseOrder(context, after, SIGNALBOX, 'The pull request was closed.');
  } else if (order && order.head !== after.headSha) {
    lapseOrder(context, after, SIGNALBOX, `${shortSha(after.headSha)} was pushed after it was ordered.`);
  }
}

function consequences(before: Pull, after: Pull): Write[] {
  if (after.state === 'merged') {
    // Closing keywords do nothing for a base that is not the default branch.
    return [
      { kind: 'close', reason: 'completed' },
      { kind: 'stage', stage: 'unmarked' },
    ];
  }
  if (before.state !== 'open')
    return after.state === 'open'
      ? [{ kind: 'stage', stage: after.draft ? 'rescued' : 'review', onlyFrom: 'needs_help' }]
      : [];
  if (after.state === 'closed')
    return [{ kind: 'stage', stage: 'needs_help', onlyFrom: before.draft ? 'rescued' : 'review' }];
  if (before.draft && !after.draft) {
    return [
      { kind: 'stage', stage: 'review' },
      { kind: 'label_pull', pull: after.id, draft: false },
    ];
  }
  return [];
}
