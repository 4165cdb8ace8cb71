// What is stored of a pull request's review and errands. Each change queues the commit status that follows from it.
import { SIGNALBOX } from '../model/audit.ts';
import { type Errands, guidanceOf, NO_ERRANDS } from '../model/errand.ts';
import type { KnownPull } from '../model/item.ts';
import { epicOf } from '../model/labels.ts';
import { isUnderReview, standingOfReview, statusFor } from '../model/review-rules.ts';
import { type Attestation, type Care, NO_REVIEW, type ReviewRecord, type ReviewStanding } from '../model/review.ts';
import { costOf, type Run } from '../model/run.ts';
import { firstLine, shellQuote } from '../model/text.ts';
import type { Context } from './project.ts';

export type Entry = Omit<Attestation, 'at' | 'policy' | 'run'> & { run?: Run | undefined };

export function recordsOf({ store, tracker }: Context, id: string): { review: ReviewRecord; errands: Errands } {
  const { review = NO_REVIEW, errands = NO_ERRANDS } = store.pulls.decisions(tracker.key, id);
  return { review, errands };
}

export function careOf(context: Context, pull: KnownPull): Care {
  const { review: record, errands } = recordsOf(context, pull.id);
  const { adversarial, scope, blocking, max_rounds: maxRounds } = context.config.review;
  const isCovered = adversarial && (scope === 'all' || isOfEpic(context, pull));
  // Nothing is under way for one that is no longer in review, whatever has yet to be settled.
  const current = pull.state === 'open' && !pull.draft ? errands : { ...errands, asked: null, run: null, wait: null };
  const { headSha: head, base } = pull;
  const review = standingOfReview({ head, base, record, errands: current, isCovered, blocking, maxRounds });
  const { run } = current;
  const asked =
    current.asked && (current.asked.head === head || guidanceOf(current.asked.brief) !== null) ? current.asked : null;
  const isDue = !run && !asked && isUnderReview(review);
  return { review, asked, run, wait: (isDue ? waitForEpic(context, pull) : null) ?? current.wait };
}

/** The open pull requests that may need an errand or a record. With review off, that is only where one was asked for. */
export function pullsInCare({ store, tracker, config }: Context): KnownPull[] {
  return config.review.adversarial ? store.pulls.open(tracker.key) : store.pulls.withErrands(tracker.key);
}

/** Only an epic's tick starts its errands. */
function waitForEpic(context: Context, pull: KnownPull): Errands['wait'] {
  const name = epicOfPull(context, pull);
  if (name === null || context.store.epics.get({ tracker: context.tracker.key, name })?.startedAt) return null;
  const text = `Its epic has not been started. Run signalbox epic run ${shellQuote(name)}, or signalbox review ${pull.id} --governed.`;
  return { text, passes: false };
}

/** A node that loses its label loses neither its review nor its approvers. */
export function isOfEpic(context: Context, pull: KnownPull): boolean {
  return epicOfPull(context, pull) !== null || originOf(context, pull)?.epic !== undefined;
}

/** The epic that its item is left to. */
export function epicOfPull({ store, tracker, config }: Context, { item }: KnownPull): string | null {
  const labels = store.items.get(tracker.key, item)?.labels ?? [];
  return epicOf(labels, config.labels) ?? store.epics.startedWith(tracker.key, item);
}

/** The run that last published it. Null for one that was found on the item's branch. */
export function originOf({ store, tracker }: Context, { id, item }: Pick<KnownPull, 'id' | 'item'>): Run | null {
  return store.runs.ofItem(tracker.key, item).find(({ pull }) => pull === id) ?? null;
}

export function amendErrands(context: Context, id: string, change: (errands: Errands) => Partial<Errands>): void {
  const { store, tracker } = context;
  store.transaction(() => {
    const { errands } = recordsOf(context, id);
    store.pulls.decide(tracker.key, id, { errands: { ...errands, ...change(errands) } });
  });
}

export function amendReview(
  context: Context,
  pull: KnownPull,
  change: (record: ReviewRecord) => Partial<ReviewRecord>,
): void {
  const { store, tracker } = context;
  store.transaction(() => {
    const { review } = recordsOf(context, pull.id);
    const changed = { ...review, ...change(review) };
    store.pulls.decide(tracker.key, pull.id, { review: changed });
    const status = statusToPost(context, pull, careOf(context, pull).review);
    if (status === null) return;
    store.outbox.add(tracker.key, pull.item, { kind: 'status', ...status });
    store.pulls.decide(tracker.key, pull.id, { review: { ...changed, posted: keyOf(status) } });
  });
}

