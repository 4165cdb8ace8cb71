import { setTimeout as delay } from 'node:timers/promises';
import { releaseClaims } from '../dispatch/claim/release.ts';
import { deliverDueWrites } from '../dispatch/outbox.ts';
import type { Context, Project } from '../dispatch/project.ts';
import { formatId } from '../model/ids.ts';
import { Refusal } from '../model/problem.ts';
import { SECOND } from '../model/time.ts';
import type { PendingWrite } from '../store/outbox.ts';
import { isInDoubt, LAG_MS } from '../trackers/doubts.ts';
import { tryLock } from './lock.ts';

const PATIENCE_MS = 10 * SECOND;
const LOOK_MS = 25;

/**
 * Gives the waiting tracker writes one more try, by the driver or, with none, by this process. Returns those that
 * have still not landed.
 */
export async function landWrites(context: Context, item: string | null = null): Promise<PendingWrite[]> {
  const { store, tracker } = context;
  const pending = (): PendingWrite[] => store.outbox.pending(tracker.key, item);
  const hasUntried = (): boolean =>
    [...store.outbox.lanes(tracker.key, item).values()].some(([next]) => next?.retryAt === 0 && !next.refused);
  if (store.outbox.all(tracker.key, item).length === 0) return [];
  store.outbox.resetBackoff();
  for (const deadline = performance.now() + PATIENCE_MS; hasUntried() && performance.now() < deadline;) {
    const lock = tryLock(store, {
      command: 'sending tracker writes',
      harness: null,
      workers: null,
      startsQueue: false,
      brief: true,
    });
    await (lock ? deliverAndRelease(context).finally(() => lock.release()) : delay(LOOK_MS));
  }
  return pending();
}

async function deliverAndRelease(context: Context): Promise<void> {
  await deliverDueWrites(context);
  // A claim that cannot be removed is no failure of the command at hand. The next driver tries again, and says why.
  await Promise.allSettled([releaseClaims(context)]);
}

/** An operator's write must come after Signalbox's own on that item, or the older one would undo it. */
export async function connectAfterWrites(project: Project, item: string): Promise<Context> {
  const context = await project.connect();
  let [stuck] = await landWrites(context, item);
  const deadline = performance.now() + LAG_MS + 2 * SECOND;
  while (isInDoubt(stuck?.error) && performance.now() < deadline) {
    await delay(SECOND);
    [stuck] = await landWrites(context, item);
  }
  if (!stuck) return context;
  throw new Refusal(
    `An earlier write to ${formatId(item)} has not landed. ${stuck.error ?? 'The driver is still sending it.'}`,
    stuck.refused
      ? `Run signalbox write retry ${stuck.id} or signalbox write drop ${stuck.id}.`
      : 'Try again once it has.',
  );
}
