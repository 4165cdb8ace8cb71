import { z } from 'zod';
import { exportAudit, listAudit } from '../engine/audit-log.ts';
import { anchorAudit, verifyAudit } from '../engine/audit-verify.ts';
import { operatorProcedure, procedure } from './procedure.ts';

const rowId = z.string().regex(/^\d+$/).optional();
const word = z.string().min(1).optional();
const query = z.object({
  search: word,
  event: word,
  actor: word,
  item: word,
  run: word,
  before: rowId,
  after: rowId,
  limit: z.int().min(1).default(100),
});
const anchorsFile = z.object({ anchors: word }).default({});

export const audit = {
  summary: procedure.handler(({ context: { engine } }) => ({
    newest: String(engine.store.audit.last().id),
    actors: engine.store.audit.actors(),
  })),

  list: procedure.input(query).handler(({ context, input, signal }) => listAudit(context.engine.store, input, signal)),

  verify: procedure.input(anchorsFile).handler(({ context, input }) => verifyAudit(context.engine, input.anchors)),

  anchor: operatorProcedure
    .input(anchorsFile)
    .handler(({ context, input }) => anchorAudit(context.engine, context.actor, input.anchors)),

  export: procedure.handler(async function* ({ context }) {
    yield* exportAudit(context.engine.store);
  }),
};
