import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { type Container, containerExecutor } from '../executors/container.ts';
import type { Executor, Exit, Launch } from '../executors/executor.ts';
import { dropLease, takeLease } from '../executors/leases.ts';
import { INSIDE } from '../model/sandbox.ts';

export interface Visit extends Pick<Launch, 'file' | 'args' | 'stdin'> {
  env?: NodeJS.ProcessEnv;
  stateDir: string;
  /** A sweep for this marker ends it. */
  marker: string;
  deadlineMs: number;
}

export interface Visited {
  /** Null where it passed its deadline. */
  exit: Exit | null;
  stdout: string;
  stderr: string;
}

/** More output than this is dropped. */
const OUTPUT_BYTES = 8 * 1024 * 1024;

/** Runs one short program of Signalbox's own in a container, with no keeper, and removes the container. */
export async function visit(container: Container, { stateDir, ...job }: Visit): Promise<Visited> {
  const marker = `${job.marker}${randomBytes(3).toString('hex')}:`;
  takeLease(stateDir, marker, container.runtime);
  const { survivors, ...visited } = await runOnce(containerExecutor(container), { ...job, marker });
  if (survivors === 0) dropLease(stateDir, marker);
  return visited;
}

export async function runOnce(
  executor: Executor,
  { deadlineMs, env = {}, ...job }: Omit<Visit, 'stateDir'>,
): Promise<Visited & { survivors: number }> {
  const child = executor.start({ ...job, env, cwd: INSIDE.workspace });
  const outputs = Promise.all([child.stdout, child.stderr].map((stream) => text(upTo(stream, OUTPUT_BYTES))));
  const exit = await Promise.race([child.exited, delay(deadlineMs, null, { ref: false })]);
  const survivors = await child.sweep(0);
  const [stdout = '', stderr = ''] = await outputs;
  return { exit, stdout, stderr: stderr.trim(), survivors };
}

async function* upTo(chunks: AsyncIterable<Buffer>, limit: number): AsyncGenerator<Buffer> {
  let left = limit;
  for await (const chunk of chunks) if ((left -= chunk.length) >= 0) yield chunk;
}
