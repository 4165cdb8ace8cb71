import { existsSync } from 'node:fs';
import { isStopped } from '../governance/latch.ts';
import { isTrusted } from '../governance/trust.ts';
import { refuseMissingProtections } from '../config/reserved.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { Keepers } from '../keeper/launch.ts';
import type { KnownPull } from '../model/item.ts';
import { describeProblem, problemOf } from '../model/problem.ts';
import type { Ending } from '../model/run.ts';
import type { StoredCheck } from '../store/checks.ts';
import { sweepRun } from './cancel.ts';
import { planFor } from './keeper-plan.ts';
import { capsFor } from './order.ts';
import { diskShortage, placesFor } from './places.ts';
import { type Context, gitFor } from './project.ts';

/** Runs `commands.ci` on each new head of a forge that has no checks, one at a time, in a checkout of its own. */
export async function advanceChecks(context: Context, keepers: Keepers): Promise<void> {
  const { store } = context;
  for (const check of store.checks.running()) {
    const folder = new RunFolder(check.folder);
    // With no plan, the driver that began it died. It is begun again.
    const ending = existsSync(folder.path('plan.json')) ? keepers.tend(folder).ending : 'void';
    if (ending) await endCheck(context, check, ending);
  }
  const pull = store.checks.running().length === 0 ? nextToCheck(context) : null;
  if (pull) await beginCheck(context, pull);
}

function nextToCheck(context: Context): KnownPull | null {
  const { store, tracker, forge, config } = context;
  if (forge.runsChecks || !config.commands.ci?.trim() || !isTrusted(store)) return null;
  if (isStopped(store) || store.settings.get('pause') !== null) return null;
  const pull = store.pulls.open(tracker.key).find(({ draft, headSha }) => !draft && !store.checks.ofCommit(headSha));
  return pull && diskShortage(context) === null ? pull : null;
}

async function beginCheck(context: Context, { headSha, item }: KnownPull): Promise<void> {
  const { store, config, sharedGit } = context;
  refuseMissingProtections(config);
  const check = store.checks.insert((id) => ({
    id,
    headSha,
    state: 'running',
    output: '',
    ...placesFor(context, id, 'check'),
  }));
  try {
    await sharedGit.addWorktree(gitFor(context, check.id), check.worktree, headSha, null);
  } catch (error) {
    return endCheck(context, check, { kind: 'setup_failed', detail: describeProblem(problemOf(error)) });
  }
  const plan = await planFor(context, {
    id: check.id,
    item,
    purpose: 'check',
    cwd: check.worktree,
    caps: capsFor(config, 'medium'),
    passEnv: config.agent.pass_env,
    commands: { setup: config.commands.setup, check: config.commands.ci },
    agent: null,
  });
  new RunFolder(check.folder).writePlan(plan, '');
  store.announce();
}

async function endCheck(context: Context, check: StoredCheck, ending: Ending | 'void'): Promise<void> {
  const { store, git, sharedGit } = context;
  const wasStopped = isStopped(store) || new RunFolder(check.folder).cancellation() !== null;
  await sweepRun(context, check);
  await sharedGit.removeWorktree(git, check.worktree);
  if (ending !== 'void' && ending.kind === 'finished') store.checks.put({ ...check, state: 'passed' });
  else if (ending === 'void' || wasStopped || ending.kind === 'interrupted') store.checks.remove(check);
  else store.checks.put({ ...check, state: 'failed', output: ending.detail });
}
