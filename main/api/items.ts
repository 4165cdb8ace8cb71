import { z } from 'zod';
import { takeOver } from '../dispatch/claim/take-over.ts';
import {
  addItem,
  closeItem,
  prioritiseItem,
  queueItem,
  relabelItem,
  reorderItem,
  unmarkItem,
} from '../dispatch/item-actions.ts';
import type { Context } from '../dispatch/project.ts';
import { publishAgain } from '../dispatch/publish.ts';
import { requireItem } from '../dispatch/sync.ts';
import { boardCards, boardChanges, doneCards } from '../engine/board.ts';
import type { Engine } from '../engine/engine.ts';
import { connectAfterWrites, landWrites } from '../engine/landing.ts';
import { findRun, isRunId } from '../engine/run-views.ts';
import { refuseInsideRun } from '../governance/trust.ts';
import { withdrawJob } from '../mentions/waiting.ts';
import { parseId } from '../model/ids.ts';
import { hasLabel, moveToPriority } from '../model/labels.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import type { ItemView } from '../model/views.ts';
import { byId, capsInput, operatorProcedure, procedure } from './procedure.ts';

const byIds = z.object({ ids: z.array(z.string()) });
const labels = z.array(z.string().trim().min(1, 'A label cannot be empty')).default([]);
const priority = z.int().min(0).nullable();

export const items = {
  board: procedure.handler(async ({ context }) => boardCards(await context.engine.connect())),
  /** The board for one who keeps a copy. With no `since`, or one that this process did not give out, it is all of it. */
  boardChanges: procedure
    .input(z.object({ since: z.string().optional() }))
    .handler(async ({ context, input }) => boardChanges(await context.engine.connect(), input.since)),
  done: procedure.handler(async ({ context }) => doneCards(await context.engine.connect())),
  list: procedure.handler(async ({ context }) => (await context.engine.connect()).tracker.listOpen()),

  /** The id that was meant by what was typed. The item is not read. */
  resolve: procedure
    .input(byId)
    .handler(async ({ context, input }) => parseId(input.id, (await context.engine.connect()).repo)),

  show: procedure.input(byId).handler(async ({ context: { engine }, input }) => {
    const context = await engine.connect();
    return itemView(context, parseId(input.id, context.repo));
  }),

  add: procedure
    .input(
      z.object({
        title: z.string(),
        body: z.string().default(''),
        labels,
        ready: z.boolean().optional(),
        priority: priority.optional(),
      }),
    )
    .handler(async ({ context: { engine, actor }, input }): Promise<ItemView> => {
      const context = await engine.connect();
      const names = context.config.labels;
      const all = [
        ...input.labels,
        ...(input.ready ? [names.ready] : []),
        ...moveToPriority([], input.priority ?? null, names).add,
      ];
      // An agent may file an item. Marking it ready would spend money.
      if (hasLabel(all, names.ready)) refuseInsideRun(engine.env);
      const item = await addItem(context, { ...input, labels: all }, actor);
      return { ...item, comments: [] };
    }),

  label: operatorProcedure.input(byId.extend({ add: labels, remove: labels })).handler(({ context, input }) =>
    onItem(context.engine, input.id, async (connected, id) => {
      const both = input.add.find((name) => hasLabel(input.remove, name));
      if (both !== undefined) throw new Refusal(`The label ${both} is both added and removed.`, 'Choose one.');
      await relabelItem(
        connected,
        id,
        () => input,
        () => connected.record(context.actor, 'item.labelled', { item: id, add: input.add, remove: input.remove }),
      );
      return itemView(connected, id);
    }),
  ),

  close: operatorProcedure
    .input(byId.extend({ reason: z.enum(['completed', 'not_planned']) }))
    .handler(({ context, input }) =>
      onItem(context.engine, input.id, async (connected, id) => {
        await closeItem(connected, id, input.reason, context.actor);
        return itemView(connected, id);
      }),
    ),

  mark: operatorProcedure
    .input(byIds)
    .handler(({ context, input }) =>
      onEach(context.engine, input.ids, (connected, id) => queueItem(connected, id, context.actor, 'scratch')),
    ),

  unmark: operatorProcedure.input(byIds).handler(({ context, input }) =>
    onEach(context.engine, input.ids, async (connected, id) => {
      await unmarkItem(connected, id, context.actor);
      withdrawJob(connected, id);
      await landWrites(connected, id);
    }),
  ),

  prioritise: operatorProcedure
    .input(byIds.extend({ priority }))
    .handler(({ context, input }) =>
      onEach(context.engine, input.ids, (connected, id) =>
        prioritiseItem(connected, id, input.priority, context.actor),
      ),
    ),

  reorder: operatorProcedure
    .input(byId.extend({ before: z.string().nullable() }))
    .handler(({ context, input }) =>
      onItem(context.engine, input.id, (connected, id) => reorderItem(connected, id, input.before, context.actor)),
    ),

  /** `seen` names the claim that was shown. */
  takeOver: operatorProcedure.input(byId.extend({ seen: z.string().optional() })).handler(({ context, input }) =>
    onItem(context.engine, input.id, async (connected, id) => {
      const taken = await takeOver(connected, id, context.actor, input.seen);
      const [stuck] = await landWrites(connected, id);
      return { ...taken, unlanded: stuck ? (stuck.error ?? 'The driver is still sending them.') : null };
    }),
  ),

  /** For finished work that waits to be published, it is the publishing that is retried: `publishing` names the run. */
  retry: operatorProcedure
    .input(byIds.extend({ mode: z.enum(['scratch', 'continue']), ...capsInput.shape }))
    .handler(({ context, input }) =>
      onEach(context.engine, input.ids, async (connected, item) => {
        const run = connected.store.runs.latestOfItem(connected.tracker.key, item);
        if (run && publishAgain(connected, run.id, context.actor)) return { item, publishing: run.id };
        await queueItem(connected, item, context.actor, input.mode, input);
        return { item, publishing: null };
      }),
    ),
};

async function itemView(context: Context, id: string): Promise<ItemView> {
  return { ...(await requireItem(context, id)), comments: await context.tracker.comments(id) };
}

async function onItem<Result>(
  engine: Engine,
  typed: string,
  act: (context: Context, id: string) => Promise<Result>,
): Promise<Result> {
  const id = isRunId(typed) ? (await findRun(engine, typed)).item : parseId(typed, (await engine.connect()).repo);
  return act(await connectAfterWrites(engine, id), id);
}

/** One item's failure does not keep the action from the others. */
async function onEach<Result>(
  engine: Engine,
  ids: string[],
  act: (context: Context, id: string) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const failures: unknown[] = [];
  for (const id of ids) {
    await onItem(engine, id, act).then(
      (result) => results.push(result),
      (error: unknown) => failures.push(error),
    );
  }
  if (failures.length === 0) return results;
  const messages = new Set(failures.map((error) => problemOf(error).message));
  const done = results.length === 0 ? [] : [`The other ${results.length} went through.`];
  throw new Refusal([...messages, ...done].join('\n'), problemOf(failures[0]).fix);
}
