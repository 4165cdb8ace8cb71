import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from '../model/problem.ts';
import type { ProcessId } from '../model/run.ts';
import { KEEPER_VARIABLE, MARKER_VARIABLE } from './markers.ts';
import { listProcesses, type ProcessEntry } from './process-table.ts';

/** Processes are never recognised by name. */
export interface Target {
  marker: string;
  /** Processes known to belong, whatever their environment. */
  roots?: ProcessId[];
  /** Sessions of processes that are alive or have only just ended: after that, the numbers may be reused. */
  sessions?: number[];
}

const POLL_MS = 20;
/** A keeper gets this much longer than its agent, to record the last of the cost. */
const KEEPER_EXTRA_MS = 3000;
const GIVE_UP_MS = 10_000;

/**
 * Sends SIGTERM, and after the grace SIGKILL, until a fresh look at the process table finds nothing of the target.
 * Resolves to 0, or to the number of processes that outlived even that.
 */
export async function sweep(target: Target, graceMs: number, onCount?: (alive: number) => void): Promise<number> {
  const start = performance.now();
  // Remembered, because a child that has no marker stops being a descendant when its parent dies.
  const known = new Map((target.roots ?? []).map((root) => [nameOf(root), root]));
  const asked = new Set<string>();
  let { sessions = [] } = target;
  for (let pause = POLL_MS; ; pause = Math.min(pause * 1.5, 100)) {
    const found = findProcesses({ marker: target.marker, roots: [...known.values()], sessions });
    const overdueMs = performance.now() - start - graceMs;
    onCount?.(found.length);
    if (found.length === 0 || overdueMs > GIVE_UP_MS) return found.length;
    const keepers = new Map(found.filter((entry) => isKeeper(entry, target.marker)).map((entry) => [entry.pid, entry]));
    for (const entry of found) {
      // A keeper's call to a container runtime is how it ends its agent, and is left to do that.
      const isErrand = keepers.has(keepers.get(entry.session)?.parent ?? 0);
      known.set(nameOf(entry), entry);
      // A keeper that has left its sweep to this one waits to be told that it is over.
      if ((!asked.has(nameOf(entry)) || keepers.size === found.length) && !isErrand) send(entry.pid, 'SIGTERM');
      if (!isErrand) asked.add(nameOf(entry));
      if (overdueMs >= (keepers.has(entry.pid) || isErrand ? KEEPER_EXTRA_MS : 0)) send(entry.pid, 'SIGKILL');
    }
    // A leader may start a child as it ends.
    const leaders = new Set([...sessions, ...[...known.values()].map(({ pid }) => pid)]);
    sessions = found.map(({ session }) => session).filter((session) => leaders.has(session));
    await delay(pause);
  }
}

/** Those that carry the marker or are roots, with their descendants and sessions. Never the calling process. */
export function findProcesses({ marker, roots = [], sessions = [] }: Target): ProcessEntry[] {
  const all = listProcesses().filter((entry) => entry.pid !== process.pid);
  const [rootNames, ownSessions] = [new Set(roots.map(nameOf)), new Set(sessions)];
  const found = new Set(
    all.filter((entry) => {
      if (rootNames.has(nameOf(entry)) || ownSessions.has(entry.session)) return true;
      const environment = entry.environment();
      return [MARKER_VARIABLE, KEEPER_VARIABLE].some((name) => environment.includes(`${name}=${marker}`));
    }),
  );
  const byParent = Map.groupBy(all, (entry) => entry.parent);
  const bySession = Map.groupBy(all, (entry) => entry.session);
  for (const { pid } of found) {
    for (const relative of [...(byParent.get(pid) ?? []), ...(bySession.get(pid) ?? [])]) found.add(relative);
  }
  // One that has ended, and is not yet reaped, still leads to its session.
  return [...found].filter(({ zombie }) => !zombie);
}

export function isKeeper(entry: ProcessEntry, marker: string): boolean {
  return entry.environment().includes(`${KEEPER_VARIABLE}=${marker}`);
}

function nameOf({ pid, startedAt }: ProcessId): string {
  return `${pid}@${startedAt}`;
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    // Gone already, or another user's, which then shows as a survivor.
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}
