import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { countSurvivors } from '../../main/governance/stop.ts';
import { session, step } from '../support/script.ts';
import { report } from './figures.ts';
import { median, now, until, withLoop } from './measure.ts';
import { reportQuarterOfPeer } from './peer.ts';

const AGENTS = 100;
const ROUNDS = 3;
const CONFIG = {
  parallel: { max_workers: AGENTS },
  budget: { daily_usd: 1e6, weekly_usd: 1e6, per_issue_usd: 1e6 },
  approval: { threshold_usd: 1e6 },
  agent: { stop_grace_seconds: 10 },
};

/** A hundred Node agents, each waiting under its keeper. */
export function benchHundred() {
  return withLoop({ config: CONFIG }, async (loop) => {
    const { project, api } = loop;
    project.script('default', [session(), step(), { hang: true }]);
    for (let n = 0; n < AGENTS; n += 1) await api.items.add({ title: 'Work', ready: true });
    await untilAllWork(loop);
    const restarts = [];
    for (let round = 0; round < ROUNDS; round += 1) restarts.push(await timeRestart(loop));
    await reportQuarterOfPeer(`Restart to driving, with ${AGENTS} live runs`, median(restarts), 'ms', 'startMs');

    const [stops, floors] = [[], []];
    for (let round = 0; round < ROUNDS; round += 1) {
      await untilAllWork(loop);
      stops.push(await timeStop(loop));
      floors.push(await timeBareStop(project.env));
      if (round < ROUNDS - 1) await api.fleet.resume();
    }
    const [stopMs, floorMs] = [median(stops), median(floors)];
    report(
      `Stop, with ${AGENTS} agents`,
      stopMs,
      'ms',
      'signalling and reaping as many bare Nodes',
      floorMs,
      'ratio at most 3',
      stopMs <= 3 * floorMs,
    );
  });
}

function untilAllWork({ engine }) {
  return until(async () => {
    await delay(500);
    return engine.store.runs.live().filter(({ progress }) => progress.steps === 1).length === AGENTS;
  });
}

/** Until the new driver has stored the progress of every run. The store's copy is set back beforehand to show that. */
async function timeRestart(loop) {
  const {
    project,
    engine: { store },
  } = loop;
  await loop.driver.kill();
  const before = store.runs.live().map(({ id }) => id);
  store.transaction(() => {
    for (const id of before) store.runs.update(id, ({ progress }) => ({ progress: { ...progress, steps: 0 } }));
  });
  const start = now();
  loop.driver = project.start(['run', '--loop']);
  const isAdopted = (id) => store.runs.get(id).progress.steps === 1;
  await until(() => loop.driver.output.stderr.includes('Driving') && before.every(isAdopted));
  const ms = now() - start;
  if (String(store.runs.live().map(({ id }) => id)) !== String(before))
    throw new Error('A run did not outlive the restart.');
  return ms;
}

/** The console's Stop all, with the driver in another process. It returns when it has checked that nothing is left. */
async function timeStop({ project, api }) {
  const start = now();
  const { killed } = await api.fleet.stop();
  const ms = now() - start;
  if (killed.length !== AGENTS || countSurvivors(project.stateDir) > 0)
    throw new Error(`It stopped ${killed.length} runs, or left processes.`);
  return ms;
}

async function timeBareStop(env) {
  const nodes = [];
  for (let n = 0; n < AGENTS; n += 1) {
    nodes.push(spawn(process.execPath, ['-e', 'console.log(); process.stdin.resume()'], { env, detached: true }));
    await once(nodes.at(-1).stdout, 'data');
  }
  const start = now();
  await Promise.all(nodes.map((node) => (node.kill('SIGTERM'), once(node, 'exit'))));
  return now() - start;
}
