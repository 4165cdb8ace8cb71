import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { mayPass } from '../cluster/place.ts';
import { obtainCommit } from '../git/obtain.ts';
import { isStopped } from '../governance/latch.ts';
import { isTrusted } from '../governance/trust.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { Keepers } from '../keeper/launch.ts';
import { type Actor, SIGNALBOX } from '../model/audit.ts';
import type { KnownPull } from '../model/item.ts';
import { leftAfter } from '../model/loop.ts';
import { POD_MISHAPS } from '../model/pod.ts';
import { describeProblem, type Problem, problemOf, Refusal } from '../model/problem.ts';
import type { Ending, Run } from '../model/run.ts';
import { Box } from '../sandbox/box.ts';
import { requireRuntime, type Terms, termsFor } from '../sandbox/terms.ts';
import type { StoredCheck } from '../store/checks.ts';
import { sweepRun } from './cancel.ts';
import { type Job, makeBox, openBox } from './confined.ts';
import { failRun } from './end.ts';
import { planFor } from './keeper-plan.ts';
import { recordGate } from './loop-record.ts';
import { capsFor } from './order.ts';
import { diskShortage, placesFor } from './places.ts';
import { type Context, gitFor } from './project.ts';
import { aboutPull } from './pulls.ts';
import { Round } from './start.ts';

interface Wanted {
  headSha: string;
  item: string;
  command: string | undefined;
  /** The run whose gate it is. */
  run?: Run;
}

/**
 * Runs loops' gates, and `commands.ci` on each new head of a forge that has no checks and for each bug fix's proof, those
 * one at a time. Each has a clean checkout of its own.
 */
export async function advanceChecks(context: Context, keepers: Keepers): Promise<void> {
  const { store } = context;
  for (const check of store.checks.running()) {
    const folder = new RunFolder(check.folder);
    const isOrphan = check.run !== undefined && store.runs.get(check.run)?.phase !== 'verifying';
    // With no plan, the driver that began it died. It is begun again.
    const ending = existsSync(folder.path('plan.json')) && !isOrphan ? keepers.tend(folder).ending : 'void';
    if (ending) await endCheck(context, check, ending);
  }
  for (const gate of gatesToBegin(context)) await beginCheck(context, gate);
  const isFree = store.checks.running().every(({ run }) => run !== undefined);
  const next = isFree ? (nextToCheck(context) ?? nextToProve(context)) : null;
  if (next) await beginCheck(context, { ...next, command: context.config.commands.ci });
}

function gatesToBegin({ store }: Context): Wanted[] {
  return store.runs.live().flatMap((run): Wanted[] => {
    const { phase, gate, item, cancellation } = run;
    if (phase !== 'verifying' || cancellation || gate?.state !== 'pending' || gate.command === null) return [];
    const isBlocked = store.checks.ofCommit(gate.commit)?.state === 'running' || isStopped(store);
    return isBlocked ? [] : [{ headSha: gate.commit, item, command: gate.command, run }];
  });
}

/** The check on a commit. One that has ended counts only for the command that it ran. */
export function checkOf({ store, config }: Context, head: string): StoredCheck | null {
  const check = store.checks.ofCommit(head);
  const isOutdated = check?.command !== undefined && check.state !== 'running' && check.command !== config.commands.ci;
  return isOutdated ? null : check;
}

/** Why no check can start now. */
export function checkHindrance(context: Context): Problem | null {
  const { store, config } = context;
  if (!config.commands.ci?.trim()) return { message: 'There is no commands.ci to run.', fix: 'Set it in the config.' };
  if (!isTrusted(store))
    return { message: 'This project is not trusted, so commands.ci is not run.', fix: 'Run signalbox init.' };
  if (isStopped(store))
    return { message: 'Signalbox is stopped, so commands.ci is not run.', fix: 'Run signalbox resume.' };
  const shortage = diskShortage(context);
  return shortage === null ? null : { message: `${shortage}.`, fix: 'Free some, or lower the limit.' };
}

/** Asks for a check on the head, and forgets one that has ended. */
export function wantCheck(context: Context, pull: KnownPull, actor: Actor): void {
  const { store, tracker, record } = context;
  const hindrance = checkHindrance(context);
  if (hindrance) throw new Refusal(hindrance.message, hindrance.fix);
  store.transaction(() => {
    const last = store.checks.ofCommit(pull.headSha);
    if (last && last.state !== 'running') store.checks.remove(last);
    store.pulls.decide(tracker.key, pull.id, { checkWanted: pull.headSha });
    record(actor, 'pull.changed', { ...aboutPull(pull), check: 'asked for', was: last?.state ?? null });
  });
}

/** Whether an operator waits for a check on that head. Such a one starts on any forge, and during a pause. */
export function isCheckWanted({ store, tracker }: Context, pull: string, head: string): boolean {
  const { order, checkWanted } = store.pulls.decisions(tracker.key, pull);
  return checkWanted === head || (order?.head === head && order.needsOwnCheck);
}

function nextToCheck(context: Context): KnownPull | null {
  const { store, tracker, forge, config } = context;
  if (!config.commands.ci?.trim()) return null;
  const unchecked = store.pulls
    .notCheckedWith(tracker.key, config.commands.ci)
    .filter(({ headSha }) => !checkOf(context, headSha));
  const checksAll = !forge.runsChecks && store.settings.get('pause') === null;
  const pull =
    unchecked.find(({ id, headSha }) => isCheckWanted(context, id, headSha)) ??
    unchecked.find(({ draft }) => checksAll && !draft);
  return pull && checkHindrance(context) === null ? pull : null;
}

