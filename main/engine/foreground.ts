import { clearForLaunch } from '../dispatch/agent-plan.ts';
import { refuseIfClaimed } from '../dispatch/claim/readings.ts';
import { pauseIfProgramMissing } from '../dispatch/faults.ts';
import { answerComments } from '../dispatch/hold-answers.ts';
import { runsOf } from '../dispatch/loop-record.ts';
import { makeOrder } from '../dispatch/order.ts';
import type { Context, Project } from '../dispatch/project.ts';
import { isBackingOff } from '../dispatch/publish.ts';
import { foreseeNamed } from '../dispatch/requests.ts';
import { Round } from '../dispatch/start.ts';
import { placeAfresh, requireItem } from '../dispatch/sync.ts';
import { identifySelf } from '../executors/process-table.ts';
import { isStopped } from '../governance/latch.ts';
import type { Actor } from '../model/audit.ts';
import { type Problem, Refusal } from '../model/problem.ts';
import { type Choices, type Harness, isWithheld, type Run } from '../model/run.ts';
import type { DriverRecord } from '../store/settings.ts';
import type { Driver, DriveOptions } from './driver.ts';
import type { Engine } from './engine.ts';
import { landWrites } from './landing.ts';
import { currentDriver } from './lock.ts';

/** A command that is about to exit gives a failing tracker write this many tries. */
const WRITE_TRIES = 3;

/** Drives until nothing more can start and every run has come to rest. If another process drives, it names that. */
export async function driveToRest(
  engine: Engine,
  options: DriveOptions,
): Promise<{ other: DriverRecord } | { problems: Problem[]; passedOver: Problem | null }> {
  const context = await engine.connect();
  const { store } = engine;
  return withDriver(engine, options, async (driver) => {
    for (;;) {
      await driver.quiet();
      const other = driver.isDriving ? null : currentDriver(store);
      if (other && !other.brief) return { other };
      const problems = driver.problems();
      const isStuck = (run: Run): boolean =>
        `item ${run.tracker} ${run.item}` in problems || (run.phase === 'verifying' && 'checks' in problems);
      const runsRest = store.runs.live().every((run) => isAtRest(engine, run) || isStuck(run));
      const checksRest = store.checks.running().length === 0 || 'checks' in problems;
      if ('driver' in problems || (driver.isDriving && runsRest && checksRest && !isWriting(context, null))) {
        // A broken edit leaves the last good config in force, and did not keep this from running.
        const stale = problems.config?.message;
        const { refusal = null, ...others } = problems;
        return { passedOver: refusal, problems: Object.values(others).filter(({ message }) => message !== stale) };
      }
    }
  });
}

/** Asks for one item to be run, by this process or by the one that drives, and waits for the run's end, or for its loop to stop. */
export async function dispatchItem(
  engine: Engine,
  id: string,
  harness: Harness,
  choices: Choices,
  by: Actor,
): Promise<{ run: Run } | { hold: string }> {
  const context = await engine.connect();
  const { store, tracker, config } = context;
  if (store.queueNotes.get(tracker.key, id).hold) {
    await answerComments(context, id);
    await landWrites(context, id);
  }
  const item = await requireItem(context, id);
  await refuseIfClaimed(context, item);
  const placed = await placeAfresh(context, item);
  const order = makeOrder(config, placed.item, harness, placed.note, choices);
  const wait = foreseeNamed(new Round(context, currentDriver(store)?.workers ?? null), placed, order);
  if (wait?.kind === 'held' || wait?.kind === 'replay') return { hold: wait.text };
  await pauseIfProgramMissing(context, order, () => clearForLaunch(context, id, order));

  const request = store.requests.insert({ tracker: tracker.key, item: id, order, asker: identifySelf(), by });
  try {
    return await withDriver(engine, { scope: 'named', command: `dispatch ${id}` }, async (driver) => {
      for (;;) {
        await driver.quiet();
        const answer = store.requests.get(request.id)?.answer;
        const problem = answer ? undefined : problemWith(context, driver, 'requests');
        if (problem) throw new Refusal(problem.message, problem.fix);
        if (!answer) continue;
        if ('refusal' in answer) throw new Refusal(answer.refusal.message, answer.refusal.fix);
        return 'hold' in answer ? answer : { run: await awaitLastRun(context, driver, answer.run) };
      }
    });
  } finally {
    store.requests.remove(request.id);
  }
}

/** Waits for a run's end, and drives it there if nobody else does. */
export async function settleRun(engine: Engine, id: string, command: string): Promise<Run> {
  const context = await engine.connect();
  return withDriver(engine, { scope: 'named', command }, (driver) => awaitRest(context, driver, id));
}

/** Ended, or finished and waiting for something outside before it can be published. */
export function isAtRest({ store, clock }: Project, run: Run): boolean {
  const { phase } = run;
  if (phase !== 'publishing') return phase === 'ended';
  return isStopped(store) || isWithheld(run) || isBackingOff(run, clock());
}

/** Follows a loop from run to run, and returns the one at which it comes to rest. */
async function awaitLastRun(context: Context, driver: Driver, first: string): Promise<Run> {
  const { store } = context;
  for (let id = first; ;) {
    const run = await awaitRest(context, driver, id);
    const loop = run.loop && store.loops.get(run.loop.id);
    if (!loop || run.phase !== 'ended') return run;
    const next = runsOf(context, loop).find(
      ({ continues, choices }) => continues === id && choices.pursuit?.kind === 'iterate',
    );
    const problem = problemWith(context, driver, `item ${run.tracker} ${run.item}`);
    if (next) id = next.id;
    else if (loop.status !== 'pursuing' || (loop.wait && !loop.wait.passesSoon)) return run;
    else if (problem) throw new Refusal(problem.message, problem.fix);
  }
}

export async function awaitRest(context: Context, driver: Driver, id: string): Promise<Run> {
  const { store } = context;
  for (;;) {
    await driver.quiet();
    const run = store.runs.get(id);
    if (!run) throw new Refusal(`There is no run ${id}.`);
    const gateProblem = run.phase === 'verifying' ? problemWith(context, driver, 'checks') : undefined;
    const problem = problemWith(context, driver, `item ${run.tracker} ${run.item}`) ?? gateProblem;
    if (problem && run.phase !== 'ended') throw new Refusal(problem.message, problem.fix);
    const isTidy = problem !== undefined || run.pruneAt === null || run.pruneAt > context.clock();
    const isChecking =
      driver.isDriving && store.checks.running().some((check) => !check.run) && !('checks' in driver.problems());
    if (isAtRest(context, run) && isTidy && !isChecking && !isWriting(context, run.item)) return run;
  }
}

/** What keeps whichever process drives from doing a task. */
export function problemWith({ store }: Project, driver: Driver, task: string): Problem | undefined {
  const other = driver.isDriving ? null : currentDriver(store);
  const problems = other && !other.brief ? store.settings.get('driverProblems') : driver.problems();
  const problem = problems?.[task] ?? problems?.driver;
  return problem && other
    ? { ...problem, message: `The driver, ${other.command}, is stuck. ${problem.message}` }
    : problem;
}

export function isWriting({ store, tracker }: Context, item: string | null): boolean {
  const lanes = store.outbox.lanes(tracker.key, item);
  return [...lanes.values()].some(([next]) => next && !next.refused && next.failures < WRITE_TRIES);
}

export async function withDriver<Result>(
  engine: Engine,
  options: DriveOptions,
  work: (driver: Driver) => Promise<Result>,
): Promise<Result> {
  const driver = engine.drive(options);
  try {
    return await work(driver);
  } finally {
    await driver.close();
  }
}
