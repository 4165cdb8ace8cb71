import { inboxOf } from '../engine/inbox.ts';
import { procedure } from './procedure.ts';

export const inbox = {
  list: procedure.handler(async ({ context }) => inboxOf(await context.engine.connect())),
};
