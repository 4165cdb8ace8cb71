// A lease is a file which says that a Job may exist, and where. It is written before the Job is made and removed once
// that is gone, so that `stop` finds every Job with no store and no config.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { projectKey } from '../executors/markers.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { Cargo } from '../model/pod.ts';
import { hasCode } from '../model/problem.ts';
import type { JobOrder } from './job.ts';

/** A run's `pod.json`. */
export interface PodOrder extends JobOrder {
  format: 1;
  /** The folder with its kit and supply, to which its work comes back. */
  box: string;
  /** The variables that it gets from this machine. */
  fromHere: string[];
  graceMs: number;
}

export interface PodRun {
  stateDir: string;
  folder: RunFolder;
  order: PodOrder;
}

export const SUPPLY = 'supply.tar.gz';

/** Null for one that is not in a pod. */
export function podRunIn(stateDir: string, folder: RunFolder): PodRun | null {
  return folder.has('pod.json') ? { stateDir, folder, order: JSON.parse(folder.text('pod.json')) as PodOrder } : null;
}

export function cargoPath({ box, id }: Pick<PodOrder, 'box' | 'id'>, cargo: Cargo): string {
  return join(box, cargo === 'home.tar.gz' ? cargo : `${id}-${cargo}`);
}

/** The path alone would not do: two people who share a namespace may keep their clones at the same one. */
export function projectLabel(stateDir: string): string {
  const path = join(stateDir, 'cluster-id');
  try {
    writeFileSync(path, randomBytes(8).toString('hex'), { flag: 'wx', flush: true });
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  }
  return `${projectKey(stateDir)}${readFileSync(path, 'utf8')}`;
}

/** False for a label from before the project was moved or copied, which another may still be using. */
export function isOwnLabel(stateDir: string, label: string): boolean {
  return label.startsWith(projectKey(stateDir));
}

export function takeLease({ stateDir, folder, order }: PodRun): void {
  const draft = join(leasesDir(stateDir), `.${order.job}`);
  // A folder inside the project moves with it.
  const dir = folder.dir.startsWith(stateDir + sep) ? relative(stateDir, folder.dir) : folder.dir;
  mkdirSync(leasesDir(stateDir), { recursive: true });
  writeFileSync(draft, JSON.stringify({ dir, order }), { flush: true });
  renameSync(draft, join(leasesDir(stateDir), order.job));
}

export function isLeased({ stateDir, order }: PodRun): boolean {
  return existsSync(join(leasesDir(stateDir), order.job));
}

/** Whether its Job has passed its deadline. */
export function hasLapsed({ stateDir, order }: PodRun): boolean {
  const takenAt = statSync(join(leasesDir(stateDir), order.job), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  return Date.now() - takenAt > order.deadlineMs;
}

export function dropLease({ stateDir, order }: PodRun): void {
  rmSync(join(leasesDir(stateDir), order.job), { force: true });
}

export function leasedJobs(stateDir: string): string[] {
  return existsSync(leasesDir(stateDir))
    ? readdirSync(leasesDir(stateDir)).filter((name) => !name.startsWith('.'))
    : [];
}

export function leasedRuns(stateDir: string, jobs = leasedJobs(stateDir)): PodRun[] {
  return jobs.flatMap((job) => {
    try {
      const { dir, order } = JSON.parse(readFileSync(join(leasesDir(stateDir), job), 'utf8')) as {
        dir: string;
        order: PodOrder;
      };
      return { stateDir, folder: new RunFolder(resolve(stateDir, dir)), order };
    } catch (error) {
      // Another process has just ended it.
      if (hasCode(error, 'ENOENT')) return [];
      throw error;
    }
  });
}

export function leasesDir(stateDir: string): string {
  return join(stateDir, 'pods');
}
