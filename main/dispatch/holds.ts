import { randomUUID } from 'node:crypto';
import { digestOf, type Text } from '../governance/approval.ts';
import { SIGNALBOX } from '../model/audit.ts';
import { describeHold, type Hold, type Question } from '../model/holds.ts';
import type { Stage } from '../model/labels.ts';
import { holdComment } from './hold-posts.ts';
import type { Context, Project } from './project.ts';

/** Holds an item as it now reads, in place of any hold or grant that it had. */
export function placeHold(context: Context, item: Text & { id: string }, question: Question): Hold {
  const { store, tracker, clock, record } = context;
  return store.transaction(() => {
    const { hold: earlier, grant } = store.queueNotes.get(tracker.key, item.id);
    const { causes, estimate } = question;
    const textDigest = digestOf(item);
    const placedAt = earlier?.placedAt ?? clock();
    const hold: Hold = { id: randomUUID(), causes, estimate, textDigest, edited: false, placedAt, answered: [] };
    const isEdited = earlier !== undefined || (grant !== undefined && grant.textDigest !== textDigest);
    if (grant) {
      const why = isEdited ? 'The text was edited after it was approved' : 'The run is no longer the one approved';
      record(SIGNALBOX, 'hold.lapsed', { item: item.id, approvedBy: grant.by, why });
    }
    store.queueNotes.amend(tracker.key, item.id, { hold, grant: undefined });
    // The comment goes first, so that whoever sees the label can answer.
    store.outbox.add(tracker.key, item.id, holdComment(item.id, hold, isEdited), { kind: 'stage', stage: 'held' });
    record(SIGNALBOX, 'hold.placed', { item: item.id, ...auditTerms(question), textDigest });
    return hold;
  });
}

/** Does nothing where the hold has been decided meanwhile. */
export function amendHold(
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

/** Takes the hold and its label off. Call it in a transaction. */
export function liftHold({ store }: Project, tracker: string, item: string, stage: Stage): void {
  store.queueNotes.amend(tracker, item, { hold: undefined });
  store.outbox.add(tracker, item, { kind: 'stage', stage, lifts: true });
}

/** For a hold that has lost its point. */
export function dropHold(project: Project, tracker: string, item: string, stage: Stage, why: string): void {
  project.store.transaction(() => {
    if (!project.store.queueNotes.get(tracker, item).hold) return;
    liftHold(project, tracker, item, stage);
    project.record(SIGNALBOX, 'hold.lapsed', { item, why });
  });
}

export function auditTerms(question: Question): Record<string, unknown> {
  const { causes, estimate } = question;
  return {
    causes: causes.map(({ kind }) => kind),
    why: describeHold(question),
    ...(estimate && { estimateMicros: estimate.micros, capMicros: estimate.capMicros, harness: estimate.harness }),
  };
}
