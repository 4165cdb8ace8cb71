import { podRunIn } from '../cluster/pod-run.ts';
import { lostWork } from '../cluster/record.ts';
import { defaultConfig } from '../config/layers.ts';
import type { Config } from '../config/schema.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { KeeperState } from '../keeper/plan.ts';
import { SIGNALBOX } from '../model/audit.ts';
import { claimedBy } from '../model/claim.ts';
import { hasDied } from '../model/job.ts';
import { realToolCalls, stubOf } from '../model/result.ts';
import { canContinue, type Cancellation, CANCELLATIONS, costOf, type Reason, type Run } from '../model/run.ts';
import type { Write } from '../model/writes.ts';
import { recordDenials } from './denials.ts';
import { pauseIfFleetFault } from './faults.ts';
import { dropHold } from './holds.ts';
import { mayRevive } from './job-record.ts';
import { recordIteration, settleLoop } from './loop-record.ts';
import { keptUntil } from './places.ts';
import { failureComment } from './posts.ts';
import type { Project } from './project.ts';
import { withoutSuspects } from './secret-scan.ts';

interface End extends Pick<Run, 'outcome' | 'reason' | 'detail' | 'verdict'>, Partial<Pick<Run, 'workspace'>> {
  writes: Write[];
  /** Whether the worktree stays for `keep_failed_days`. */
  keep: boolean;
  pull?: string;
}

/** Ends a run that is still live, and queues its tracker writes in the same transaction. Any process may. */
export function endRun(project: Project, id: string, decide: (run: Run) => End | null): Run | null {
  const { store, clock } = project;
  return store.transaction(() => {
    const run = store.runs.get(id);
    const end = run && run.phase !== 'ended' && decide(run);
    if (!run || !end) return null;
    const { writes, keep, ...fields } = end;
    const now = clock();
    dropHold(project, run.tracker, run.item, 'unmarked', `Run ${id} has ended`);
    if (run.loop && run.ending === null) recordIteration(project, run, run.loop);
    const { outcome, reason, pull = null } = fields;
    const figures = { costMicros: costOf(run.progress), steps: run.progress.steps, harness: run.harness };
    const proofOfWork = { toolCalls: realToolCalls(run), stubbed: stubOf(run) };
    project.record(SIGNALBOX, 'run.ended', {
      item: run.item,
      run: id,
      outcome,
      reason,
      pull,
      ...figures,
      ...proofOfWork,
    });
    // What becomes of a loop's worktree is up to the loop.
    const pruneAt = !keep || !run.workspace.kept ? now : run.loop ? null : keptUntil(project);
    const attempts = run.progress.attempts.map((attempt) => ({ ...attempt, endedAt: attempt.endedAt ?? now }));
    const progress = { ...run.progress, attempts, parkedUntil: null };
    const ended: Run = { ...run, ...fields, phase: 'ended', endedAt: now, pruneAt, publishFailure: null, progress };
    store.runs.update(id, () => ended);

    // Its labels are now another machine's to change.
    const isLost = run.cancellation === 'taken_over' && pull === null;
    if (run.errand) {
      // It changes no label, unless a possible secret had its item held.
      const pull = run.secrets && store.pulls.get(run.tracker, run.errand.pull);
      const stage = pull?.state !== 'open' ? 'needs_help' : pull.draft ? 'rescued' : 'review';
      if (pull && !isLost) store.outbox.add(run.tracker, run.item, { kind: 'stage', stage });
      return store.runs.get(id);
    }
    // A job speaks through its own comment alone.
    const own = writes.filter(({ kind }) => kind !== 'comment' || !run.job);
    const due = run.loop ? settleLoop(project, ended, run.loop, own) : own;
    if (isLost) return store.runs.get(id);
    store.outbox.add(run.tracker, run.item, ...due.map((write) => unclaiming(ended, write)));
    if (due.some((write) => write.kind === 'stage' && write.stage === 'queued')) {
      const goesOn = run.job && hasDied(ended) && canContinue(ended);
      store.queueNotes.keepChoices(goesOn ? { ...run, continues: id } : run);
    }
    return store.runs.get(id);
  });
}

export function failRun(project: Project, id: string, reason: Reason, cause: string): void {
  const detail = withoutSuspects(project, cause);
  endRun(project, id, (run) => {
    if (run.cancellation) return cancelled(project, run, run.cancellation);
    if (reason === 'paused') return { outcome: 'paused', reason, detail, writes: [], keep: true };
    const end = { outcome: 'failed' as const, reason, detail };
    const failed = { ...run, ...end };
    const isFleetFault = pauseIfFleetFault(project, failed);
    const writes: Write[] = (run.job && hasDied(failed) ? mayRevive(project, failed) : isFleetFault)
      ? [{ kind: 'stage', stage: 'queued' }]
      : [{ kind: 'stage', stage: 'failed' }, failureComment(run, detail)];
    return { ...end, writes, keep: true };
  });
}

export function refuseRun(project: Project, run: Run, cause: string): void {
  const detail = run.errand ? cause : `It could not be claimed, so no agent was started. ${cause}`;
  const writes: Write[] = [{ kind: 'stage', stage: 'queued' }];
  endRun(project, run.id, () => ({ outcome: 'refused', reason: 'claim_failed', detail, writes, keep: false }));
}

/** For a run whose processes are gone. It needs no config and no tracker. */
export function endCancelled(project: Project, id: string, why: Cancellation): Run | null {
  return endRun(project, id, (run) => cancelled(project, run, run.cancellation ?? why));
}

/** Copies what the keeper has measured into the store. */
export function importState(project: Project, run: Run, state: KeeperState | null): void {
  // Setup that is run again, in a restored worktree, finds the agent's work there too.
  const baselineTree = (run.continues === null ? state?.baselineTree : null) ?? run.workspace.baselineTree;
  const isSame =
    baselineTree === run.workspace.baselineTree && JSON.stringify(state?.progress) === JSON.stringify(run.progress);
  if (!state || isSame) return;
  project.store.runs.update(run.id, (stored) =>
    stored.phase === 'running'
      ? { progress: recordDenials(project, stored, state.progress), workspace: { ...stored.workspace, baselineTree } }
      : null,
  );
}

export function configOrDefault({ configSource }: Project): Config {
  return configSource.peek().config ?? defaultConfig();
}

/** A run that was stopped, refused or sent back to the queue before any agent started gives its claim up. */
function unclaiming({ id, outcome, reason, progress, choices }: Run, write: Write): Write {
  if (write.kind !== 'stage' || progress.attempts.length > 0 || choices.pursuit?.kind === 'iterate') return write;
  return outcome === 'refused' || reason === 'stopped' || write.stage === 'queued' ? { ...write, unclaims: id } : write;
}

function cancelled({ store }: Project, { tracker, item, folder }: Run, why: Cancellation): End {
  const stage = why === 'stopped' ? 'queued' : 'unmarked';
  const claim = why === 'taken_over' ? store.claims.get(tracker, item) : null;
  const pod = podRunIn(store.dir, new RunFolder(folder));
  const lost = pod && lostWork(pod);
  const detail = [
    CANCELLATIONS[why],
    claim?.state === 'theirs' ? `${claimedBy(claim)}.` : [],
    lost ? `Its pod could not hand over. ${lost}` : [],
  ]
    .flat()
    .join(' ');
  return { outcome: 'killed', reason: why, detail, writes: [{ kind: 'stage', stage }], keep: true };
}
