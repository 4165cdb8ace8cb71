import { clearStaleLocks, commitAll, pushWithLease, tidyHead } from '../git/commit.ts';
import type { Git } from '../git/git.ts';
import { isAncestor, treeOf } from '../git/refs.ts';
import { isStopped } from '../governance/latch.ts';
import { type Actor, SIGNALBOX } from '../model/audit.ts';
import type { SecretFinding } from '../model/holds.ts';
import { formatId } from '../model/ids.ts';
import type { Item, Pull } from '../model/item.ts';
import { describeProblem, problemOf, Refusal, TrackerError } from '../model/problem.ts';
import { isWithheld, type Run } from '../model/run.ts';
import { firstLine } from '../model/text.ts';
import { backoff, MINUTE, SECOND } from '../model/time.ts';
import type { Write } from '../model/writes.ts';
import { cancelRun, sweepRun } from './cancel.ts';
import { endRun } from './end.ts';
import { liftHold, placeHold } from './holds.ts';
import { commitMessage, pullBody, pullTitle, rescueComment } from './posts.ts';
import { type Context, gitFor, type Project, withoutSecrets } from './project.ts';
import { scanWork, withoutSuspects } from './secret-scan.ts';
import { refreshItem } from './sync.ts';

/** Commits, pushes and opens the pull request. Every step can be repeated, and a failure leaves the work waiting. */
export async function publishRun(context: Context, run: Run): Promise<void> {
  try {
    await publish(context, run);
  } catch (error) {
    const failures = (run.publishFailure?.failures ?? 0) + 1;
    const retryAt = context.clock() + backoff(failures, 5 * SECOND, 5 * MINUTE);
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

  const { path, branch, leaseSha } = run.workspace;
  const rescued = run.ending?.kind === 'step_cap';
  const worktree = gitFor(context, run.id).inWorktree(path);
  // A driver that died here may have left its git running.
  await sweepRun(context, run);
  // After a failure a person has been sent here, and a lock may be theirs.
  if (run.publishFailure === null) await clearStaleLocks(worktree);
  const resultSha = await commitWork(context, run, withoutSecrets(context, worktree), rescued);
  await refuseIfInReview(context, run, resultSha, rescued);
  const found = await scanWork(context, run, resultSha);
  if (found.length > 0) return withhold(context, run, item, found);
  if (store.runs.get(run.id)?.cancellation) return;
  if (forge.remote !== null) await pushWithLease(worktree, forge.remote, resultSha, branch, leaseSha);
  const isWanted = store.runs.update(run.id, ({ workspace, phase, cancellation }) =>
    phase === 'publishing' && !cancellation ? { workspace: { ...workspace, resultSha, leaseSha: resultSha } } : null,
  );
  if (!isWanted || isStopped(store)) return;

  const pull = await openPull(context, run, rescued);
  const writes: Write[] = [
    { kind: 'label_pull', pull: pull.id, draft: pull.draft },
    { kind: 'stage', stage: rescued ? 'rescued' : 'review' },
    ...(rescued ? [rescueComment(run, pull.id)] : []),
  ];
  const verdict = rescued
    ? {
        outcome: 'rescued' as const,
        reason: 'step_cap' as const,
        detail: [run.ending?.detail, run.detail ?? []].flat().join('\n'),
      }
    : { outcome: 'completed' as const, reason: null, detail: run.detail };
  store.transaction(() => {
    store.pulls.put(tracker.key, { ...pull, item: run.item });
    context.record(SIGNALBOX, 'pull.opened', {
      item: run.item,
      run: run.id,
      pull: pull.id,
      head: resultSha,
      draft: pull.draft,
    });
    endRun(context, run.id, () => ({ ...verdict, writes, keep: rescued, pull: pull.id }));
  });
}

function withhold(context: Context, run: Run, item: Item, found: SecretFinding[]): void {
  context.store.runs.update(run.id, ({ phase, cancellation, secrets }) => {
    if (phase !== 'publishing' || cancellation) return null;
    placeHold(context, item, { causes: [{ kind: 'secret', run: run.id, findings: found }], estimate: null });
    return { publishFailure: null, secrets: { found, cleared: secrets?.cleared ?? [] } };
  });
}

async function commitWork({ git }: Context, run: Run, worktree: Git, rescued: boolean): Promise<string> {
  const { path, localBranch, baseSha } = run.workspace;
  // A person may have been at work in the worktree while it waited.
  const flaw = await tidyHead(worktree, localBranch);
  if (flaw !== null) throw new Refusal(flaw, `Settle that in ${path}.`);
  const sha = await commitAll(worktree, commitMessage(run, rescued), run.workspace);
  if ((await treeOf(git, sha)) === (await treeOf(git, baseSha))) {
    throw new Refusal('The commit holds no change; a hook may have undone it.', `Look in ${path}, or kill ${run.id}.`);
  }
  return sha;
}

/** What reviewers have been asked to look at is never replaced, nor given unfinished work. */
async function refuseIfInReview({ forge, git }: Context, run: Run, sha: string, rescued: boolean): Promise<void> {
  const pull = await forge.findOpen(run.workspace.branch);
  if (!pull || pull.draft || pull.headSha === sha || (!rescued && (await isAncestor(git, pull.headSha, sha)))) return;
  throw new Refusal(
    `Pull request ${formatId(pull.id)} is open for review on ${pull.branch}, and this run's work would overwrite it.`,
    `Close it or make it a draft, or kill ${run.id}.`,
  );
}

async function openPull({ store, forge, secrets }: Context, run: Run, draft: boolean): Promise<Pull> {
  const { branch, base } = run.workspace;
  const reuse = store.pulls.openOfItem(run.tracker, run.item)?.id ?? null;
  const pull = { branch, base, title: pullTitle(run), draft, reuse };
  try {
    return await forge.open({ ...pull, body: secrets.redact(pullBody(run, draft)) });
  } catch (error) {
    if (!(error instanceof TrackerError) || error.fault !== 'rejected' || run.progress.report === '') throw error;
    return forge.open({
      ...pull,
      body: secrets.redact(pullBody(run, draft, `The agent's report could not be posted. See run ${run.id}.`)),
    });
  }
}
