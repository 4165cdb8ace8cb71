import type { Context } from '../dispatch/project.ts';
import { closePull, markPullReady, syncPulls } from '../dispatch/pulls.ts';
import type { Engine } from '../engine/engine.ts';
import { landWrites } from '../engine/landing.ts';
import { pullView } from '../engine/run-views.ts';
import { parseId } from '../model/ids.ts';
import type { PullView } from '../model/views.ts';
import { byId, operatorProcedure, procedure } from './procedure.ts';

export const pulls = {
  list: procedure.handler(async ({ context: { engine } }) => {
    const context = await engine.connect();
    await syncPulls(context);
    await landWrites(context);
    return views(context);
  }),
  ready: operatorProcedure.input(byId).handler(({ context, input }) => onPull(context.engine, input.id, markPullReady)),
  close: operatorProcedure.input(byId).handler(({ context, input }) => onPull(context.engine, input.id, closePull)),
};

async function onPull(
  engine: Engine,
  typed: string,
  act: (context: Context, id: string) => Promise<void>,
): Promise<PullView | undefined> {
  const context = await engine.connect();
  const id = parseId(typed, context.repo);
  await act(context, id);
  await landWrites(context, context.store.pulls.get(context.tracker.key, id)?.item);
  return views(context).find((pull) => pull.id === id);
}

function views(context: Context): PullView[] {
  return context.store.pulls.all(context.tracker.key).map((pull) => pullView(context, pull));
}
