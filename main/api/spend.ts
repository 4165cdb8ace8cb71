import { z } from 'zod';
import { allowances, spendReport, spendRevision, syncForReport } from '../engine/spend.ts';
import { HARNESSES } from '../model/run.ts';
import { REPORT_FORMATS } from '../model/spend.ts';
import { procedure } from './procedure.ts';
import { settings } from './settings.ts';

const request = z.object({
  harness: z.enum(HARNESSES).default('live'),
  days: z.int().positive().nullable().default(null),
  items: z.int().positive().nullable().default(null),
});

export const spend = {
  settings,

  /** What may be asked at every change: it reads neither the forge nor history. */
  pulse: procedure.handler(async ({ context: { engine } }) => ({
    revision: await spendRevision(engine),
    allowances: allowances(engine),
  })),

  /** Says why pull request states are stale, if they are. */
  sync: procedure.handler(({ context }) => syncForReport(context.engine)),

  report: procedure
    .input(request.extend({ sync: z.boolean().default(true) }))
    .handler(async ({ context: { engine }, input }) =>
      spendReport(engine, input, input.sync ? await syncForReport(engine, input.days) : []),
    ),

  export: procedure
    .input(request.extend({ format: z.enum(REPORT_FORMATS) }))
    .handler(async ({ context: { engine }, input }) => {
      const { formatReport } = await import('../governance/report/formats.ts');
      return formatReport(await spendReport(engine, input, await syncForReport(engine, input.days)), input.format);
    }),
};
