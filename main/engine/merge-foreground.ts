import { checkHindrance, checkOf, isCheckWanted } from '../dispatch/checks.ts';
import { advanceOrder, heldResult } from '../dispatch/merge.ts';
import type { Context } from '../dispatch/project.ts';
import { requirePull } from '../dispatch/pulls.ts';
import { isStopped } from '../governance/latch.ts';
import type { MergeResult } from '../model/gate.ts';
import { formatId } from '../model/ids.ts';
import type { Check } from '../model/item.ts';
import { shortSha } from '../model/merging.ts';
import { Refusal } from '../model/problem.ts';
import type { Engine } from './engine.ts';
import { landWrites } from './landing.ts';
import { currentDriver } from './lock.ts';

/** Whether a held merge waits for a `commands.ci` that nobody is there to run. */
export function awaitsUnattendedCheck(context: Context, id: string): boolean {
  const { order } = context.store.pulls.decisions(context.tracker.key, id);
  if (!order?.needsOwnCheck || isDriven(context) || checkHindrance(context) !== null) return false;
  return (checkOf(context, order.head)?.state ?? 'running') === 'running';
}

/** Runs the check that a held merge waits for, and says what became of the merge. */
export async function finishMerge(engine: Engine, id: string): Promise<MergeResult> {
  const context = await engine.connect();
  const { store, tracker } = context;
  const { order: before } = store.pulls.decisions(tracker.key, id);
  if (before) await awaitCheck(engine, id, before.head, `pr merge ${id}`);
  await advanceOrder(context, id);
  const pull = requirePull(context, id);
  const { order, lapsed } = store.pulls.decisions(tracker.key, id);
  if (pull.state === 'merged') {
    const into = before ? ` into ${before.base}` : '';
    return conclude(context, id, {
      result: 'merged',
      text: `Merged pull request ${formatId(id)} (${shortSha(pull.headSha)})${into}.`,
    });
  }
  if (order?.state === 'queued')
    return { result: 'queued', text: `Pull request ${formatId(id)} is in the merge queue, and is not merged yet.` };
  if (order) return conclude(context, id, heldResult(pull, order));
  throw new Refusal(
    `Pull request ${formatId(id)} was not merged. ${lapsed?.text ?? ''}`.trim(),
    `See signalbox pr show ${id}.`,
  );
}

/** Drives, unless another process does, until `commands.ci` has ended on the head. Null where it was cut short. */
export async function awaitCheck(engine: Engine, id: string, head: string, command: string): Promise<Check | null> {
  const context = await engine.connect();
  const own = engine.driver === null ? engine.drive({ scope: 'named', command }) : null;
  try {
    for (;;) {
      await engine.driver?.quiet();
      const check = checkOf(context, head);
      if (check && check.state !== 'running') return check;
      const problems = engine.driver?.isDriving
        ? engine.driver.problems()
        : context.store.settings.get('driverProblems');
      const problem = problems?.checks ?? problems?.driver;
      if (problem) throw new Refusal(problem.message, problem.fix);
      const { state, headSha } = requirePull(context, id);
      if (
        !check &&
        (state !== 'open' || headSha !== head || !isCheckWanted(context, id, head) || checkHindrance(context) !== null)
      )
        return null;
    }
  } finally {
    await own?.close();
    if (own) engine.driver = null;
  }
}

/** Closes the item of a merged pull request, and adds what the operator has to know about what is left. */
export async function conclude(context: Context, id: string, outcome: MergeResult): Promise<MergeResult> {
  const { result, text } = outcome;
  const { item } = requirePull(context, id);
  const notes: string[] = [];
  if (result === 'merged') {
    const stuck = await landWrites(context, item);
    const isOpen = stuck.some(({ write }) => write.kind === 'close');
    if (isOpen)
      notes.push(`Closing ${formatId(item)} has not gone through, and is tried again. ${stuck[0]?.error ?? ''}`.trim());
  } else if (result === 'held') {
    const { order } = context.store.pulls.decisions(context.tracker.key, id);
    if (isStopped(context.store)) notes.push('Signalbox is stopped, so it waits for signalbox resume too.');
    else if (order?.needsOwnCheck && !checkOf(context, order.head)) notes.push(checkHindrance(context)?.message ?? '');
    if (!isDriven(context))
      notes.push(`Nothing is driving: run signalbox pr merge ${id} again, or leave the console or run --loop open.`);
  }
  const said = notes.filter((note) => note !== '');
  return {
    ...outcome,
    text: [text, ...said].join(' '),
    ...(result === 'held' && said.length > 0 && { needsPerson: true }),
  };
}

function isDriven({ store }: Context): boolean {
  return currentDriver(store)?.brief === false;
}
