import { commitAll, pushWithLease } from '../git/commit.ts';
import { isStopped } from '../governance/latch.ts';
import type { Pull } from '../model/item.ts';
import { describeProblem, problemOf, Refusal, TrackerError } from '../model/problem.ts';
import type { Run } from '../model/run.ts';
import { backoff, MINUTE, SECOND } from '../model/time.ts';
import type { Write } from '../model/writes.ts';
import { cancelRun, sweepRun } from './cancel.ts';
import { endRun } from './end.ts';
import { commitMessage, pullBody, pullTitle, rescueComment } from './posts.ts';
import { type Context, gitFor, type Project } from './project.ts';
import { refreshItem } from './sync.ts';

/** Commits, pushes and opens the pull request. Every step can be repeated, and a failure leaves the work waiting. */
export async function publishRun(context: Context, run: Run): Promise<void> {
  try {
    await publish(context, run);
  } catch (error) {
    const failures = (run.publishFailure?.failures ?? 0) + 1;
    const retryAt = context.clock() + backoff(failures, 5 * SECOND, 5 * MINUTE);
    const publishFailure = { output: describeProblem(problemOf(error)), failures, retryAt };
    context.store.runs.update(run.id, ({ phase }) => (phase === 'publishing' ? { publishFailure } : null));
  }
}

/** Ends the back-off of a run that waits to be published. False for any other run. */
export function retryPublishing({ store }: Project, id: string): boolean {
  const due = ({ publishFailure }: Run): Partial<Run> | null =>
    publishFailure && { publishFailure: { ...publishFailure, retryAt: 0 } };
  return store.runs.update(id, due) !== null;
}

async function publish(context: Context, run: Run): Promise<void> {
  const { store, tracker, forge } = context;
  if (run.tracker !== tracker.key) {
    throw new Refusal(`This run belongs to the tracker ${run.tracker}.`, 'Set tracker.type back to publish it.');
  }
  const item = await refreshItem(context, run.item);
  if (item?.state !== 'open') return cancelRun(context, run.id, 'item_closed');

  const { path, branch, baseSha, baselineTree, leaseSha } = run.workspace;
  const rescued = run.ending?.kind === 'step_cap';
  const worktree = gitFor(context, run.id).inWorktree(path);
  // A driver that died here may have left its git running.
  await sweepRun(context, run);
  const setup = baselineTree === null ? null : { from: baseSha, tree: baselineTree };
  const resultSha = await commitAll(worktree, commitMessage(run, rescued), setup);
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
    ? { outcome: 'rescued' as const, reason: 'step_cap' as const, detail: run.ending?.detail ?? null }
    : { outcome: 'completed' as const, reason: null, detail: null };
  store.transaction(() => {
    store.pulls.put(tracker.key, { ...pull, item: run.item });
    endRun(context, run.id, () => ({ ...verdict, writes, keep: rescued, pull: pull.id }));
  });
}

async function openPull({ store, forge }: Context, run: Run, draft: boolean): Promise<Pull> {
  const { branch, base } = run.workspace;
  const reuse = store.pulls.openOfItem(run.tracker, run.item)?.id ?? null;
  const pull = { branch, base, title: pullTitle(run), draft, reuse };
  try {
    return await forge.open({ ...pull, body: pullBody(run, draft) });
  } catch (error) {
    if (!(error instanceof TrackerError) || error.fault !== 'rejected' || run.progress.report === '') throw error;
    return forge.open({
      ...pull,
      body: pullBody(run, draft, `The agent's report could not be posted. See run ${run.id}.`),
    });
  }
}
