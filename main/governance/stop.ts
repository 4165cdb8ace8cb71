import { mkdirSync } from 'node:fs';
import { projectMarker } from '../executors/markers.ts';
import { findProcesses, sweep } from '../executors/sweep.ts';
import type { RunFolder } from '../keeper/folder.ts';
import { problemOf } from '../model/problem.ts';
import { setLatchFile } from './latch.ts';

export interface StopOrder {
  stateDir: string;
  graceMs: number;
  /** The folders of live runs and checks. If they cannot be listed, the marker alone finds their processes. */
  folders: () => RunFolder[];
  onCount?: (alive: number) => void;
}

export interface Stopped {
  survivors: number;
  /** What could not be read or written on the way. None of it holds up the killing. */
  warnings: string[];
}

/** Sets the latch and ends every process of every run. It needs no store, config, tracker or driver. */
export async function stopEverything({ stateDir, graceMs, folders, onCount }: StopOrder): Promise<Stopped> {
  const warnings = new Set<string>();
  const regardless = <Result>(what: string, work: () => Result[] | void): Result[] => {
    try {
      return work() ?? [];
    } catch (error) {
      warnings.add(`Could not ${what}: ${problemOf(error).message}`);
      return [];
    }
  };
  regardless('write the stop latch', () => {
    mkdirSync(stateDir, { recursive: true });
    setLatchFile(stateDir);
  });
  const roots = regardless('list the live runs', folders).flatMap((folder) => {
    regardless("write to a run's folder", () => {
      folder.cancel('stopped');
      folder.tryClaim(null);
    });
    return regardless("read a run's folder", () => folder.processes());
  });
  const survivors = await sweep({ marker: projectMarker(stateDir), roots }, graceMs, onCount);
  return { survivors, warnings: [...warnings] };
}

export function countSurvivors(stateDir: string): number {
  return findProcesses({ marker: projectMarker(stateDir) }).length;
}
