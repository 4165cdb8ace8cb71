import { z } from 'zod';
import { cancelRun } from '../dispatch/cancel.ts';
import type { Engine } from '../engine/engine.ts';
import { listRuns } from '../engine/run-search.ts';
import { changesOf, findRun, runView, withKeeperProgress } from '../engine/run-views.ts';
import { refuseInsideRun } from '../governance/trust.ts';
import { RunFolder } from '../keeper/folder.ts';
import { isKeeperAtWork } from '../keeper/launch.ts';
import { readRaw, readTranscript, searchTranscript } from '../keeper/transcript.ts';
import { Refusal } from '../model/problem.ts';
import { isWithheld, OUTCOMES } from '../model/run.ts';
import { runNumber } from '../store/runs.ts';
import { byId, procedure } from './procedure.ts';

const ENDED_IN_STATUS = 200;

const offset = z.int().min(0).optional();
const page = byId.extend({ after: offset, before: offset });
const runId = z
  .string()
  .regex(/^r\d+$/)
  .optional();
const filter = z.object({
  search: z.string().optional(),
  outcome: z.enum(OUTCOMES).optional(),
  item: z.string().optional(),
  before: runId,
  after: runId,
  limit: z.int().min(1).max(1000).default(100),
});

export const runs = {
  list: procedure.input(filter).handler(({ context, input }) => listRuns(context.engine.store, input)),

  /** Every run that matches, as CSV. */
  export: procedure.input(filter.pick({ search: true, outcome: true })).handler(async ({ context, input }) => {
    const { allRuns, runsToCsv } = await import('../engine/run-export.ts');
    const all = await allRuns((range) => listRuns(context.engine.store, { ...input, ...range }));
    return { count: all.length, csv: runsToCsv(all) };
  }),

  /** Every live run and the latest others, oldest first. */
  recent: procedure.handler(({ context: { engine } }) =>
    [...engine.store.runs.live().map(withKeeperProgress), ...engine.store.runs.lastEnded(ENDED_IN_STATUS)]
      .filter((run, index, all) => all.findLastIndex(({ id }) => id === run.id) === index)
      .sort((a, b) => runNumber(a.id) - runNumber(b.id)),
  ),

  get: procedure
    .input(byId)
    .handler(async ({ context: { engine }, input }) => runView(engine, await findRun(engine, input.id))),

  /** Whether its keeper is at work, so that there is nothing for a driver to do. */
  isAttended: procedure.input(byId).handler(async ({ context, input }) => {
    const { phase, folder } = await findRun(context.engine, input.id);
    return phase === 'running' && isKeeperAtWork(new RunFolder(folder));
  }),

  kill: procedure.input(byId).handler(async ({ context: { engine, actor }, input }) => {
    const found = await findRun(engine, input.id);
    const { id, item, phase, outcome } = found;
    // To end work that is withheld is to deny it.
    if (isWithheld(found)) refuseInsideRun(engine.env);
    if (phase === 'ended') throw new Refusal(`Run ${id} has already ended: ${outcome}.`, 'See signalbox status.');
    engine.store.runs.update(id, (run) => {
      if (run.phase === 'ended') return null;
      engine.record(actor, 'run.kill', { item, run: id });
      return { cancellation: run.cancellation ?? 'killed' };
    });
    await cancelRun(engine, id, 'killed');
    return runView(engine, await findRun(engine, id));
  }),

  transcript: procedure
    .input(page)
    .handler(async ({ context, input }) => readTranscript(await folderOf(context.engine, input.id), input)),

  raw: procedure
    .input(page)
    .handler(async ({ context, input }) => readRaw(await folderOf(context.engine, input.id), input)),

  search: procedure
    .input(byId.extend({ text: z.string().min(1) }))
    .handler(async ({ context, input }) => searchTranscript(await folderOf(context.engine, input.id), input.text)),

  prompt: procedure
    .input(byId)
    .handler(async ({ context, input }) => (await folderOf(context.engine, input.id)).text('prompt.md')),

  changes: procedure
    .input(byId)
    .handler(async ({ context: { engine }, input }) => changesOf(engine, await findRun(engine, input.id))),
};

async function folderOf(engine: Engine, id: string): Promise<RunFolder> {
  return new RunFolder((await findRun(engine, id)).folder);
}
