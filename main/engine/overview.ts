import { basename } from 'node:path';
import type { Config } from '../config/schema.ts';
import { configOrDefault } from '../dispatch/end.ts';
import type { Context, Project } from '../dispatch/project.ts';
import { standingsOf } from '../dispatch/standings.ts';
import { harnessInForce, pinnedHarness } from '../governance/harness.ts';
import { isStopped } from '../governance/latch.ts';
import { countSurvivors } from '../governance/stop.ts';
import { isTrusted, trustCovers } from '../governance/trust.ts';
import { toMicros } from '../model/money.ts';
import { type Problem, problemOf, Refusal } from '../model/problem.ts';
import { type Harness, usesSlot } from '../model/run.ts';
import { SECOND, startOfUtcDay } from '../model/time.ts';
import type { Overview, Payer, RefusedWrite } from '../model/views.ts';
import { describeWrite } from '../model/writes.ts';
import { runnerNamed } from '../runners/registry.ts';
import { isLocalModel, resolveRoute, TIERS } from '../runners/route.ts';
import type { Engine } from './engine.ts';
import { currentDriver } from './lock.ts';

/** The terms on which the queue is being driven, by whichever process. */
export interface Driving {
  harness: Harness;
  isPinned: boolean;
  workers: number | null;
  /** What keeps an item that could start from starting. */
  startProblem: Problem | null;
}

export function drivingTerms({ store, env }: Project): Driving {
  const driver = currentDriver(store);
  const workers = driver?.workers ?? null;
  try {
    const pinned = pinnedHarness(driver?.harness ?? undefined, driver && !driver.brief ? {} : env);
    const problems = driver && store.settings.get('driverProblems');
    const startProblem = problems?.queue ?? problems?.refusal ?? null;
    return { harness: harnessInForce(store, pinned), isPinned: pinned !== null, workers, startProblem };
  } catch (error) {
    return { harness: 'replay', isPinned: true, workers, startProblem: problemOf(error) };
  }
}

/** What is always visible. It never fails on a broken config or a tracker that is down: it reports them. */
export async function overviewOf(engine: Engine): Promise<Overview> {
  const { store, root, clock, configSource } = engine;
  const context = await engine.connect().catch(problemOf);
  const connected = 'tracker' in context ? context : null;
  const config = configOrDefault(engine);
  const { harness, isPinned, workers, startProblem } = drivingTerms(engine);
  const [stopped, pause, driver] = [isStopped(store), store.settings.get('pause'), currentDriver(store)];
  const driverProblems = engine.driver?.isDriving
    ? engine.driver.problems()
    : driver && store.settings.get('driverProblems');
  const writes = connected ? store.outbox.all(connected.tracker.key) : [];
  const refusedWrites = connected ? refusedWritesOf(connected) : [];
  const stuckWrite = writes.find(({ error, refused }) => error !== null && !refused);
  const fault = pause && pause.by !== 'operator' ? pause.problem : null;
  const problems = [
    configSource.peek().problem,
    'tracker' in context ? null : context,
    startProblem,
    ...Object.values(driverProblems ?? {}),
    stuckWrite && {
      message: `Tracker writes are waiting. ${stuckWrite.error}`,
      fix: 'They are tried until they land.',
    },
  ].filter((problem): problem is Problem => Boolean(problem) && problem?.message !== fault?.message);
  const { spentMicros, unmeteredRuns } = store.runs.spendSince(startOfUtcDay(clock()), harness);
  const syncedAt = store.settings.get('syncedAt');
  const staleAfterMs = Math.max(3 * config.tracker.poll_seconds, 30) * SECOND;

  return {
    project: { name: connected?.name ?? basename(root), root, tracker: connected?.tracker.key ?? 'unknown' },
    dispatch: stopped ? 'stopped' : pause ? 'paused' : 'running',
    fault,
    survivors: stopped ? countSurvivors(store.dir) : null,
    harness,
    harnessPinned: isPinned,
    billing: harness === 'live' ? billingOf(config, engine.env) : 'unknown',
    trusted: isTrusted(store),
    trustCovers: isTrusted(store) ? [] : trustCovers(config),
    slots: { used: store.runs.live().filter(usesSlot).length, max: workers ?? config.parallel.max_workers },
    today: { spentMicros, limitMicros: toMicros(config.budget.daily_usd), unmeteredRuns },
    needsYou: connected ? standingsOf(connected).needingPerson().length + refusedWrites.length : 0,
    sync: { at: syncedAt, stale: driverProblems?.items !== undefined || clock() - (syncedAt ?? 0) > staleAfterMs },
    otherDriver:
      driver && !driver.brief && driver.pid !== process.pid
        ? { pid: driver.pid, command: driver.command, startsQueue: driver.startsQueue }
        : null,
    problems: [...new Map(problems.map((problem) => [problem.message, problem])).values()],
    refusedWrites,
    priorities: config.labels.priorities,
  };
}

export function refusedWritesOf({ store, tracker }: Context): RefusedWrite[] {
  return store.outbox
    .all(tracker.key)
    .filter(({ refused }) => refused)
    .map(({ id, item, write, error }) => ({ id: String(id), item, what: describeWrite(write), error: error ?? '' }));
}

/** Who pays for the routes that cost money. */
export function billingOf(config: Config, env: NodeJS.ProcessEnv): Payer {
  const payers = TIERS.flatMap((tier): Payer[] => {
    try {
      const { runner, model } = resolveRoute(config, tier, {});
      return isLocalModel(model) ? ['free'] : [runnerNamed(runner).setUp(config, env, model).billing];
    } catch (error) {
      // A route that cannot work spends nothing. The queue reports it, when it tries to start something.
      if (error instanceof Refusal) return [];
      throw error;
    }
  });
  const paying = new Set(payers.filter((payer) => payer !== 'free'));
  return paying.size > 1 ? 'mixed' : ([...paying, ...payers][0] ?? 'unknown');
}
