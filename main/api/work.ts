import { z } from 'zod';
import { approveAhead } from '../dispatch/approvals.ts';
import { requireItem } from '../dispatch/sync.ts';
import type { Engine } from '../engine/engine.ts';
import { forecastNamed, forecastQueue } from '../engine/forecast.ts';
import { dispatchItem, driveToRest, settleRun } from '../engine/foreground.ts';
import { boardCards } from '../engine/board.ts';
import { namedQuestions, queueQuestions } from '../engine/questions.ts';
import { harnessInForce, pinnedHarness } from '../governance/harness.ts';
import { refuseIfStopped } from '../governance/latch.ts';
import { heldFor } from '../model/holds.ts';
import { parseId } from '../model/ids.ts';
import type { Harness } from '../model/run.ts';
import { byId, capsInput, operatorProcedure, procedure } from './procedure.ts';

const harness = z.string().optional();
const queueInput = z.object({
  harness,
  workers: z.int().positive().optional(),
  maxStarts: z.int().positive().optional(),
});
const namedInput = byId.extend({
  harness,
  runner: z.string().optional(),
  model: z.string().optional(),
  ...capsInput.shape,
});

/** Work that is waited for: the calling process drives it if no other does. */
export const work = {
  /** Runs the queue until nothing more can start. `waiting` says why the rest did not. */
  queue: operatorProcedure
    .input(queueInput.extend({ command: z.string() }))
    .handler(async ({ context: { engine }, input }) => {
      const terms = { harness: harnessFor(engine, input.harness), workers: input.workers ?? null };
      refuseIfStopped(engine.store);
      const result = await driveToRest(engine, { scope: 'fleet', ...input });
      const cards = 'other' in result ? [] : boardCards(await engine.connect(), { ...terms, startProblem: null });
      const waiting = cards
        .filter(({ lane, run, hold }) => lane === 'queued' || (hold && !hold.kinds.includes('labelled') && !run?.live))
        .map(({ id, title, lane, note }) => ({
          item: id,
          title,
          reason: lane === 'held' ? heldFor(id, note.text) : note.text,
        }));
      return { other: null, problems: [], ...result, harness: terms.harness, waiting };
    }),

  /** For a driver that is to run unattended: refuses what would keep it from ever starting anything. */
  checkStart: operatorProcedure.input(queueInput).handler(async ({ context: { engine }, input }) => {
    const chosen = harnessFor(engine, input.harness);
    await forecastQueue(await engine.connect(), chosen, input.workers ?? null, 1);
    return { harness: chosen };
  }),

  dispatch: operatorProcedure.input(namedInput).handler(async ({ context: { engine, actor }, input }) => {
    const id = parseId(input.id, (await engine.connect()).repo);
    const chosen = harnessFor(engine, input.harness);
    return { item: id, harness: chosen, ...(await dispatchItem(engine, id, chosen, input, actor)) };
  }),

  /** The cost holds that `run` or, with an id, `dispatch` would place. A command on a terminal asks them instead. */
  questions: procedure
    .input(namedInput.partial({ id: true }).extend(queueInput.shape))
    .handler(async ({ context: { engine }, input }) => {
      const context = await engine.connect();
      const chosen = harnessFor(engine, input.harness);
      return input.id === undefined
        ? queueQuestions(context, chosen, input.workers ?? null, input.maxStarts ?? Infinity)
        : namedQuestions(context, parseId(input.id, context.repo), chosen, input);
    }),

  /** A yes to one of `questions`. */
  grant: operatorProcedure
    .input(namedInput.extend({ seen: z.string() }))
    .handler(async ({ context: { engine, actor }, input }) => {
      const context = await engine.connect();
      const item = await requireItem(context, parseId(input.id, context.repo));
      approveAhead(context, item, { by: actor, harness: harnessFor(engine, input.harness), seen: input.seen }, input);
    }),

  settle: procedure
    .input(byId.extend({ command: z.string() }))
    .handler(({ context, input }) => settleRun(context.engine, input.id, input.command)),

  forecastQueue: procedure.input(queueInput).handler(async ({ context: { engine }, input }) => {
    const chosen = harnessFor(engine, input.harness);
    const context = await engine.connect();
    refuseIfStopped(engine.store);
    return {
      harness: chosen,
      queue: await forecastQueue(context, chosen, input.workers ?? null, input.maxStarts ?? Infinity),
    };
  }),

  forecastItem: procedure.input(namedInput).handler(async ({ context: { engine }, input }) => {
    const context = await engine.connect();
    const chosen = harnessFor(engine, input.harness);
    return { harness: chosen, queue: [await forecastNamed(context, parseId(input.id, context.repo), chosen, input)] };
  }),
};

function harnessFor({ store, env }: Engine, flag: string | undefined): Harness {
  return harnessInForce(store, pinnedHarness(flag, env));
}