function nextToProve(context: Context): Omit<Wanted, 'command'> | null {
  const [wanted] = context.store.jobs
    .live(context.tracker.key)
    .flatMap(({ check, place }) =>
      check && place && !checkOf(context, check) ? { headSha: check, item: place.item } : [],
    );
  return wanted && checkHindrance(context) === null ? wanted : null;
}

async function beginCheck(context: Context, { headSha, item, command, run }: Wanted): Promise<void> {
  const { store, config, sharedGit } = context;
  const shortage = run ? diskShortage(context) : null;
  if (shortage !== null)
    throw new Refusal(`The gate of ${run?.id} waits. ${shortage}.`, 'Free some, or lower the limit.');
  // What a confined agent wrote is checked in a container, even once the sandbox has been switched off.
  const author =
    run ??
    store.runs
      .ofItem(context.tracker.key, item)
      .find(
        ({ pull, purpose, sandbox, workspace }) =>
          purpose !== 'review' && (pull !== null || sandbox !== undefined || workspace.resultSha === headSha),
      );
  const isConfined = config.sandbox.enabled || author?.sandbox !== undefined;
  const terms = isConfined ? await termsFor(context, config, author?.route.runner ?? null) : null;
  // A missing image or a failure to fetch says nothing of the commit, so it is no red check.
  if (terms) await requireRuntime(context.clusters, terms);
  await obtainCommit(context.git, context.forge.remote, headSha);
  const outdated = store.checks.ofCommit(headSha);
  if (outdated) store.checks.remove(outdated);
  const check = store.checks.insert((id) => ({
    id,
    headSha,
    command,
    state: 'running',
    output: '',
    ...placesFor(context, id, 'check'),
    ...(run && { run: run.id, folder: join(run.folder, `gate-${id}`) }),
  }));
  const folder = new RunFolder(check.folder);
  let plan = await planFor(context, {
    id: check.id,
    item,
    purpose: 'check',
    cwd: check.worktree,
    caps: run?.loop ? leftAfter(run, run.loop) : capsFor(config, 'medium'),
    passEnv: config.agent.pass_env,
    commands: { setup: config.commands.setup, check: command },
    agent: null,
  });
  try {
    if (terms)
      plan = await openBox(context, await confineCheck(context, check, terms, author), {
        folder,
        plan,
        programs: [],
        branch: null,
      });
    else await sharedGit.addWorktree(gitFor(context, check.id), check.worktree, headSha, null);
  } catch (error) {
    if (mayPass(error)) throw error;
    return endCheck(context, check, { kind: 'unusable_worktree', detail: describeProblem(problemOf(error)) });
  }
  folder.writePlan(plan, '');
  store.announce();
}

async function confineCheck(context: Context, check: StoredCheck, terms: Terms, author?: Run): Promise<Job> {
  const git = await gitFor(context, check.id).inert();
  const job = { id: check.id, worktree: check.worktree, terms, git };
  const name = author?.workspace.base ?? (await new Round(context, null).baseName());
  const sha = author?.workspace.forkSha ?? author?.workspace.baseSha ?? (await git.text(['rev-parse', 'HEAD']));
  await context.sharedGit.addPlainWorktree(git, check.worktree, check.headSha, null);
  await makeBox(context, job, { name, sha });
  return job;
}

type CheckEnding = Ending | { kind: 'unusable_worktree'; detail: string };

/** These say nothing of the commit, so no agent is paid to mend them. */
const MISHAPS: CheckEnding['kind'][] = ['unusable_worktree', 'keeper_died', 'dispatch_child_died', ...POD_MISHAPS];

async function endCheck(context: Context, check: StoredCheck, ending: CheckEnding | 'void'): Promise<void> {
  const { store, git, sharedGit } = context;
  const wasStopped = isStopped(store) || new RunFolder(check.folder).cancellation() !== null;
  await sweepRun(context, check);
  await new Box(check.worktree).remove();
  await sharedGit.removeWorktree(git, check.worktree);
  const hasPassed = ending !== 'void' && ending.kind === 'finished';
  if (ending === 'void' || (!hasPassed && (wasStopped || ending.kind === 'interrupted')))
    return store.checks.remove(check);
  const { run } = check;
  const wasMishap = MISHAPS.includes(ending.kind);
  if (run !== undefined && wasMishap) {
    return store.transaction(() => {
      store.checks.remove(check);
      failRun(context, run, 'gate_unusable', `The gate could not be run to its end. ${ending.detail}`);
    });
  }
  const state = hasPassed ? 'passed' : 'failed';
  const pull = store.pulls.open(context.tracker.key).find(({ headSha }) => headSha === check.headSha);
  store.transaction(() => {
    const output = hasPassed ? '' : ending.detail;
    const wasCutShort = !hasPassed && ending.kind !== 'check_failed';
    // A gate that ran `commands.ci` stands as the pull request's check too.
    if (run === undefined || check.command === context.config.commands.ci)
      store.checks.put({ ...check, state, output, wasCutShort, wasMishap });
    else store.checks.remove(check);
    const elapsedMs = new RunFolder(check.folder).state()?.progress.elapsedMs ?? 0;
    if (run !== undefined) return recordGate(context, run, { commit: check.headSha, state, output, elapsedMs });
    context.record(SIGNALBOX, 'check.ended', {
      ...(pull && aboutPull(pull)),
      head: check.headSha,
      check: check.id,
      state,
    });
  });
}
