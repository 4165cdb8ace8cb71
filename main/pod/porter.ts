// The other end of `executors/pod.ts`. It starts programs in the agent's container, which ends when it does.
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import type { Exit, Launch, Started } from '../executors/executor.ts';
import { readFrames, sendFrame } from '../executors/frames.ts';
import { hostExecutor } from '../executors/host.ts';
import type { Reply, Request } from '../executors/pod.ts';
import { listProcesses } from '../executors/process-table.ts';
import { type Limits, shortageOf } from '../executors/shortage.ts';
import { sweep } from '../executors/sweep.ts';
import { INSIDE } from '../model/sandbox.ts';
import { reachKeeper } from './link.ts';

/** The kernel's counts of the times that a limit was reached, for cgroups v2 and v1. */
const COUNTERS = [
  { limit: 'memory', line: /^oom_kill (\d+)/m, files: ['memory.events', 'memory/memory.oom_control'] },
  { limit: 'processes', line: /^max (\d+)/m, files: ['pids.events', 'pids/pids.events'] },
] as const;

export async function serveKeeper(limitsJson: string): Promise<void> {
  // It ends every process that it can see.
  if (process.getuid?.() === 0 || statSync('/proc/1').uid !== process.getuid?.())
    throw new Error('The container must have processes of its own, and a user other than root.');
  // An agent that runs pkill node means its own server.
  process.title = 'signalbox-porter';
  const limits = JSON.parse(limitsJson) as Limits;
  const link = await reachKeeper('porter');
  const children = new Map<number, Started>();
  for await (const { head, body } of readFrames<Request>(link)) {
    const { id } = head;
    const child = children.get(id);
    if (head.kind === 'start') children.set(id, start(link, id, head.launch, body, limits));
    else if (head.kind === 'signal') child?.signal(head.signal);
    else if (child) {
      children.delete(id);
      const sweeping = children.size === 0 ? sweepContainer(head.graceMs) : child.sweep(head.graceMs);
      void sweeping.then((survivors) => reply(link, { id, kind: 'swept', survivors }));
    }
  }
}

function start(link: Writable, id: number, launch: Omit<Launch, 'stdin'>, stdin: Buffer, limits: Limits): Started {
  const prompt = `/tmp/signalbox-prompt-${id}.md`;
  writeFileSync(prompt, stdin);
  const env = { ...process.env, ...launch.env, HOME: INSIDE.home, SIGNALBOX_PROMPT_FILE: prompt };
  const before = readCounters();
  const child = hostExecutor.start({ ...launch, env, stdin: stdin.toString() });
  for (const kind of ['stdout', 'stderr'] as const) void forward(child[kind], link, { id, kind });
  void child.exited.then((ended) => {
    const after = readCounters();
    const reached = COUNTERS.find((_, index) => after[index] !== before[index]);
    const exit: Exit = reached && 'code' in ended ? { ...ended, shortage: shortageOf(reached.limit, limits) } : ended;
    return reply(link, { id, kind: 'exit', exit });
  });
  return child;
}

async function forward(output: Readable, link: Writable, head: Reply): Promise<void> {
  for await (const chunk of output) await reply(link, head, chunk as Buffer);
  await reply(link, head);
}

function reply(link: Writable, head: Reply, body?: Buffer): Promise<void> {
  return sendFrame(link, head, body);
}

/** Whatever its environment or parent. The second look catches what was started as the first ones ended. */
async function sweepContainer(graceMs: number): Promise<number> {
  const all = (ms: number): Promise<number> => {
    const roots = listProcesses().filter(({ pid }) => ![1, process.ppid, process.pid].includes(pid));
    return sweep({ marker: '', roots }, ms);
  };
  return (await all(graceMs)) || all(0);
}

function readCounters(): (string | undefined)[] {
  return COUNTERS.map(({ line, files }) => {
    const path = files.map((file) => `/sys/fs/cgroup/${file}`).find((one) => existsSync(one));
    return path && line.exec(readFileSync(path, 'utf8'))?.[1];
  });
}
