import { mkdirSync } from 'node:fs';
import type { Clusters } from '../cluster/clusters.ts';
import { stopPods } from '../cluster/end.ts';
import { leasedJobs } from '../cluster/pod-run.ts';
import { endContainers, leasesOf } from '../executors/leases.ts';
import { projectMarker } from '../executors/markers.ts';
import { findProcesses, isKeeper, sweep } from '../executors/sweep.ts';
import type { RunFolder } from '../keeper/folder.ts';
import { describeProblem, problemOf } from '../model/problem.ts';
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
  /** Set where pods are left that another try may end, as when their cluster does not answer. */
  isPending?: true;
}

/** Sets the latch and ends every process and container of every run. It needs no store, config, tracker or driver. */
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
  const marker = projectMarker(stateDir);
  let survivors = await sweep({ marker, roots }, graceMs, onCount);
  try {
    await endContainers(stateDir, marker);
  } catch (error) {
    warnings.add(`Could not make sure that no container is left. ${describeProblem(problemOf(error))}`);
    survivors += Math.max(1, regardless('list the containers', () => leasesOf(stateDir, marker)).length);
  }
  return { survivors, warnings: [...warnings] };
}

/** Ends the project's pods while `here`, which has set the latch, ends what is on this machine. Neither waits for the other. */
export async function withPodsStopped(
  here: Promise<Stopped>,
  clusters: Clusters,
  stateDir: string,
  onCount?: (alive: number) => void,
): Promise<Stopped> {
  const stopping = stopPods(clusters, stateDir, onCount).catch((error: unknown) => ({
    survivors: 1,
    warnings: [`Could not look for pods: ${problemOf(error).message}`],
    isWorthRetrying: false,
  }));
  const [local, pods] = await Promise.all([here, stopping]);
  const [survivors, warnings] = [local.survivors + pods.survivors, [...local.warnings, ...pods.warnings]];
  return { survivors, warnings, ...(pods.isWorthRetrying && { isPending: true }) };
}

/** The runs and checks that have a keeper, for where no store can tell. */
export function countKeepers(stateDir: string): number {
  const marker = projectMarker(stateDir);
  const keepers = findProcesses({ marker }).filter((entry) => isKeeper(entry, marker));
  return (
    keepers.filter(({ parent }) => !keepers.some(({ pid }) => pid === parent)).length + leasedJobs(stateDir).length
  );
}

/** A container or a pod counts until it is known to be gone. */
export function countSurvivors(stateDir: string): number {
  const marker = projectMarker(stateDir);
  return (findProcesses({ marker }).length || leasesOf(stateDir, marker).length) + leasedJobs(stateDir).length;
}
