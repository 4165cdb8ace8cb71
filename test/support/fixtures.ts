import { createRouterClient } from '@orpc/server';
import { onTestFinished } from 'vitest';
import { router } from '../../main/api/router.ts';
import { openEngine } from '../../main/engine/engine.ts';
import { TestProject } from './project.ts';

/** A project that is cleaned up after the test, and not yet initialised. */
export function bareProject(options = {}) {
  const project = new TestProject(options);
  onTestFinished(() => project.dispose());
  return project;
}

/** A trusted project on the live harness. */
export function newProject(options = {}) {
  return bareProject(options).init();
}

/** The engine and its API in this process, as the console has them. */
export async function openApi(project, { clock = Date.now, env = {} } = {}) {
  const engine = await openEngine({ dir: project.root, env: { ...project.env, ...env }, clock });
  onTestFinished(async () => {
    await engine.driver?.close();
    engine.close();
  });
  return { engine, api: createRouterClient(router, { context: { engine, actor: 'ana via console' } }) };
}
