import { existsSync } from 'node:fs';
import { refuseImpossibleCap } from '../governance/admission.ts';
import type { Actor } from '../model/audit.ts';
import { withDependencies } from '../model/dependencies.ts';
import { formatId } from '../model/ids.ts';
import {
  type CloseReason,
  type Item,
  type KnownItem,
  type LabelChange,
  MAX_BODY_BYTES,
  type NewItem,
} from '../model/item.ts';
import { hasLabel, moveToPriority, moveToStage, priorityOf } from '../model/labels.ts';
import { refuseClash } from '../model/loop.ts';
import { Refusal } from '../model/problem.ts';
import { type QueueNote, reorder } from '../model/queue.ts';
import { canContinue, type Choices } from '../model/run.ts';
import { normaliseText, oneLine } from '../model/text.ts';
import { isPassing } from '../trackers/doubts.ts';
import type { Alongside } from '../trackers/tracker.ts';
import { denyHold } from './approvals.ts';
import { refuseIfClaimed } from './claim/readings.ts';
import { capsFor, mergeChoices } from './order.ts';
import type { Context } from './project.ts';
import { standingsOf } from './standings.ts';
import { refreshItem, requireItem } from './sync.ts';

// An operator's own writes go straight to the tracker, so that a failure is known at once.

export async function addItem(context: Context, { title, body, labels }: NewItem, by: Actor): Promise<Item> {
  if (Buffer.byteLength(body) > MAX_BODY_BYTES)
    throw new Refusal('The issue body is over the limit of 1 MB.', 'Shorten it.');
  const heading = oneLine(title).trim();
  if (heading === '') throw new Refusal('An item needs a title.', 'Give it one that is not blank.');
  return context.tracker.create({ title: heading, body: normaliseText(body), labels }, (item) => {
    context.record(by, 'item.added', { item: item.id, title: item.title, labels: item.labels });
    context.store.items.put(context.tracker.key, withDependencies(item, context.repo));
  });
}

export async function relabelItem(
  context: Context,
  id: string,
  change: (item: Item) => LabelChange,
  alongside?: Alongside,
): Promise<void> {
  await context.tracker.relabel(id, change(await requireItem(context, id)), alongside);
  await refreshItem(context, id);
}

export async function closeItem(context: Context, id: string, reason: CloseReason, by: Actor): Promise<void> {
  const { closedAs } = await requireItem(context, id);
  if (closedAs !== null && closedAs !== reason) {
    throw new Refusal(`${formatId(id)} is already closed as ${closedAs.replace('_', ' ')}.`, 'It stays as it is.');
  }
  await context.tracker.close(id, reason, () => context.record(by, 'item.closed', { item: id, reason }));
  await clearMarks(context, id);
}

/** To unmark an item that Signalbox holds is to deny it. */
export async function unmarkItem(context: Context, id: string, by: Actor): Promise<void> {
  const item = await requireItem(context, id);
  await requireIdle(context, item);
  if (context.store.queueNotes.get(context.tracker.key, id).hold) return denyHold(context, item, { by });
  const { denied } = context.store.queueNotes.get(context.tracker.key, id);
  await clearMarks(context, id, () => context.record(by, 'item.unmarked', { item: id }), { denied });
}

async function clearMarks(context: Context, id: string, alongside?: Alongside, kept: QueueNote = {}): Promise<void> {
  const { store, tracker, config } = context;
  await relabelItem(context, id, ({ labels }) => moveToStage(labels, 'unmarked', config.labels), alongside);
  store.transaction(() => {
    store.queueNotes.remove(tracker.key, id);
    store.queueNotes.amend(tracker.key, id, kept);
  });
}

