import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { createRouterClient } from '@orpc/server';
import { router } from '../../main/api/router.ts';
import { openEngine } from '../../main/engine/engine.ts';
import { TestProject } from '../support/project.ts';

export const now = () => performance.timeOrigin + performance.now();

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function timed(work) {
  const start = now();
  work();
  return now() - start;
}

export async function until(condition) {
  const deadline = now() + 300_000;
  while (!(await condition())) {
    if (now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
    await delay(20);
  }
}

/** Resident memory in MB, shared pages included. */
export const residentMb = (pid) => (Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) * 1024) / 1e6;

/** In MB, with shared pages counted once (PSS). Linux only, as is `cpuMs`. */
export const proportionalMb = (pid) =>
  (Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]) * 1024) / 1e6;

/** The processor time of a process and of its children that have ended. */
export function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * 10, 0);
}

/** Waits until the item has its pull request, and nothing of its run is left to do. */
export async function runToEnd({ engine: { store } }, id) {
  const run = () => store.runs.latestOfItem('local', id);
  await until(
    () =>
      (run()?.phase === 'ended' && run().outcome !== 'completed') ||
      (run()?.phase === 'ended' && run().pruneAt === null && store.outbox.isEmpty()),
  );
  if (run().outcome !== 'completed') throw new Error(`Item ${id} ended as ${run().outcome}. ${run().detail}`);
}

export async function bareNodeMb(measure = residentMb) {
  const node = spawn(process.execPath, ['-e', 'console.log(); process.stdin.resume()']);
  await once(node.stdout, 'data');
  const megabytes = measure(node.pid);
  node.stdin.end();
  return megabytes;
}

/** A live project with `run --loop` driving it from another process, and its API in this one. */
export async function withLoop({ env = {}, ...options }, work) {
  const project = await new TestProject(options).init();
  Object.assign(project.env, env);
  const engine = await openEngine({ dir: project.root, env: project.env });
  try {
    const loop = project.start(['run', '--loop']);
    await until(() => loop.output.stderr.includes('Driving'));
    return await work({
      project,
      engine,
      driver: loop,
      pid: loop.child.pid,
      api: createRouterClient(router, { context: { engine, actor: 'ana via cli' } }),
    });
  } finally {
    engine.close();
    await project.dispose();
  }
}
