import { clearStaleLocks, commitAll, pushWithLease, tidyHead } from '../git/commit.ts';
import { isAncestor, treeOf } from '../git/refs.ts';
import { isStopped } from '../governance/latch.ts';
import { type Actor, SIGNALBOX } from '../model/audit.ts';
import type { SecretFinding } from '../model/holds.ts';
import { formatId } from '../model/ids.ts';
import type { Item, Pull } from '../model/item.ts';
import type { LoopGate } from '../model/loop.ts';
import { describeProblem, problemOf, Refusal, TrackerError } from '../model/problem.ts';
import { isWithheld, type Run } from '../model/run.ts';
import { firstLine } from '../model/text.ts';
import { backoff, type Instant, isWaitingUntil, MINUTE, SECOND } from '../model/time.ts';
import type { Write } from '../model/writes.ts';
import { cancelRun, sweepRun } from './cancel.ts';
import { holdsClaim } from './claim/readings.ts';
import { isConfined, worktreeOf } from './confined.ts';
import { endRun } from './end.ts';
import { liftHold, placeHold } from './holds.ts';
import { defuseCommits } from './job-record.ts';
import { loopOf, viewLoop } from './loop-record.ts';
import { commitMessage, pullBody, pullTitle, rescueComment } from './posts.ts';
import { learnPodSecret } from './pods.ts';
import { type Context, gitFor, type Project, withoutSecrets } from './project.ts';
import { claimHead, enterReview } from './review-record.ts';
import { scanWork, withoutSuspects } from './secret-scan.ts';
import { refreshItem } from './sync.ts';

/** Commits, pushes and opens the pull request. Every step can be repeated, and a failure leaves the work waiting. */
export async function publishRun(context: Context, run: Run, work = publish): Promise<void> {
  try {
    await learnPodSecret(context, run);
    await work(context, run);
  } catch (error) {
    const failures = (run.publishFailure?.failures ?? 0) + 1;
    const retryAt = context.clock() + waitAfter(failures);
    const publishFailure = { output: withoutSuspects(context, describeProblem(problemOf(error))), failures, retryAt };
    context.store.runs.update(run.id, ({ phase }) => {
      if (phase !== 'publishing') return null;
      // It is tried again every few minutes for as long as it takes, and one record says that.
      if (failures === 1)
        context.record(SIGNALBOX, 'run.publish_failed', {
          item: run.item,
          run: run.id,
          why: firstLine(publishFailure.output),
        });
      return { publishFailure };
    });
  }
}

export function isBackingOff({ publishFailure: failure }: Pick<Run, 'publishFailure'>, now: Instant): boolean {
  return failure !== null && isWaitingUntil(failure.retryAt, waitAfter(failure.failures), now);
}

function waitAfter(failures: number): number {
  return backoff(failures, 5 * SECOND, 5 * MINUTE);
}

/** Ends the back-off of a run that waits to be published. False for any other run. */
export function retryPublishing({ store }: Project, id: string): boolean {
  const due = ({ publishFailure }: Run): Partial<Run> | null =>
    publishFailure && { publishFailure: { ...publishFailure, retryAt: 0 } };
  return store.runs.update(id, due) !== null;
}

/** Has finished work published afresh, and so scanned again if it was withheld. False for a run that has none waiting. */
export function publishAgain(project: Project, id: string, by: Actor): boolean {
  const { store, record } = project;
  return store.transaction(() => {
    const run = store.runs.get(id);
    if (run && isWithheld(run)) {
      store.runs.update(id, ({ secrets }) => ({ secrets: { found: [], cleared: secrets?.cleared ?? [] } }));
      liftHold(project, run.tracker, run.item, 'working');
    } else if (!run || !retryPublishing(project, id)) return false;
    record(by, 'run.publish_retried', { item: run.item, run: id });
    return true;
  });
}

async function publish(context: Context, run: Run): Promise<void> {
  const { store, tracker, forge } = context;
  if (run.tracker !== tracker.key) {
    throw new Refusal(`This run belongs to the tracker ${run.tracker}.`, 'Set tracker.type back to publish it.');
  }
  const item = await refreshItem(context, run.item);
  if (item?.state !== 'open') return cancelRun(context, run.id, 'item_closed');

  const { localBranch } = run.workspace;
  const rescued = isRescue(run);
  const isDraft = rescued || run.gate?.state === 'pending';
  const worktree = await worktreeOf(gitFor(context, run.id), run);
  // A driver that died here may have left its git running.
  await sweepRun(context, run);
  // A loop publishes the commit that went through its guard and gate, and no other. Only a person's commit replaces it.
  const resultSha = run.gate
    ? await worktree.text(['rev-parse', `refs/heads/${localBranch}`])
    : await commitWork(context, run);
  if (run.gate && run.gate.commit !== resultSha) return backToGate(context, run, undefined);
  await refuseIfInReview(context, run, resultSha, isDraft);
  const found = await scanWork(context, run, resultSha);
  if (found.length > 0) return withhold(context, run, item, found);
  if (!(await holdsClaim(context, run.item)) || store.runs.get(run.id)?.cancellation) return;
  // A remote, an ssh command or a credential helper may be named by a relative path, which must not lead to an agent's file.
  const pusher = isConfined(run) ? worktree.at(context.root) : worktree;
  if (forge.remote !== null) await pushWithLease(pusher, forge.remote, resultSha, run.workspace);
  const isWanted = store.runs.update(run.id, ({ workspace, phase, cancellation }) =>
    phase === 'publishing' && !cancellation ? { workspace: { ...workspace, resultSha, leaseSha: resultSha } } : null,
  );
  // A hook can make a push last for minutes.
  if (!isWanted || !(await holdsClaim(context, run.item)) || isStopped(store)) return;

  const pull = await openPull(context, run, tracker.linkPull ? item.url : null, isDraft);
  if (run.gate?.state === 'pending') return awaitDraft(context, run, run.gate, pull);
  const writes: Write[] = [
    { kind: 'stage', stage: rescued ? 'rescued' : 'review' },
    ...(rescued ? [rescueComment(run, pull.id, tracker.linkPull ? pull.url : null)] : []),
  ];
  const verdict = rescued
    ? {
        outcome: 'rescued' as const,
        reason: 'step_cap' as const,
        detail: [run.ending?.detail, run.detail ?? []].flat().join('\n'),
      }
    : { outcome: 'completed' as const, reason: null, detail: run.detail };
  store.transaction(() => {
    noteOpened(context, run, pull, resultSha);
    endRun(context, run.id, () => ({ ...verdict, writes, keep: rescued, pull: pull.id }));
  });
}