type Status = Parameters<Context['forge']['postStatus']>[0];

/** Null where the forge has been told already, or is not to be. */
export function statusToPost(context: Context, pull: KnownPull, standing: ReviewStanding): Status | null {
  const { publish_status, status_context } = context.config.review;
  const state = statusFor(standing);
  if (state === null || !publish_status || context.forge.remote === null || pull.state !== 'open' || pull.draft)
    return null;
  const status = { head: pull.headSha, context: status_context, state, text: firstLine(standing.text) };
  return keyOf(status) === recordsOf(context, pull.id).review.posted ? null : status;
}

function keyOf({ head, context, state }: Status): string {
  return `${head} ${state} ${context}`;
}

/** Adds to the record and to the audit log, together with `change`. */
export function attest(context: Context, pull: KnownPull, entry: Entry, change: Partial<ReviewRecord> = {}): void {
  const { store, clock, config, record } = context;
  const { blocking, scope, max_rounds: maxRounds } = config.review;
  const { run, ...said } = entry;
  const policy = { blocking, scope, maxRounds };
  const about = run && {
    id: run.id,
    route: run.route,
    harness: run.harness,
    costMicros: costOf(run.progress),
    sandbox: run.sandbox ?? null,
    templateDigest: run.templateDigest ?? null,
  };
  store.transaction(() => {
    const attestation = { ...said, at: clock(), policy, run: about };
    amendReview(context, pull, ({ attestations }) => ({ ...change, attestations: [...attestations, attestation] }));
    record(SIGNALBOX, 'review.attested', {
      pull: pull.id,
      item: pull.item,
      ...said,
      ...policy,
      ...(run && {
        run: run.id,
        ...run.route,
        harness: run.harness,
        costMicros: about?.costMicros,
        confinement: run.sandbox?.image ?? 'unconfined',
        templateDigest: run.templateDigest,
        findings: run.verdict?.findings.map(({ severity, location, summary }) => `${severity} ${location} ${summary}`),
      }),
    });
  });
}

/** Unless the same has been said of that head since its last verdict. */
export function attestOnce(context: Context, pull: KnownPull, entry: Entry): void {
  const { attestations } = recordsOf(context, pull.id).review;
  const recent = attestations.slice(attestations.findLastIndex(({ result }) => result === 'READY') + 1);
  const isSame = ({ result, head, cause }: Attestation): boolean =>
    result === entry.result && cause === entry.cause && (head === entry.head || result === 'PRE_POLICY');
  if (!recent.some(isSame)) attest(context, pull, entry);
}

/** Call it where a pull request comes to await review. One that does so with review switched on is never exempt. */
export function enterReview(context: Context, pull: KnownPull): void {
  if (context.config.review.adversarial && pull.state === 'open' && !pull.draft)
    amendReview(context, pull, () => ({ isBound: true }));
}

/** Call it where one is closed or made a draft. What was asked for then is not run if it comes back. */
export function leaveReview(context: Context, { id }: KnownPull): void {
  if (recordsOf(context, id).errands.asked) amendErrands(context, id, () => ({ asked: null, wait: null }));
}

/** Before the push, so that no reading can take it for someone else's. */
export function claimHead(context: Context, id: string, sha: string): void {
  amendErrands(context, id, ({ ownHeads }) => ({ ownHeads: [...ownHeads.filter((own) => own !== sha), sha] }));
}

/** Says so where a covered pull request has been merged with no verdict to show for it. */
export function attestMerge(context: Context, pull: KnownPull, isElsewhere: boolean): void {
  const { state, isCovered, isBlocking, verdict, text } = careOf(context, pull).review;
  const head = pull.headSha;
  const said = verdict?.head === head ? verdict.result : null;
  if (!isCovered || said === 'READY') return;
  if (isElsewhere || isBlocking)
    attest(context, pull, {
      result: 'MERGED_UNREVIEWED',
      head,
      reason: `It was merged ${isElsewhere ? 'elsewhere' : 'by the merge queue'}. ${text}`,
    });
  else if (state === 'pre_policy') attestOnce(context, pull, { result: 'PRE_POLICY', head });
  else if (said === null && state !== 'degraded')
    attest(context, pull, { result: 'DEGRADED', head, reason: 'It was merged before there was a verdict.' });
}
