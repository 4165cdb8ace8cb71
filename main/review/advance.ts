// The phases of an errand's run, where they differ from those of a run that implements an item.
import { writeFileSync } from 'node:fs';
import { advanceItem, advanceRun, type Phases, pruneRuns } from '../dispatch/advance.ts';
import { planLaunch } from '../dispatch/agent-plan.ts';
import { worktreeOf } from '../dispatch/confined.ts';
import { endRun, failRun } from '../dispatch/end.ts';
import { examineWork } from '../dispatch/examine.ts';
import { handToPublishing } from '../dispatch/conclude.ts';
import { launchRun, type OnCleared } from '../dispatch/prepare.ts';
import { type Context, gitFor, type Project } from '../dispatch/project.ts';
import { withoutSuspects } from '../dispatch/secret-scan.ts';
import { maskInstructions } from '../git/mask.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { Keepers } from '../keeper/launch.ts';
import type { Errand } from '../model/errand.ts';
import { verdictOn } from '../model/outcome.ts';
import type { Ending, Run } from '../model/run.ts';
import { findFork, makeErrandWorktree, makeReviewClone } from './checkouts.ts';
import { unsettledConflicts } from './conflicts.ts';
import { errandPrompt, reviewPrompt, reviewTemplateDigest } from './prompts.ts';
import { pushErrand } from './push.ts';
import { settlePull } from './settle.ts';
import { verdictOf } from './verdict.ts';

/** Does whatever is next for an item's runs, whether or not the live one is an errand. */
export async function advanceWithErrands(
  project: Project,
  keepers: Keepers,
  tracker: string,
  item: string,
): Promise<void> {
  const run = project.store.runs.latestOfItem(tracker, item);
  if (!run?.errand) return advanceItem(project, keepers, tracker, item);
  await advanceRun(project, keepers, run, phasesOf(run.errand));
  if (run.phase === 'running') await pruneRuns(project, tracker, item);
  // No tick looks at a pull request that is no longer open.
  const isOver = project.store.pulls.get(tracker, run.errand.pull)?.state !== 'open';
  const context = isOver ? await project.connect() : null;
  if (context?.tracker.key === tracker) await settlePull(context, run.errand.pull);
}

function phasesOf(errand: Errand): Phases {
  const isReview = errand.kind === 'review';
  return {
    plan: (context, run, onCleared) => (isReview ? planReview : planFix)(context, run, errand, onCleared),
    conclude: (project, run, ending) => (isReview ? concludeReview : concludeFix)(project, run, errand, ending),
    publish: (context, run) => pushErrand(context, run, errand),
  };
}

/** Setup is left to the reviewer: it is the head's code, and could put back what was masked before the agent had loaded. */
async function planReview(context: Context, run: Run, errand: Errand, onCleared: OnCleared): Promise<void> {
  const [cleared, git] = await Promise.all([planLaunch(context, run.item, run), gitFor(context, run.id).inert()]);
  onCleared(cleared);
  const job = cleared.terms && { id: run.id, worktree: run.workspace.path, terms: cleared.terms, git };
  const fork = await findFork(context, git, run, errand);
  const masked = await maskInstructions(git, fork, errand.head);
  const prompt = await reviewPrompt(context, git, run, errand, { base: fork, masked: masked.paths });
  await makeReviewClone(context, git, { run, errand, job }, { name: run.workspace.base, sha: fork }, masked);
  context.store.runs.update(run.id, () => ({ templateDigest: reviewTemplateDigest(context) }));
  const workspace = { ...run.workspace, localBranch: errand.branch, baseSha: fork };
  await launchRun(context, run, { cleared, workspace, job, prompt, setsUp: false, session: null });
}

/** A conflict or a red check may lie in what setup does, so there the agent runs it. */
async function planFix(context: Context, run: Run, errand: Errand, onCleared: OnCleared): Promise<void> {
  const cleared = await planLaunch(context, run.item, run);
  onCleared(cleared);
  const { terms } = cleared;
  const job = terms && { id: run.id, worktree: run.workspace.path, terms, git: await gitFor(context, run.id).inert() };
  const setsUp = errand.kind === 'remediate' || errand.kind === 'follow_up';
  const prompt = await errandPrompt(context, run, errand, setsUp);
  const workspace = await makeErrandWorktree(context, run, errand, job);
  await launchRun(context, run, { cleared, workspace, job, prompt, setsUp, session: null });
}

async function concludeReview(project: Project, run: Run, { head }: Errand, { kind, detail }: Ending): Promise<void> {
  if (kind !== 'finished') return failRun(project, run.id, kind, detail);
  const judged = verdictOf(run, head);
  if ('flaw' in judged) return failRun(project, run.id, 'bad_verdict', judged.flaw);
  const clean = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? withoutSuspects(project, value) : value;
  const sidecar = JSON.stringify(judged, clean, 2);
  writeFileSync(new RunFolder(run.folder).path('verdict.json'), `${sidecar}\n`);
  const verdict = JSON.parse(sidecar) as typeof judged;
  endRun(project, run.id, ({ cancellation }) =>
    cancellation ? null : { outcome: 'completed', reason: null, detail: null, verdict, writes: [], keep: false },
  );
}

/** Unfinished work is kept, and never pushed. */
async function concludeFix(project: Project, run: Run, errand: Errand, ending: Ending): Promise<void> {
  if (ending.kind !== 'finished') return failRun(project, run.id, ending.kind, ending.detail);
  const work = await examineWork(project, run);
  if ('flaw' in work) return failRun(project, run.id, 'unusable_worktree', work.flaw);
  const unsettled =
    errand.kind === 'resolve' ? await unsettledConflicts(await worktreeOf(project.git, run), run, errand) : null;
  if (unsettled !== null) return failRun(project, run.id, 'unusable_worktree', unsettled);
  const detail = work.caveats.join('\n') || null;
  const verdict = verdictOn(ending, run.progress, work.changed);
  if (verdict.reason !== null) return failRun(project, run.id, verdict.reason, verdict.detail);
  // A conflict with no markers can be settled by accepting what git left.
  if (work.changed || errand.kind === 'resolve') return handToPublishing(project, run, ending, detail);
  endRun(project, run.id, ({ cancellation }) =>
    cancellation ? null : { outcome: 'no_changes', reason: null, detail, writes: [], keep: detail !== null },
  );
}
