import { rmSync } from 'node:fs';
import type { Executor } from '../executors/executor.ts';
import { KEEPER_VARIABLE } from '../executors/markers.ts';
import { problemOf } from '../model/problem.ts';
import type { Ending } from '../model/run.ts';
import { knownSecrets, longestFirst } from '../model/secrets.ts';
import { isNeverPassed } from '../runners/environment.ts';
import { runAttempts } from './attempts.ts';
import { recordBaseline, runCommands } from './commands.ts';
import type { RunFolder } from './folder.ts';
import { Journal } from './journal.ts';
import { pacedSave } from './pace.ts';
import type { Keeping } from './supervise.ts';
import { Sweeper } from './sweeper.ts';
import { venueOf } from './venue.ts';
import { Watchdog } from './watchdog.ts';

const BEAT_MS = 100;

/** Carries out the plan in a claimed folder, and records how it ended. In a pod it is given the executor. */
export async function keep(folder: RunFolder, driversSecrets: string[], inPod?: Executor): Promise<void> {
  const plan = folder.plan();
  const inherited = Object.entries(process.env).filter(([name]) => name !== KEEPER_VARIABLE && !isNeverPassed(name));
  const env = Object.fromEntries(inherited);
  const secrets = longestFirst([...knownSecrets(env), ...driversSecrets]);
  const venue = venueOf(plan, folder, env, inPod);
  const journal = new Journal(folder, Date.now, secrets, () => venue.relay());
  const watchdog = new Watchdog(plan, folder, journal.progress);
  const sweeper = new Sweeper(plan, watchdog);
  const keeping: Keeping = { plan, folder, venue, secrets, clock: Date.now, journal, watchdog, sweeper };

  // An agent must not go on unmetered, so a keeper that cannot do its job, on a full disk say, ends it.
  journal.onFull = (error) =>
    watchdog.halt({ kind: 'keeper_died', detail: `The keeper failed: ${problemOf(error).message}` });
  process.on('uncaughtException', journal.onFull);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    process.on(signal, () => {
      watchdog.checkOrders();
      watchdog.halt({ kind: 'interrupted', detail: `The keeper was sent ${signal}.` });
    });
  }
  let lastBeat = performance.now();
  const saveIfDue = pacedSave(journal);
  setInterval(() => {
    const now = performance.now();
    watchdog.beat(now - lastBeat);
    lastBeat = now;
    saveIfDue(now);
  }, BEAT_MS);

  journal.notice(`Keeper ${process.argv[1]} started as process ${process.pid}.`);
  journal.save();
  const ending = await carryOut(keeping);
  rmSync(folder.path('guard-cache'), { recursive: true, force: true });
  await journal.saveOnceRoom();
  if (ending.kind !== 'finished') journal.notice(ending.detail.split('\n', 1)[0] ?? '', 'warning');
  journal.state.ending = ending;
  await journal.saveOnceRoom();
  await sweeper.finish();
}

async function carryOut(keeping: Keeping): Promise<Ending> {
  const { plan, folder, journal, watchdog } = keeping;
  const failure = await runCommands(keeping);
  if (failure || !plan.agent) return failure ?? { kind: 'finished', detail: '' };
  if (plan.commands.length > 0) journal.state.baselineTree = await recordBaseline(keeping);
  watchdog.checkOrders();
  return watchdog.ending ?? runAttempts(keeping, plan.agent, folder.text('prompt.md'));
}
