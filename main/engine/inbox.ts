import { isEdited, questionOf } from '../dispatch/approvals.ts';
import type { Placed } from '../dispatch/facts.ts';
import type { Context } from '../dispatch/project.ts';
import { standingsOf } from '../dispatch/standings.ts';
import { nameOf } from '../governance/approval.ts';
import { revealHidden } from '../model/hidden.ts';
import type { HoldView, Question } from '../model/holds.ts';
import { formatId } from '../model/ids.ts';
import type { InboxEntry, InboxKind } from '../model/inbox.ts';
import { type Harness, isCostIncomplete, type Run } from '../model/run.ts';
import { normaliseText } from '../model/text.ts';
import type { Card, NoteKind } from '../model/views.ts';
import { holdOf, toCard } from './card.ts';
import { drivingTerms, refusedWritesOf } from './overview.ts';

const HELP_KINDS: Partial<Record<NoteKind, InboxKind>> = {
  rescued: 'rescued',
  failed: 'failed',
  unchanged: 'unchanged',
  unpublished: 'unpublished',
  loop_paused: 'loop',
  loop_stopped: 'loop',
};

/** All that waits for a person, oldest first. */
export function inboxOf(context: Context): InboxEntry[] {
  const { store, tracker } = context;
  const { harness } = drivingTerms(context);
  const standings = standingsOf(context);
  const about = (item: string, placed: Placed | undefined): Omit<InboxEntry, 'key' | 'kind' | 'group' | 'summary'> => {
    const card = placed ? toCard(context, placed, placed.status, harness) : null;
    const run = store.runs.latestOfItem(tracker.key, item);
    return {
      item,
      title: card?.title ?? run?.title ?? formatId(item),
      since: card?.since ?? run?.endedAt ?? 0,
      card,
      write: null,
      blocks: standings.dependentsOf(item),
      spent: run ? spentOnItemOf(context, run) : { micros: 0, unmeteredRuns: 0 },
    };
  };

  const items = standings.needingPerson().map((placed): InboxEntry => {
    const entry = about(placed.item.id, placed);
    return {
      ...entry,
      ...sort(placed, entry.card?.hold ?? null),
      key: `item-${entry.item}`,
      summary: placed.status.text,
    };
  });
  const writes = refusedWritesOf(context).map((write): InboxEntry => {
    const placed = standings.get(write.item);
    const summary = `${write.what}: ${write.error}`;
    return {
      ...about(write.item, placed),
      key: `write-${write.id}`,
      kind: 'refused_write',
      group: 'help',
      summary,
      write,
    };
  });
  return [...items, ...writes].sort((a, b) => a.since - b.since);
}

/** The same, for one who only counts them and notices new ones. It reads no run. */
export function inboxKinds(context: Context): Pick<InboxEntry, 'key' | 'kind'>[] {
  const { harness } = drivingTerms(context);
  const kindOf = (placed: Placed): InboxKind => sort(placed, holdOf(context, placed, harness)).kind;
  return [
    ...standingsOf(context)
      .needingPerson()
      .map((placed) => ({ key: `item-${placed.item.id}`, kind: kindOf(placed) })),
    ...refusedWritesOf(context).map(({ id }) => ({ key: `write-${id}`, kind: 'refused_write' as const })),
  ];
}

export function holdView(context: Context, placed: Placed, harness: Harness): HoldView {
  return viewOf(placed, questionOf(context, placed, harness));
}

export function viewOf(placed: Placed, question: Question): HoldView {
  const { item, note } = placed;
  return {
    item: item.id,
    title: item.title,
    body: item.body,
    author: item.author,
    causes: question.causes,
    estimate: question.estimate,
    placedAt: note.hold?.placedAt ?? item.updatedAt,
    rawText: revealHidden(normaliseText(`${item.title}\n\n${item.body}`)),
    editedSinceHeld: isEdited(placed),
    seen: nameOf(question, item),
  };
}

function spentOnItemOf({ store }: Context, { tracker, item, harness, phase, progress }: Run): InboxEntry['spent'] {
  const { spentMicros, unmeteredRuns } = store.runs.spendOnItem(tracker, item, harness);
  // The store counts only those that have ended, and finished work may wait here unpublished.
  const isUncounted = phase !== 'ended' && isCostIncomplete(progress);
  return { micros: spentMicros, unmeteredRuns: unmeteredRuns + Number(isUncounted) };
}

function sort({ lane, status, openPull }: Placed, hold: Card['hold']): Pick<InboxEntry, 'kind' | 'group'> {
  if (lane === 'held') return { group: 'approval', kind: hold?.kinds[0] ?? 'labelled' };
  if (status.kind === 'review_held' || status.kind === 'review_waits') return { group: 'help', kind: 'review' };
  if (lane === 'review' && openPull) return { group: 'merge', kind: 'merge' };
  return { group: 'help', kind: HELP_KINDS[status.kind] ?? 'asking' };
}
