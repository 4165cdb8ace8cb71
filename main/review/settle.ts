// Acts on what has happened to pull requests: an errand's end, a push, a change of policy. It starts nothing.
import { cancelRun } from '../dispatch/cancel.ts';
import { errandComment } from '../dispatch/posts.ts';
import type { Context } from '../dispatch/project.ts';
import { requirePull } from '../dispatch/pulls.ts';
import {
  amendErrands,
  amendReview,
  attest,
  attestOnce,
  careOf,
  pullsInCare,
  recordsOf,
  statusToPost,
} from '../dispatch/review-record.ts';
import { withoutSuspects } from '../dispatch/secret-scan.ts';
import { digest } from '../governance/digest.ts';
import { type Errand, guidanceOf } from '../model/errand.ts';
import type { KnownPull } from '../model/item.ts';
import type { Attestation, ReviewHold, Verdict } from '../model/review.ts';
import type { Run } from '../model/run.ts';
import { firstLine } from '../model/text.ts';
import { askAgain, dropLapsed } from './asks.ts';
import { tipOf } from './push.ts';

const CRASHES_THAT_HOLD = 2;

/**
 * With nothing new, it asks the forge nothing. One that fails does not hold the others up. Without `mayWrite`, as under replay on a
 * remote forge, only the ends of runs are acted on.
 */
