import { call } from '@orpc/server';
import { settingsView } from '../engine/settings-view.ts';
import { procedure } from './procedure.ts';
import { project } from './project.ts';

/** The settings as the console shows them. */
export const settings = procedure.handler(async ({ context }) =>
  settingsView(context.engine, await call(project.settings, undefined, { context })),
);
