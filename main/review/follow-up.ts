// What Signalbox follows up by itself, and the limits that hold for that and for what people ask.
import { factsOf, readGate } from '../dispatch/gate.ts';
import type { Context } from '../dispatch/project.ts';
import { aboutPull, requirePull } from '../dispatch/pulls.ts';
import { amendErrands, careOf, epicOfPull, originOf, recordsOf } from '../dispatch/review-record.ts';
import { commitTree } from '../git/merge.ts';
import { type Actor, SIGNALBOX } from '../model/audit.ts';
import { ERRAND_WORDS, type FollowUpBrief, type FollowUpKind } from '../model/errand.ts';
import { type GateFacts, reliesOnOwnCheck } from '../model/gate-rules.ts';
import type { KnownPull } from '../model/item.ts';
import { shortSha } from '../model/merging.ts';
import { Refusal } from '../model/problem.ts';
import { isBeingSeenTo } from '../model/review-rules.ts';
import type { Harness } from '../model/run.ts';
import { plural } from '../model/text.ts';
import { MINUTE } from '../model/time.ts';
import { placeAsk } from './asks.ts';
import { causeOfChecks, checksBrief, commentsBrief, failedChecks, mergeBrief } from './causes.ts';
import { mergeMessage, pushIfUnmoved } from './push.ts';

/** GitHub does not promise that a comment moves a pull request's time. */
const REREAD_MS = 15 * MINUTE;
const UNPROMPTED = { guidance: null, takesConversation: false, again: false };

export function followsUp({ config: { follow_up } }: Context): boolean {
  return follow_up.comments || follow_up.ci || follow_up.conflicts;
}

/** One that is held waits for a person, and is not touched. */
export function mayFollowUp(context: Context, pull: KnownPull): boolean {
  const care = careOf(context, pull);
  return pull.state === 'open' && !pull.draft && !isBeingSeenTo(care) && !care.asked && !care.review.hold;
}

/** Asks for the one follow-up that the gate's facts call for, if any. A conflict comes first, as checks may not run with one. */
export async function proposeFollowUp(context: Context, facts: GateFacts, harness: Harness): Promise<void> {
  const { comments, ci, conflicts } = context.config.follow_up;
  const pull = { ...requirePull(context, facts.pull.id), ...facts.pull };
  if (!followsUp(context) || !mayFollowUp(context, pull) || facts.item.state !== 'open' || facts.liveRun !== null)
    return;
  if ((originOf(context, pull)?.harness ?? 'live') !== harness) return;
  const mayTry = (kind: FollowUpKind, cause: string | null): boolean =>
    objectionTo(context, pull, kind, cause) === null;
  const propose = (brief: FollowUpBrief): void =>
    context.store.transaction(() => {
      if (mayFollowUp(context, pull)) placeAsk(context, pull, { by: SIGNALBOX, brief, harness, choices: {} });
    });

  const isFixable =
    conflicts && facts.obstacle?.isConflict && epicOfPull(context, pull) === null && mayTry('resolve', null);
  const merge = isFixable ? await mergeBrief(context, facts) : null;
  if (merge && mayTry('resolve', merge.brief.cause)) {
    if (merge.brief.conflicts.length > 0) propose(merge.brief);
    else await pushMerge(context, pull, merge, SIGNALBOX);
    return;
  }

  const wasMishap = reliesOnOwnCheck(facts) && typeof facts.ownCheck !== 'string' && facts.ownCheck?.wasMishap;
  const failed = ci && !wasMishap ? failedChecks(facts) : [];
  const fix = failed.length > 0 && mayTry('ci_fix', causeOfChecks(failed)) ? await checksBrief(context, facts) : null;
  if (fix) return propose(fix);

  const stamp = `${pull.updatedAt} ${Math.floor(context.clock() / REREAD_MS)}`;
  if (!comments || recordsOf(context, pull.id).errands.remarksRead === stamp || !mayTry('follow_up', null)) return;
  const brief = await commentsBrief(context, pull.id, UNPROMPTED);
  if (brief && mayTry('follow_up', brief.cause)) propose(brief);
  else amendErrands(context, pull.id, () => ({ remarksRead: stamp }));
}

/** For one of Signalbox's own that has had to wait: a check may have been run again, or a comment resolved. */
export async function hasSameCause(context: Context, id: string, { kind, cause }: FollowUpBrief): Promise<boolean> {
  if (kind === 'follow_up') return (await commentsBrief(context, id, UNPROMPTED))?.cause === cause;
  const facts = factsOf(context, await readGate(context, id));
  return (
    cause === (kind === 'ci_fix' ? causeOfChecks(failedChecks(facts)) : (await mergeBrief(context, facts))?.brief.cause)
  );
}

/** Each kind runs once for a head and a cause, and `follow_up.max_rounds` times in all. */
export function objectionTo(
  context: Context,
  pull: KnownPull,
  kind: FollowUpKind,
  cause: string | null,
): string | null {
  const { max_rounds } = context.config.follow_up;
  const { noun } = ERRAND_WORDS[kind];
  const earlier = recordsOf(context, pull.id).errands.followUps.filter((one) => one.kind === kind);
  const same = earlier.find((one) => one.head === pull.headSha && one.cause === cause);
  if (same)
    return `A ${noun} has been tried on ${shortSha(pull.headSha)} for the same cause${same.run ? `, in run ${same.run}` : ''}.`;
  const rounds = earlier.filter(({ run, by }) => run !== null || by === SIGNALBOX).length;
  return rounds < max_rounds
    ? null
    : `A ${noun} has been tried ${plural(rounds, 'time')}, and follow_up.max_rounds is ${max_rounds}.`;
}

/** A merge of the base that has no conflicts. Returns the new head. */
export async function pushMerge(
  context: Context,
  pull: KnownPull,
  { brief: { base, cause }, tree }: NonNullable<Awaited<ReturnType<typeof mergeBrief>>>,
  by: Actor,
): Promise<string> {
  const { id, branch, headSha: head } = pull;
  const git = await context.git.inert();
  const sha = await commitTree(git, tree, [head, base.sha], mergeMessage(base.name, branch));
  if (!(await pushIfUnmoved(context, git, { pull: id, branch, head }, sha)))
    throw new Refusal(`Someone pushed to ${branch} meanwhile, so nothing was merged in.`, 'Try again.');
  const entry = { kind: 'resolve' as const, head, cause, remarks: [], by, at: context.clock(), run: null };
  context.store.transaction(() => {
    amendErrands(context, id, ({ followUps }) => ({ followUps: [...followUps, entry] }));
    context.record(by, 'review.base_merged', { ...aboutPull(pull), base: base.sha, to: sha });
  });
  return sha;
}
