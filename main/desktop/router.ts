import { createRouterClient, ORPCError, os, type RouterClient } from '@orpc/server';
import { clipboard, dialog, shell, type BrowserWindow } from 'electron';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { z } from 'zod';
import { router, type Router } from '../api/router.ts';
import { operatorVia } from '../governance/recorder.ts';
import { webLink } from '../model/links.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import type { ProjectHost } from './host.ts';

export interface WindowContext {
  host: ProjectHost;
  window: BrowserWindow;
}

const base = os.$context<WindowContext>().use(async ({ next }) => {
  try {
    return await next();
  } catch (error) {
    if (error instanceof ORPCError) throw error;
    const { message, fix } = problemOf(error);
    throw new ORPCError('BAD_REQUEST', { message, data: { fix }, cause: error });
  }
});

const desktop = {
  project: base.handler(({ context }) => context.host.state()),

  openFolder: base.handler(async ({ context: { host, window } }) => {
    const picked = await dialog.showOpenDialog(window, { title: 'Open a repository', properties: ['openDirectory'] });
    const [dir] = picked.filePaths;
    if (dir !== undefined) await host.open(dir);
    return host.state();
  }),

  openDemo: base.handler(async ({ context: { host } }) => {
    await host.openDemo();
    return host.state();
  }),

  openWorktree: base.input(z.object({ id: z.string() })).handler(async ({ context, input }) => {
    const { workspace } = await clientOf(context).runs.get(input);
    if (!existsSync(workspace.path)) {
      throw new Refusal(`The worktree of ${input.id} is no longer on disk.`, 'Its work is on the Changes tab.');
    }
    const failure = await shell.openPath(workspace.path);
    if (failure !== '') throw new Refusal(failure, `Open ${workspace.path} yourself.`);
  }),

  openLink: base.input(z.object({ url: z.string() })).handler(({ input }) => shell.openExternal(webLink(input.url))),

  copy: base.input(z.object({ text: z.string() })).handler(({ input }) => clipboard.writeText(input.text)),

  /** Asks where to put a file. Returns its path, or null where the operator cancelled. */
  save: base.input(z.object({ name: z.string(), content: z.instanceof(Blob) })).handler(async ({ context, input }) => {
    const { canceled, filePath } = await dialog.showSaveDialog(context.window, { defaultPath: basename(input.name) });
    if (canceled) return null;
    await writeFile(filePath, input.content.stream());
    return filePath;
  }),
};

function clientOf({ host }: WindowContext): RouterClient<Router> {
  return createRouterClient(router, { context: { engine: host.engine(), actor: operatorVia('console') } });
}

export const windowRouter = {
  ...base
    .use(({ context, next }) => next({ context: { engine: context.host.engine(), actor: operatorVia('console') } }))
    .router(router),
  desktop,
};

export type WindowClient = RouterClient<typeof windowRouter>;