export async function settlePulls(context: Context, mayWrite: boolean): Promise<void> {
  const { store, tracker } = context;
  const ofRuns = store.runs
    .live()
    .flatMap(({ tracker: key, errand }) => (key === tracker.key && errand ? errand.pull : []));
  const ids = new Set([...pullsInCare(context).map(({ id }) => id), ...ofRuns]);
  const failures: unknown[] = [];
  for (const id of ids) await settlePull(context, id, mayWrite).catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

export async function settlePull(context: Context, id: string, mayWrite = true): Promise<void> {
  const pointer = recordsOf(context, id).errands.run;
  const run = pointer && context.store.runs.get(pointer.id);
  if (run?.errand) await (run.phase === 'ended' ? settleEnded : endIfOvertaken)(context, run, run.errand);
  const pull = requirePull(context, id);
  if (pull.state !== 'open' || pull.draft) return;
  if (mayWrite) await attestStanding(context, pull);
  dropLapsed(context, requirePull(context, id));
}

/** In blocking mode it holds the pull request for a person. Otherwise it only says that there is no verdict. */
export function giveUp(context: Context, pull: KnownPull, hold: ReviewHold, run?: Run): void {
  const { isBlocking } = careOf(context, pull).review;
  const { cause, head, text: reason } = hold;
  const change = { isWanted: false, crashes: 0, hold: isBlocking ? hold : null };
  context.store.transaction(() => {
    amendErrands(context, pull.id, ({ asked }) => ({ asked: asked?.brief ? asked : null, wait: null }));
    attest(context, pull, { result: isBlocking ? 'HELD' : 'DEGRADED', head, cause, reason, run }, change);
  });
}

async function endIfOvertaken(context: Context, run: Run, errand: Errand): Promise<void> {
  const { state, draft, headSha } = requirePull(context, errand.pull);
  const hasMoved = async (): Promise<boolean> =>
    headSha !== errand.head && (await tipOf(context, errand.branch)) !== errand.head;
  // One that is being published may have moved the head itself, and sees to the rest.
  const isOvertaken = state !== 'open' || draft || (await hasMoved());
  if (isOvertaken && context.store.runs.get(run.id)?.phase !== 'publishing')
    await cancelRun(context, run.id, 'pull_changed');
}

async function settleEnded(context: Context, run: Run, errand: Errand): Promise<void> {
  const { store, forge } = context;
  const mayPass = run.verdict?.verdict === 'READY' && forge.hasAccounts;
  const serials = (mayPass ? await forge.inspect(errand.pull) : null)?.reviews.map(({ serial }) => serial) ?? [];
  const before = { reviewsBefore: Math.max(0, ...serials), reviewsReadAt: mayPass ? forge.time?.() : undefined };
  store.transaction(() => {
    if (recordsOf(context, errand.pull).errands.run?.id !== run.id) return;
    const pull = requirePull(context, errand.pull);
    amendErrands(context, pull.id, () => ({ run: null }));
    if (run.verdict) settleVerdict(context, pull, run, run.verdict, before);
    // Neither a stop nor a tracker that could not be read is a try.
    else if (run.reason === 'stopped' || run.outcome === 'refused') askAgain(context, run, errand, null);
    else if (errand.kind === 'review') settleNoVerdict(context, pull, run, errand);
    else if (errand.kind === 'remediate') settleRemediation(context, pull, run, errand);
    else if (run.outcome === 'failed' || run.outcome === 'killed') settleUnfinished(context, pull, run, errand);
    if (run.outcome !== 'killed' && run.outcome !== 'refused' && forge.remote !== null && !run.job)
      store.outbox.add(
        run.tracker,
        run.item,
        errandComment(run, errand, withoutSuspects(context, run.progress.report)),
      );
  });
}

function settleVerdict(
  context: Context,
  pull: KnownPull,
  run: Run,
  { verdict, head_sha: head }: Verdict,
  before: Pick<Attestation, 'reviewsBefore' | 'reviewsReadAt'>,
): void {
  const isSecond = run.errand?.kind === 'review' && run.errand.isSecond;
  // The folder's name is random, so no head can be made to escape the draw.
  const draw = Number.parseInt(digest(run.folder).slice(0, 8), 16) / 2 ** 32;
  const isSampled = verdict === 'READY' && !isSecond && draw < context.config.review.audit_sample_rate;
  attest(
    context,
    pull,
    { result: verdict, head, base: run.workspace.base, run, isSampled, isSecond, ...before },
    { isWanted: false, crashes: 0, hold: null },
  );
}

function settleNoVerdict(context: Context, pull: KnownPull, run: Run, { head }: Errand): void {
  const { id, outcome, reason } = run;
  const detail = firstLine(run.detail ?? '');
  if (reason === 'killed')
    return giveUp(context, pull, { cause: 'killed', head, text: `Its review, run ${id}, was killed.` }, run);
  // The round starts over.
  if (outcome === 'killed') return;
  if (reason === 'bad_verdict')
    return giveUp(
      context,
      pull,
      { cause: 'unparseable', head, text: `Run ${id} gave no verdict that counts. ${detail}` },
      run,
    );
  const crashes = recordsOf(context, pull.id).review.crashes + 1;
  if (crashes < CRASHES_THAT_HOLD) attest(context, pull, { result: 'CRASHED', head, reason: detail, run }, { crashes });
  else
    giveUp(
      context,
      pull,
      { cause: 'crashed', head, text: `The reviewer failed twice, last in run ${id}. ${detail}` },
      run,
    );
}

function settleRemediation(context: Context, pull: KnownPull, run: Run, { head }: Errand): void {
  const { id, outcome, reason } = run;
  if (outcome === 'completed')
    return amendReview(context, pull, ({ remediations }) => ({ remediations: remediations + 1 }));
  const isOvertaken = reason === 'head_moved' || (outcome === 'killed' && reason !== 'killed');
  if (isOvertaken || !careOf(context, pull).review.isBlocking) return;
  const hold: ReviewHold =
    outcome === 'no_changes' || reason === 'no_tool_call'
      ? { cause: 'unchanged', head, text: `Run ${id} was given the findings, and changed nothing.` }
      : {
          cause: 'remediation_failed',
          head,
          text: `Run ${id} did not mend the findings. ${firstLine(run.detail ?? '')}`,
        };
  giveUp(context, pull, hold, run);
}

/** Its comments are still to be answered, and so are a person's words, unless a job's comment tells them what happened. */
function settleUnfinished(context: Context, pull: KnownPull, run: Run, errand: Errand): void {
  amendErrands(context, pull.id, ({ followUps }) => ({
    followUps: followUps.map((one) => (one.run === run.id ? { ...one, remarks: [] } : one)),
  }));
  if (guidanceOf(errand) !== null && !run.job && pull.state === 'open' && !pull.draft)
    askAgain(context, run, errand, `Run ${run.id} pushed nothing. ${firstLine(run.detail ?? '')}`);
}

/** Records what follows from the head and the policy alone. */
async function attestStanding(context: Context, pull: KnownPull): Promise<void> {
  const { review } = careOf(context, pull);
  const { hold } = review;
  if (review.state === 'pre_policy') attestOnce(context, pull, { result: 'PRE_POLICY', head: pull.headSha });
  if (hold && JSON.stringify(hold) !== JSON.stringify(recordsOf(context, pull.id).review.hold)) {
    if ((await tipOf(context, pull.branch)) !== pull.headSha) return;
    context.store.transaction(() => {
      const now = requirePull(context, pull.id);
      const [stands, placed] = [careOf(context, now).review.hold, recordsOf(context, pull.id).review.hold];
      if (stands?.head === hold.head && JSON.stringify(stands) !== JSON.stringify(placed)) giveUp(context, now, stands);
    });
  } else if (statusToPost(context, pull, review)) amendReview(context, pull, () => ({}));
}