function isRescue({ ending }: Run): boolean {
  return ending?.kind === 'step_cap';
}

function noteOpened(context: Context, { id, tracker, item }: Run, pull: Pull, head: string): void {
  const { store, record } = context;
  store.pulls.put(tracker, { ...pull, item });
  claimHead(context, pull.id, head);
  enterReview(context, { ...pull, item });
  store.outbox.add(tracker, item, { kind: 'label_pull', pull: pull.id, draft: pull.draft });
  record(SIGNALBOX, 'pull.opened', { item, run: id, pull: pull.id, head, draft: pull.draft });
}

function awaitDraft(context: Context, run: Run, gate: LoopGate, pull: Pull): void {
  const { store, clock, forge, config } = context;
  // The first look is put off, or the quickest check might be taken for all there are.
  const lookAt = clock() + (forge.runsChecks ? config.tracker.poll_seconds * SECOND : 0);
  store.transaction(() => {
    noteOpened(context, run, pull, gate.commit);
    backToGate(context, run, { ...gate, draft: { pull: pull.id, waitedMs: 0, lookAt } });
  });
}

function backToGate({ store }: Context, { id }: Run, gate: LoopGate | undefined): void {
  store.runs.update(id, ({ phase }) =>
    phase === 'publishing' ? { phase: 'verifying', gate, publishFailure: null } : null,
  );
}

export function withhold(context: Context, run: Run, item: Item, found: SecretFinding[]): void {
  context.store.runs.update(run.id, ({ phase, cancellation, secrets }) => {
    if (phase !== 'publishing' || cancellation) return null;
    placeHold(context, item, { causes: [{ kind: 'secret', run: run.id, findings: found }], estimate: null });
    return { publishFailure: null, secrets: { found, cleared: secrets?.cleared ?? [] } };
  });
}

/** Commits what the agent left uncommitted, and returns the head, which must differ from the base. */
export async function commitWork(
  context: Context,
  run: Run,
  message = commitMessage(run, isRescue(run)),
): Promise<string> {
  const { git } = context;
  const { path, localBranch, baseSha } = run.workspace;
  const worktree = withoutSecrets(context, await worktreeOf(gitFor(context, run.id), run));
  // After a failure a person has been sent here, and a lock may be theirs.
  if (run.publishFailure === null) await clearStaleLocks(worktree);
  // A person may have been at work in the worktree while it waited.
  const flaw = await tidyHead(worktree, localBranch);
  if (flaw !== null) throw new Refusal(flaw, `Settle that in ${path}.`);
  const committed = await commitAll(worktree, message, run.workspace);
  const sha = run.job ? await defuseCommits(worktree, run, committed, message) : committed;
  // A merge is a change in itself.
  if (run.purpose !== 'resolve' && (await treeOf(git, sha)) === (await treeOf(git, baseSha))) {
    throw new Refusal('The commit holds no change; a hook may have undone it.', `Look in ${path}, or kill ${run.id}.`);
  }
  return sha;
}

/** What reviewers have been asked to look at is never replaced, nor given unfinished work. */
async function refuseIfInReview({ forge, git }: Context, run: Run, sha: string, isDraft: boolean): Promise<void> {
  const pull = await forge.findOpen(run.workspace.branch);
  if (!pull || pull.draft || pull.headSha === sha || (!isDraft && (await isAncestor(git, pull.headSha, sha)))) return;
  throw new Refusal(
    `Pull request ${formatId(pull.id)} is open for review on ${pull.branch}, and this run's work would overwrite it.`,
    `Close it or make it a draft, or kill ${run.id}.`,
  );
}

async function openPull(context: Context, run: Run, itemUrl: string | null, draft: boolean): Promise<Pull> {
  const { store, forge, secrets } = context;
  const loop = run.loop && viewLoop(context, loopOf(context, run.loop));
  const { branch, base } = run.workspace;
  const reuse = store.pulls.openOfItem(run.tracker, run.item)?.id ?? null;
  const pull = { branch, base, title: pullTitle(run), draft, reuse };
  try {
    return await forge.open({ ...pull, body: secrets.redact(pullBody(run, itemUrl, draft, loop)) });
  } catch (error) {
    if (!(error instanceof TrackerError) || error.fault !== 'rejected' || run.progress.report === '') throw error;
    return forge.open({
      ...pull,
      body: secrets.redact(
        pullBody(run, itemUrl, draft, loop, `The agent's report could not be posted. See run ${run.id}.`),
      ),
    });
  }
}
