import { once } from 'node:events';
import { createServer } from 'node:net';
import { runMarker } from '../executors/markers.ts';
import { latchFile } from '../governance/latch.ts';
import type { Plan } from '../keeper/plan.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import type { Context } from './project.ts';

type Job = Pick<Plan, 'cwd' | 'caps' | 'breaker' | 'passEnv' | 'agent' | 'guard'> & {
  id: string;
  item: string;
  purpose: string;
  commands: Partial<Record<'setup' | 'check', string | undefined>>;
};

const PORTS_REMEMBERED = 1000;
const givenPorts: number[] = [];

export async function planFor({ config, store }: Context, job: Job): Promise<Plan> {
  const { id, item, purpose, cwd, caps, breaker, passEnv, agent, guard } = job;
  return {
    format: 1,
    marker: runMarker(store.dir, id),
    cwd,
    latch: latchFile(store.dir),
    graceMs: config.agent.stop_grace_seconds * SECOND,
    silenceMs: config.agent.no_output_minutes * MINUTE,
    caps,
    breaker,
    passEnv,
    setEnv: {
      SIGNALBOX_RUN_ID: id,
      SIGNALBOX_ITEM: item,
      SIGNALBOX_PURPOSE: purpose,
      SIGNALBOX_PORT: String(await freePort()),
      GIT_TERMINAL_PROMPT: '0',
    },
    commands: (['setup', 'check'] as const).flatMap((source) => {
      const command = job.commands[source]?.trim();
      return command ? { source, command } : [];
    }),
    agent,
    guard,
  };
}

/** An agent may bind its port late or never, so the system does not know that it is taken. */
async function freePort(): Promise<number> {
  let port: number;
  do port = await unboundPort();
  while (givenPorts.includes(port));
  givenPorts.unshift(port);
  givenPorts.splice(PORTS_REMEMBERED);
  return port;
}

async function unboundPort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address();
  server.close();
  if (address === null || typeof address === 'string') throw new Error('The system gave no port.');
  return address.port;
}
