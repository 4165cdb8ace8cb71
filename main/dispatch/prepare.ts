import { readFileSync } from 'node:fs';
import { mayPass } from '../cluster/place.ts';
import { digestOf } from '../governance/approval.ts';
import { breakerFor } from '../governance/estimate.ts';
import { isStopped } from '../governance/latch.ts';
import { RunFolder } from '../keeper/folder.ts';
import { SIGNALBOX } from '../model/audit.ts';
import { formatId } from '../model/ids.ts';
import { describeProblem, problemOf, TrackerError } from '../model/problem.ts';
import type { Run, Workspace } from '../model/run.ts';
import type { KitProgram } from '../model/sandbox.ts';
import { MissingProgram } from '../runners/program.ts';
import { confinementOf } from '../sandbox/terms.ts';
import { CASSETTE_INSIDE, type Cleared, planLaunch } from './agent-plan.ts';
import { cancelRun } from './cancel.ts';
import { holdsClaim, JUST_NOW_MS } from './claim/readings.ts';
import { collect } from './collect.ts';
import { type Job, makeBox, openBox, refreshBox } from './confined.ts';
import { failRun, refuseRun } from './end.ts';
import { planFor } from './keeper-plan.ts';
import { restoreIfGone } from './loop-worktree.ts';
import { type Context, gitFor, type Project } from './project.ts';
import { buildPrompt } from './prompt.ts';
import { requireItem } from './sync.ts';
import { inheritWorkspace, makeWorkspace } from './worktree.ts';

export type OnCleared = (cleared: Cleared) => void;

/** Takes an admitted run to the point where a keeper can start. It waits for the claim, and can be repeated. */
export async function prepareRun(
  context: Context,
  run: Run,
  plan = writePlan,
  onCleared: OnCleared = () => {},
): Promise<void> {
  const { store, tracker } = context;
  if (run.tracker !== tracker.key) return refuseRun(context, run, `The tracker changed from ${run.tracker}.`);
  const [claim] = run.errand ? [] : store.outbox.pending(run.tracker, run.item);
  if (claim?.error) return refuseRun(context, run, claim.error);
  if (claim || !(await holdsClaim(context, run.item, JUST_NOW_MS))) return;
  try {
    await plan(context, run, onCleared);
  } catch (error) {
    const detail = describeProblem(problemOf(error));
    if (isStopped(store)) await cancelRun(context, run.id, 'stopped');
    // The run waits for its cluster, as one that has started does.
    else if (mayPass(error)) throw error;
    else if (error instanceof TrackerError) refuseRun(context, run, detail);
    else failRun(context, run.id, error instanceof MissingProgram ? 'missing_cli' : 'setup_failed', detail);
  }
}

async function writePlan(context: Context, run: Run, onCleared: OnCleared): Promise<void> {
  const { store, config } = context;
  const item = await requireItem(context, run.item);
  if (item.assignee?.isSelf === false)
    return refuseRun(context, run, `${formatId(item.id)} is assigned to ${item.assignee.name}.`);
  if (run.grant && run.grant.textDigest !== digestOf(item))
    return refuseRun(context, run, 'It was edited after it was approved, and needs a new approval.');
  if (run.waiver && run.waiver.textDigest !== digestOf(item))
    return refuseRun(context, run, 'It was edited after it was marked ready, and needs an approval.');
  if (run.waiver && !config.sandbox.enabled)
    return refuseRun(context, run, 'Its author has no write access, so without the sandbox it needs an approval.');
  const cleared = await planLaunch(context, run.item, run);
  onCleared(cleared);
  const { terms } = cleared;
  const last = run.continues === null ? null : store.runs.get(run.continues);
  const kept = last?.workspace.kept ? await collect(context, last) : last;
  const earlier = run.loop && kept ? await restoreIfGone(context, run, kept) : kept;
  const inherited = run.continues === null ? null : await inheritWorkspace(context, run, earlier);
  const prompt = await buildPrompt(context, item, run, (inherited ?? run.workspace).base);
  const inert = terms && (await gitFor(context, run.id).inert());
  const workspace = inherited ?? (await makeWorkspace(context, run, inert));
  const job = terms && inert && { id: run.id, worktree: workspace.path, terms, git: inert };
  if (job && !inherited) await makeBox(context, job, { name: workspace.base, sha: workspace.baseSha });
  else if (job && (await refreshBox(context, job, workspace))) workspace.setup = 'begun';

  const isSetUp = inherited !== null && workspace.setup === undefined;
  const canResume = earlier?.harness === run.harness && earlier.route.runner === run.route.runner;
  const session = canResume ? earlier.progress.session : null;
  await launchRun(context, run, { cleared, workspace, job, prompt, setsUp: !isSetUp, session });
}

interface Launching {
  cleared: Cleared;
  workspace: Workspace;
  job: Job | null;
  prompt: string;
  setsUp: boolean;
  session: string | null;
}

/** Writes the keeper's plan for a workspace that is ready. */
export async function launchRun(context: Context, run: Run, launching: Launching): Promise<void> {
  const { store, config } = context;
  const { cleared, workspace, job, prompt, setsUp, session } = launching;
  const { agent, passEnv, terms, cassette } = cleared;
  const plan = await planFor(context, {
    ...run,
    cwd: workspace.path,
    breaker: breakerFor(store, run, config.breaker),
    passEnv,
    commands: setsUp ? { setup: config.commands.setup } : {},
    agent: { ...agent, session },
    guard: {
      branch: workspace.localBranch,
      base: workspace.base,
      blockedPatterns: config.security.blocked_patterns,
      blockedPrefixes: config.security.blocked_prefix_patterns,
      blockedExactly: config.security.blocked_exact_patterns,
    },
  });
  const folder = new RunFolder(run.folder);
  const programs: KitProgram[] = [
    'guard',
    ...(['lemonade', 'replay'] as const).filter((name) => name === agent.runner),
  ];
  const files: Record<string, Buffer> =
    job && cassette !== undefined ? { [CASSETTE_INSIDE]: readFileSync(cassette) } : {};
  const branch = run.purpose === 'review' ? null : workspace.localBranch;
  folder.writePlan(job ? await openBox(context, job, { folder, plan, programs, files, branch }) : plan, prompt);
  store.transaction(() =>
    markRunning(context, { ...run, sandbox: terms ? confinementOf(terms) : undefined }, workspace),
  );
}

/** From here on the worktree may hold an agent's work, and is this run's to keep. */
function markRunning({ store, record }: Project, run: Run, workspace: Workspace): void {
  const { sandbox } = run;
  const started = store.runs.update(run.id, (now) => {
    const savedRefs = [...new Set([...workspace.savedRefs, ...now.workspace.savedRefs])];
    const kept = run.purpose !== 'review';
    const own = { ...workspace, savedRefs, kept, isInClone: sandbox && kept };
    return now.phase === 'preparing' ? { phase: 'running', sandbox, workspace: own } : null;
  });
  if (started)
    record(SIGNALBOX, 'run.started', {
      item: run.item,
      run: run.id,
      branch: workspace.branch,
      base: workspace.baseSha,
      ...(sandbox && { runtime: sandbox.runtime, image: sandbox.image }),
    });
  if (started && run.continues !== null) {
    store.runs.update(run.continues, (earlier) => ({
      pruneAt: null,
      workspace: { ...earlier.workspace, kept: false },
    }));
  }
}
