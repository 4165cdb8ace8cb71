import { SIGNALBOX } from '../model/audit.ts';
import { formatId } from '../model/ids.ts';
import { inStage, moveToStage, pullLabels, sameLabel } from '../model/labels.ts';
import { describeProblem, problemOf, TrackerError } from '../model/problem.ts';
import { backoff, isWaitingUntil, MINUTE, SECOND } from '../model/time.ts';
import { describeWrite, type Write } from '../model/writes.ts';
import type { PendingWrite } from '../store/outbox.ts';
import { holdsClaim, isHoldersWrite, JUST_NOW_MS } from './claim/readings.ts';
import { sendClaim, undoClaim } from './claims.ts';
import type { Context } from './project.ts';
import { refreshPull } from './pulls.ts';
import { refreshItem } from './sync.ts';

const LEAVE_ITEM_AS_IT_IS: Write['kind'][] = ['comment', 'pull_comment', 'status'];

/** Sends each item's writes in order, up to the first that fails. Only the holder of the driver lock may call it. */
export async function deliverDueWrites(context: Context): Promise<void> {
  for (const [lane, [first]] of context.store.outbox.lanes(context.tracker.key))
    if (first) await deliverWrites(context, first.item, lane);
}

async function deliverWrites(context: Context, item: string, lane: string): Promise<void> {
  const { store, tracker, clock } = context;
  for (;;) {
    const [next] = store.outbox.lanes(tracker.key, item).get(lane) ?? [];
    if (!next || !isDue(next, clock())) return;
    try {
      await confirmClaim(context, item, next.write);
      if (!store.outbox.all(tracker.key, item).some(({ id }) => id === next.id)) continue;
      await send(context, item, next.write);
      // Before the row goes, so that the item is never seen without a pending write and with its old labels.
      if (!LEAVE_ITEM_AS_IT_IS.includes(next.write.kind)) await refreshItem(context, item);
      store.outbox.remove(next.id);
    } catch (error) {
      const isFinal = error instanceof TrackerError && error.fault === 'rejected';
      const retryAt = isFinal ? null : clock() + waitAfter(next.failures + 1);
      const why = describeProblem(problemOf(error));
      store.transaction(() => {
        store.outbox.fail(next.id, why, retryAt);
        if (isFinal) context.record(SIGNALBOX, 'write.refused', { item, what: describeWrite(next.write), why });
      });
    }
  }
}

/** To find a claim lost takes the writes that needed it out of the outbox. */
async function confirmClaim(context: Context, item: string, write: Write): Promise<void> {
  const followsLook = write.kind === 'stage' && (write.stage === 'working' || write.stage === 'review');
  if (isHoldersWrite(write)) await holdsClaim(context, item, followsLook ? JUST_NOW_MS : 0);
}

function isDue(write: PendingWrite, now: number): boolean {
  return !write.refused && !isWaitingUntil(write.retryAt, waitAfter(write.failures), now);
}

function waitAfter(failures: number): number {
  return backoff(failures, 2 * SECOND, 2 * MINUTE);
}

async function send(context: Context, id: string, write: Write): Promise<void> {
  const { tracker, forge, config } = context;
  switch (write.kind) {
    case 'stage': {
      if (tracker.claims && write.unclaims) return undoClaim(context, tracker.claims, id, write.unclaims);
      if (tracker.claims && write.stage === 'working' && !write.lifts) return sendClaim(context, tracker.claims, id);
      const item = await tracker.get(id);
      if (!item || (write.onlyFrom && !inStage(item.labels, write.onlyFrom, config.labels))) return;
      if (item.state === 'closed') return tracker.relabel(id, moveToStage(item.labels, 'unmarked', config.labels));
      // A hold that a person has put on meanwhile is theirs to lift.
      const labels = item.labels.filter((label) => write.lifts || !sameLabel(label, config.labels.needs_approval));
      return tracker.relabel(id, moveToStage(labels, write.stage, config.labels));
    }
    case 'comment':
      return tracker.commentOnce(id, context.secrets.redact(write.body), write.marker);
    case 'close':
      // An item that a person has closed keeps their reason.
      return (await tracker.get(id))?.state === 'open' ? tracker.close(id, write.reason) : undefined;
    case 'label_pull': {
      await forge.relabel(write.pull, pullLabels(write.draft, config.labels));
      const pull = context.store.pulls.get(tracker.key, write.pull);
      const link = pull?.url && { title: `Pull request ${formatId(pull.id)}`, url: pull.url };
      if (link) await unlessRefused(context, id, 'Link its pull request', tracker.linkPull?.(id, link));
      return refreshPull(context, write.pull);
    }
    case 'pull_comment': {
      const posting = forge.commentOnce(write.pull, context.secrets.redact(write.body), write.marker);
      return unlessRefused(context, id, describeWrite(write), posting);
    }
    case 'status':
      return forge.postStatus({ ...write, text: context.secrets.redact(write.text) });
  }
}

/** For a write that is a convenience, and if refused must not hold up the item's close. */
async function unlessRefused({ record }: Context, item: string, what: string, sending?: Promise<void>): Promise<void> {
  try {
    await sending;
  } catch (error) {
    if (!(error instanceof TrackerError && error.fault === 'rejected')) throw error;
    record(SIGNALBOX, 'write.dropped', { item, what, why: error.message });
  }
}
