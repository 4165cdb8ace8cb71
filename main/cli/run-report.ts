import { type Errand, ERRAND_WORDS } from '../model/errand.ts';
import { formatId } from '../model/ids.ts';
import { phasesOf } from '../model/job.ts';
import { shortSha } from '../model/merging.ts';
import { formatMoney, toUsd } from '../model/money.ts';
import { describeProof } from '../model/proof.ts';
import { realToolCalls, resultOf, stubOf } from '../model/result.ts';
import { attemptCount, costOf, isCostIncomplete, isWithheld, type Run } from '../model/run.ts';
import { noteOnClone } from '../model/sandbox.ts';
import { plural } from '../model/text.ts';
import { EXIT, type ExitCode } from './command.ts';
import { describeVerdict } from './review-report.ts';
import { indent } from './terminal.ts';

/** A run as scripts see it. */
export function runJson(run: Run): Record<string, unknown> {
  const { id, item, purpose, outcome, reason, progress, workspace } = run;
  const cost = costOf(progress);
  return {
    id,
    item,
    purpose,
    outcome,
    reason: reason ?? (isWithheld(run) ? 'possible_secret' : run.publishFailure && 'publish_failed'),
    costUsd: cost === null ? null : toUsd(cost),
    costIsComplete: !isCostIncomplete(progress),
    steps: progress.steps,
    attempts: attemptCount(progress),
    branch: workspace.branch,
    worktree: workspace.path,
    worktreeKept: workspace.kept,
    workInSandbox: workspace.isInClone === true,
    keptClone: (workspace.kept && workspace.keptClone) || null,
    savedRefs: workspace.savedRefs,
    title: run.title,
    phase: run.phase,
    detail: run.publishFailure?.output ?? run.detail,
    harness: run.harness,
    result: resultOf(run).word,
    stubbed: stubOf(run),
    realToolCalls: realToolCalls(run),
    job: run.job
      ? { id: run.job.id, workflow: run.job.workflow, phases: phasesOf(run), proof: run.proof ?? null }
      : null,
    ...run.route,
    billing: run.billing,
    sandbox: run.sandbox ?? null,
    pod: progress.pod ?? null,
    about: run.errand ? { pr: run.errand.pull, head: run.errand.head } : null,
    verdict: run.verdict ?? null,
    capUsd: toUsd(run.caps.budgetMicros),
    maxSteps: run.caps.steps,
    tokens: progress.tokens,
    pr: run.pull,
    loop: run.loop?.id ?? null,
    approvedBy: run.grant?.by ?? null,
    logs: run.folder,
    createdAt: new Date(run.createdAt).toISOString(),
    endedAt: run.endedAt === null ? null : new Date(run.endedAt).toISOString(),
  };
}

export function runState(run: Run): string {
  if (run.outcome) return resultOf(run).word.toLowerCase();
  if (isWithheld(run)) return 'held';
  return run.phase === 'publishing' && run.publishFailure ? 'not published' : run.phase;
}

export function runCost({ progress, harness, billing }: Run): string {
  const note = harness === 'replay' ? ' replayed' : billing === 'subscription' ? ' at list price' : '';
  return `${progress.undercounted ? 'at least ' : ''}${progress.unmetered ? 'unmetered' : formatMoney(progress.costMicros)}${note}`;
}

/** How a run came out, and what to do next. */
export function describeRun(run: Run): string[] {
  const { workspace, progress } = run;
  const details = [
    run.pull &&
      `${run.outcome === 'rescued' ? 'Draft pull request' : 'Pull request'} ${formatId(run.pull)}, on ${workspace.branch}`,
    run.errand && describeErrand(run, run.errand),
    run.verdict && describeVerdict(run.verdict).join('\n'),
    run.harness === 'live' && (resultOf(run).why ?? describeProof(run)),
    run.publishFailure?.output ?? run.detail,
    isWithheld(run)
      ? `Its work may hold a secret, and is not published. See signalbox inbox ${run.item}`
      : run.phase === 'publishing' && `The work is finished and waits to be published: signalbox retry ${run.item}`,
    workspace.kept &&
      run.outcome !== 'completed' &&
      (run.outcome !== 'no_changes' || run.detail !== null) &&
      `Worktree: ${workspace.path}`,
    run.phase === 'ended' && noteOnClone(workspace, progress.pod !== undefined),
  ];
  return [
    `${run.id} ${formatId(run.item)} ${runState(run)} · ${runCost(run)} · ${plural(progress.steps, 'step')}${run.sandbox ? ' · confined' : ''} · ${run.title}`,
    ...details.flatMap((detail) => (detail ? indent(detail) : [])),
  ];
}

function describeErrand({ outcome, workspace: { resultSha } }: Run, { kind, pull, head }: Errand): string {
  const pushed = outcome === 'completed' && resultSha !== null ? `, pushed as ${shortSha(resultSha)}` : '';
  return `The ${ERRAND_WORDS[kind].noun} for pull request ${formatId(pull)} at ${shortSha(head)}${pushed}`;
}

export function exitCodeFor(runs: Run[]): ExitCode {
  if (runs.some(({ outcome }) => outcome === 'refused')) return EXIT.couldNotRun;
  const isFine = (run: Run): boolean => run.outcome === 'completed' || run.outcome === 'no_changes' || isWithheld(run);
  return runs.every(isFine) ? EXIT.fine : EXIT.trouble;
}
