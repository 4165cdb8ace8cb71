import type { Ending } from '../model/run.ts';

export interface Limits {
  pids: number;
  memoryBytes: number;
}

/** A container has run into one of its limits. */
export function shortageOf(limit: 'memory' | 'processes', { pids, memoryBytes }: Limits): Ending {
  if (limit === 'memory') {
    const detail = `The container ran out of memory: sandbox.max_memory is ${Math.round(memoryBytes / 2 ** 20)} MB.`;
    return { kind: 'out_of_memory', detail };
  }
  const detail = `The container ran out of processes: sandbox.pids_limit is ${pids}, and counts threads too.`;
  return { kind: 'out_of_processes', detail };
}
