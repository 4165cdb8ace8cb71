import { digestOf } from '../governance/approval.ts';
import { actorOf } from '../model/audit.ts';
import { mayApprove } from '../model/gate-rules.ts';
import { commandIn, type Hold } from '../model/holds.ts';
import type { Comment, KnownItem } from '../model/item.ts';
import { hasLabel } from '../model/labels.ts';
import { describeProblem, problemOf } from '../model/problem.ts';
import { type Instant, SECOND } from '../model/time.ts';
import { approveHold, denyHold, NotApproved } from './approvals.ts';
import { holdMarker, refusalComment } from './hold-posts.ts';
import { dropHold } from './holds.ts';
import type { Context } from './project.ts';
import { refreshItem } from './sync.ts';

/** A tracker's times are whole seconds, and its lists lag, so a comment can follow a reading with no sign of it. */
const SETTLED_MS = 10 * SECOND;

/** Follows held items on the tracker: their answers by comment, their edits, and their labels. */
export class HoldWatch {
  /** The change after which each item's comments were last read, and for how long that was done. */
  readonly #read = new Map<string, { updatedAt: Instant; first: number; last: number }>();

  /** One item's trouble does not keep the others from being looked at. */
  async look(context: Context): Promise<void> {
    const notes = context.store.queueNotes.all(context.tracker.key);
    for (const id of this.#read.keys()) if (!notes.get(id)?.hold) this.#read.delete(id);
    const failures: unknown[] = [];
    for (const [id, { hold }] of notes) {
      if (hold) await this.#lookAt(context, id, hold).catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  async #lookAt(context: Context, id: string, hold: Hold): Promise<void> {
    const { store, tracker, config } = context;
    const item = store.items.get(tracker.key, id) ?? (await refreshItem(context, id));
    if (item?.state !== 'open') {
      // Work that waits is ended by its run.
      if (hold.estimate) dropHold(context, tracker.key, id, 'unmarked', 'The item was closed');
      return;
    }
    if (!hold.edited && digestOf(item) !== hold.textDigest) amendHold(context, id, hold, () => ({ edited: true }));
    if (store.outbox.pending(tracker.key, id).length > 0) return;
    if (!hasLabel(item.labels, config.labels.needs_approval)) {
      amendHold(context, id, hold, () => {
        store.outbox.add(tracker.key, id, { kind: 'stage', stage: 'held' });
        return {};
      });
    }

    const now = performance.now();
    const earlier = this.#read.get(id);
    const read = earlier?.updatedAt === item.updatedAt ? earlier : { updatedAt: item.updatedAt, first: now, last: now };
    if (read.last - read.first > SETTLED_MS) return;
    await answerComments(context, id, hold);
    this.#read.set(id, { ...read, last: now });
  }
}

async function answerComments(context: Context, id: string, hold: Hold): Promise<void> {
  const comments = await context.tracker.comments(id);
  const asked = comments.findIndex(({ body }) => body.includes(holdMarker(hold)));
  for (const comment of asked === -1 ? [] : comments.slice(asked + 1)) {
    const command = commandIn(comment.body);
    if (command === null || hold.answered.includes(comment.id)) continue;
    const by = actorOf(comment.author, 'comment');
    const objection = await objectionTo(context, comment);
    const item = objection === null ? await refreshItem(context, id) : null;
    if (context.store.queueNotes.get(context.tracker.key, id).hold?.id !== hold.id || item?.state === 'closed') return;
    const reason = item ? await obey(context, item, hold, command, by) : objection;
    if (reason === null) return;
    context.store.transaction(() => {
      if (objection !== null) context.record(by, 'hold.refused', { item: id, command, why: objection });
      context.store.outbox.add(context.tracker.key, id, refusalComment(hold, comment.author, command, reason));
      amendHold(context, id, hold, ({ answered }) => ({ answered: [...answered, comment.id] }));
    });
  }
}

/** Why a comment has no say. */
async function objectionTo({ tracker, config }: Context, { author, bot, edited }: Comment): Promise<string | null> {
  if (bot) return 'A bot decides nothing.';
  if (edited) return 'Others can edit a comment, so an edited one decides nothing. Write a new one.';
  if (!(await tracker.hasWriteAccess(author))) return 'It takes write access to this repository.';
  return mayApprove(author, config.approval.approvers) ? null : 'Only those in approval.approvers decide here.';
}

/** Null where it was done, else why not. */
async function obey(
  context: Context,
  item: KnownItem,
  hold: Hold,
  command: 'approve' | 'deny',
  by: string,
): Promise<string | null> {
  const answer = { by, hold: hold.id, harness: hold.estimate?.harness ?? 'live' };
  try {
    if (command === 'approve') approveHold(context, item, answer);
    else await denyHold(context, item, answer);
    return null;
  } catch (error) {
    if (error instanceof NotApproved) return describeProblem(problemOf(error));
    throw error;
  }
}

/** Does nothing where the hold has been decided meanwhile. */
function amendHold(
  { store, tracker }: Context,
  item: string,
  { id }: Hold,
  change: (hold: Hold) => Partial<Hold>,
): void {
  store.transaction(() => {
    const { hold } = store.queueNotes.get(tracker.key, item);
    if (hold?.id === id) store.queueNotes.amend(tracker.key, item, { hold: { ...hold, ...change(hold) } });
  });
}
