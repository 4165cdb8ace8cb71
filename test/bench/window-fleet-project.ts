import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { createRouterClient } from '@orpc/server';
import { router } from '../../main/api/router.ts';
import { openEngine } from '../../main/engine/engine.ts';
import { TestProject } from '../support/project.ts';
import { until } from './measure.ts';

export const AGENTS = 100;
export const RATE = 20;
const TURN_MICROS = 1000;

/** A project whose agents print events between `go` and `end`. It does not drive: the window does. */
export async function openFleet() {
  const project = new TestProject();
  project.configure({
    agent: {
      max_steps: 10_000,
      on_no_changes: 'ask',
      command: { argv: ['perl', join(import.meta.dirname, 'window-fleet-agent.pl'), project.dir, `${RATE}`] },
    },
    parallel: { max_workers: AGENTS },
    budget: { daily_usd: 1e6, weekly_usd: 1e6, per_issue_usd: 1e6 },
    approval: { threshold_usd: 1e6 },
  });
  await project.init();
  const engine = await openEngine({ dir: project.root, env: project.env });
  const api = createRouterClient(router, { context: { engine, actor: 'ana via cli' } });
  const { store } = engine;
  const untilLive = (test) => until(async () => (await delay(250), test(store.runs.live())));
  return {
    project,
    api,
    store,
    /** Resolves to the runs, once each is printing. */
    async start() {
      for (const name of ['go', 'end']) rmSync(join(project.dir, name), { force: true });
      for (let count = 0; count < AGENTS; count += 1) await api.items.add({ title: 'Work', ready: true });
      await untilLive((runs) => runs.filter(({ progress }) => progress.steps > 0).length === AGENTS);
      writeFileSync(join(project.dir, 'go'), '');
      await untilLive((runs) => runs.every(({ progress }) => progress.toolCalls > RATE));
      return store.runs.live();
    },
    async end() {
      writeFileSync(join(project.dir, 'end'), '');
      await untilLive(
        (runs) => runs.length + store.runs.dueForPruning(Date.now()).length === 0 && store.outbox.isEmpty(),
      );
    },
    async dispose() {
      engine.close();
      await project.dispose();
    },
  };
}

/** How many events an ended run's agent printed, and how many are in their place in its transcript, or are turns that it was charged. */
export async function countEvents(api, id) {
  const { progress } = await api.runs.get({ id });
  const texts = [];
  for (let page = { end: 0, size: 1 }; page.end < page.size;) {
    page = await api.runs.transcript({ id, after: page.end });
    for (const row of page.rows) {
      if (row.type === 'tool_call') texts.push(row.input.command, row.result?.output);
      if (row.type === 'text') texts.push(row.text, 'usage');
    }
  }
  const inPlace = texts.filter((text, index) => text?.startsWith(`event ${index + 1} `)).length;
  return { printed: Number.parseInt(progress.report), kept: inPlace + progress.costMicros / TURN_MICROS - 1 };
}
