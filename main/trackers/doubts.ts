import os from 'node:os';
import { z } from 'zod';
import { TrackerError } from '../model/problem.ts';
import { SECOND } from '../model/time.ts';
import { Cache } from './github/cache.ts';

/** How long a forge's reads may take to show a write. */
export const LAG_MS = 15 * SECOND;
const IN_DOUBT = 'whether it arrived is not known yet';

/** Notes that outlast the process. */
export interface Notes {
  recall<T>(subject: string, schema: z.ZodType<T>): Promise<T | null>;
  /** False where the disk is full. */
  remember(subject: string, value: unknown): Promise<boolean>;
}

/** The time on a clock that all processes share, and that nobody sets. */
export function moment(): number {
  return os.uptime() * SECOND;
}

/** Whether a forge's reads may not show yet what happened at that `moment`. */
export function isRecent(at: number): boolean {
  return Math.abs(moment() - at) < LAG_MS;
}

/** Comments that were sent a moment ago. A list that lacks one of them proves nothing. */
export class Doubts {
  readonly #notes: Notes;

  constructor(notes: Notes) {
    this.#notes = notes;
  }

  /** Call it where the list has no comment with the marker. */
  async post<T>(id: string, marker: string, create: () => Promise<T>): Promise<T> {
    const subject = subjectOf(id, marker);
    const sentAt = await this.#notes.recall(subject, z.number());
    if (sentAt !== null && isRecent(sentAt)) {
      const message = `A comment was just sent to #${id}, and ${IN_DOUBT}.`;
      throw new TrackerError('unavailable', message, 'Try again shortly.');
    }
    // Before it goes, since this process may not live to see the reply.
    if (!(await this.#notes.remember(subject, moment()))) {
      await this.#notes.remember(subject, null);
      throw new TrackerError('unavailable', `The disk is full, so the comment on #${id} waits.`, 'Free some space.');
    }
    try {
      const created = await create();
      await this.#notes.remember(subject, moment());
      return created;
    } catch (error) {
      await this.#notes.remember(subject, isPassing(error) ? moment() : null);
      throw error;
    }
  }

  /** For one that is known to have been deleted. */
  async forget(id: string, marker: string): Promise<void> {
    await this.#notes.remember(subjectOf(id, marker), null);
  }
}

/** For a tracker with no cache of its own. With no folder they last as long as the process. */
export function doubtsIn(dir: string | undefined, tracker: string): Doubts {
  const cache = new Cache(dir, tracker);
  return new Doubts({
    recall: async (subject, schema) => cache.note(tracker, subject, schema),
    remember: async (subject, value) => cache.keepNote(tracker, subject, value),
  });
}

/** Whether a write's stored error is a doubt, which ends by itself. */
export function isInDoubt(error: string | null | undefined): boolean {
  return error?.includes(IN_DOUBT) ?? false;
}

export function isPassing(error: unknown): boolean {
  return error instanceof TrackerError && error.fault === 'unavailable';
}

function subjectOf(id: string, marker: string): string {
  return `comment on ${id} ${marker}`;
}
