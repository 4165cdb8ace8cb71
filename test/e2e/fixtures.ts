import { onTestFinished } from 'vitest';
import { bareProject, openApi } from '../support/fixtures.ts';
import { expect, launch } from './window.ts';

/** A trusted, live project, and its API in this process for setting the scene and checking on it. */
export async function liveProject(options = {}) {
  const project = bareProject(options);
  const { api, engine } = await openApi(project);
  await api.project.init({ live: true });
  const add = async (title, ...labels) => (await api.items.add({ title, labels })).id;
  return { project, api, engine, add };
}

/** The app, closed after the test. The test fails if the page logged an error that it did not take from `errors`. */
export async function openApp(env, ...args) {
  const window = await launch(env, ...args);
  onTestFinished(async () => {
    await window.close();
    expect(window.errors).toEqual([]);
  });
  return window;
}

export function openConsole(project) {
  return openApp(project.env, '--project', project.root);
}
