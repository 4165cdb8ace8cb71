// GitHub answers reads from replicas, and one can be behind a write that has landed or a read that another has answered.
import { z } from 'zod';
import { TrackerError } from '../../model/problem.ts';
import type { Instant } from '../../model/time.ts';
import { isRecent, moment } from '../doubts.ts';
import { hasStatus } from './faults.ts';
import { sleep } from './lane.ts';
import { MOVED_OR_DELETED, type Repository } from './repository.ts';

const WAITS_MS = [250, 500, 1000];

/** The newest state of an issue or a pull request that any process has seen. */
const sighting = z.object({
  at: z.number(),
  updatedAt: z.number(),
  /** The labels after each of our own writes since then, whose replies carry no time. */
  written: z.array(z.string()),
});

export interface Seen {
  number: number;
  updated_at: Instant;
  labels: string[];
}

export type Kind = 'issues' | 'pulls';

/** Null where it is not there. It throws rather than go back on what has just been seen or written. */
export async function findCurrent<T extends Seen>(
  repository: Repository,
  kind: Kind,
  id: string,
  schema: z.ZodType<T>,
): Promise<T | null> {
  for (const waitMs of [0, ...WAITS_MS]) {
    if (waitMs > 0) await sleep(waitMs);
    try {
      const found = await repository.find(`/${kind}/${id}`, schema, MOVED_OR_DELETED);
      if (found === null || (await takeIfCurrent(repository, kind, found))) return found;
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      const last = await repository.recall(subjectOf(kind, id), sighting);
      if (last === null || !isRecent(last.at)) return null;
    }
  }
  const message = `${repository.client.site.hostname} shows #${id} as it was before its latest change.`;
  throw new TrackerError('unavailable', message, 'Try again shortly.');
}

/** False for a reading that is behind. Any other is the newest from here on. */
export async function takeIfCurrent(repository: Repository, kind: Kind, seen: Seen): Promise<boolean> {
  const subject = subjectOf(kind, seen.number);
  const last = await repository.recall(subject, sighting);
  if (last && isRecent(last.at) && isBehind(seen, last)) return false;
  if (last?.updatedAt !== seen.updated_at)
    await repository.remember(subject, { at: moment(), updatedAt: seen.updated_at, written: [] });
  return true;
}

export async function noteLabels(repository: Repository, kind: Kind, before: Seen, labels: string[]): Promise<void> {
  const subject = subjectOf(kind, before.number);
  const last = (await repository.recall(subject, sighting)) ?? { updatedAt: before.updated_at, written: [] };
  await repository.remember(subject, { ...last, at: moment(), written: [...last.written, keyOf(labels)] });
}

function isBehind(seen: Seen, { updatedAt, written }: z.infer<typeof sighting>): boolean {
  if (seen.updated_at < updatedAt) return true;
  const labels = keyOf(seen.labels);
  if (written.length === 0 || labels === written.at(-1)) return false;
  return seen.updated_at === updatedAt || written.includes(labels);
}

function keyOf(labels: string[]): string {
  return JSON.stringify(labels.toSorted());
}

function subjectOf(kind: Kind, id: string | number): string {
  return `sighting of ${kind} ${id}`;
}