/** Puts an item in the queue: from scratch, or with `continue` in the worktree that its last run kept. */
export async function queueItem(
  context: Context,
  id: string,
  by: Actor,
  mode: 'scratch' | 'continue',
  choices: Choices = {},
): Promise<void> {
  const { store, tracker, config } = context;
  const item = await requireItem(context, id);
  await requireIdle(context, item);
  refuseClash(
    store.loops.openOfItem(tracker.key, id),
    store.runs.latestOfItem(tracker.key, id)?.id ?? null,
    choices.pursuit,
  );
  if (store.queueNotes.get(tracker.key, id).hold || hasLabel(item.labels, config.labels.needs_approval))
    throw new Refusal(`${formatId(id)} is held.`, `Run signalbox approve --issue ${id}, or deny --issue ${id}.`);
  if (choices.budgetUsd !== undefined)
    refuseImpossibleCap({ harness: 'live', caps: capsFor(config, 'medium', choices), choices }, config.budget);
  const pull = store.pulls.openOfItem(tracker.key, id);
  if (pull && !pull.draft) {
    throw new Refusal(`${formatId(id)} has an open pull request, ${formatId(pull.id)}.`, 'Merge or close that first.');
  }
  const kept = store.runs.ofItem(tracker.key, id).find((run) => canContinue(run) && existsSync(run.workspace.path));
  if (mode === 'continue' && !kept)
    throw new Refusal(`${formatId(id)} has no kept worktree to go on in.`, 'Retry it from scratch.');

  // Noted before the label, since a driver may start the item the moment it is ready.
  const continues = mode === 'continue' ? (kept?.id ?? null) : null;
  const { denied } = store.queueNotes.get(tracker.key, id);
  store.queueNotes.amend(tracker.key, id, { retry: { continues, choices: mergeChoices(choices) }, denied: undefined });
  try {
    await relabelItem(
      context,
      id,
      ({ labels }) => moveToStage(labels, 'queued', config.labels),
      () =>
        context.record(by, 'item.queued', { item: id, mode, ...mergeChoices(choices), pursuit: choices.pursuit?.kind }),
    );
  } catch (error) {
    // A label that has landed after all must not start the item without its caps or its gate.
    const isKept = await mayBeReady(context, id, error);
    store.queueNotes.amend(tracker.key, id, isKept ? { denied } : { retry: undefined, denied });
    throw error;
  }
}

/** After a write of its labels has failed. A read proves nothing where that write may still be on its way. */
async function mayBeReady(context: Context, id: string, error: unknown): Promise<boolean> {
  if (isPassing(error)) return true;
  return refreshItem(context, id).then(
    (item) => item !== null && hasLabel(item.labels, context.config.labels.ready),
    () => true,
  );
}

export async function prioritiseItem(context: Context, id: string, priority: number | null, by: Actor): Promise<void> {
  const { labels: names } = context.config;
  if (priority !== null && priority >= names.priorities.length) throw new Refusal(`There is no priority ${priority}.`);
  await relabelItem(
    context,
    id,
    ({ labels }) => moveToPriority(labels, priority, names),
    () => context.record(by, 'item.prioritised', { item: id, priority }),
  );
}

/** Moves a queued item in front of `before`, or to the end. */
export async function reorderItem(context: Context, id: string, before: string | null, by: Actor): Promise<void> {
  const { store, tracker, config } = context;
  const queue = standingsOf(context)
    .inLane('queued')
    .map(({ item }) => ({ id: item.id, priority: priorityOf(item.labels, config.labels) }));
  const moved = queue.find((entry) => entry.id === id);
  if (!moved) throw new Refusal(`${formatId(id)} is no longer queued.`);
  if (before === id) return;
  if (before !== null && !queue.some((entry) => entry.id === before)) {
    throw new Refusal(`${formatId(before)} has left the queue.`, 'Drag it again.');
  }
  const { priority, ids } = reorder(queue, moved, before);
  if (priority !== moved.priority) await prioritiseItem(context, id, priority, by);
  store.transaction(() => {
    for (const [index, item] of ids.entries()) {
      store.queueNotes.amend(tracker.key, item, { place: { level: priority ?? -1, index } });
    }
    context.record(by, 'item.reordered', { item: id, before, priority });
  });
}

async function requireIdle(context: Context, item: KnownItem): Promise<void> {
  const { store, tracker } = context;
  if (item.state === 'closed') throw new Refusal(`${formatId(item.id)} is closed.`, 'Reopen it, or file a new item.');
  const run = store.runs.latestOfItem(tracker.key, item.id);
  if (run && run.phase !== 'ended') {
    throw new Refusal(
      `${formatId(item.id)} has a live run, ${run.id}.`,
      `Wait for it, or run signalbox kill ${run.id}.`,
    );
  }
  await refuseIfClaimed(context, item);
}
