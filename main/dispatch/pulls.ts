import { formatId } from '../model/ids.ts';
import type { KnownPull, Pull } from '../model/item.ts';
import { Refusal } from '../model/problem.ts';
import type { Write } from '../model/writes.ts';
import type { Context } from './project.ts';

/** Notices merges, closes and drafts marked ready, wherever they were made. */
export async function syncPulls(context: Context): Promise<void> {
  await refreshPulls(context, context.store.pulls.open(context.tracker.key));
}

export async function refreshPull(context: Context, id: string): Promise<void> {
  await refreshPulls(context, [context.store.pulls.get(context.tracker.key, id) ?? []].flat());
}

export async function markPullReady(context: Context, id: string): Promise<void> {
  const pull = await requireIdlePull(context, id);
  if (pull.draft) await context.forge.markReady(id);
  await refreshPull(context, id);
}

export async function closePull(context: Context, id: string): Promise<void> {
  await requireIdlePull(context, id);
  await context.forge.close(id);
  await refreshPull(context, id);
}

async function requireIdlePull(context: Context, id: string): Promise<KnownPull> {
  const { store, tracker } = context;
  await refreshPull(context, id);
  const pull = store.pulls.get(tracker.key, id);
  if (!pull) throw new Refusal(`Signalbox opened no pull request ${formatId(id)}.`, 'See signalbox pr list.');
  if (pull.state !== 'open') throw new Refusal(`Pull request ${formatId(id)} is already ${pull.state}.`);
  const run = store.runs.latestOfItem(tracker.key, pull.item);
  if (run && run.phase !== 'ended') {
    throw new Refusal(`Run ${run.id} is still working on it.`, `Wait for it, or run signalbox kill ${run.id}.`);
  }
  return pull;
}

async function refreshPulls({ store, tracker, forge }: Context, known: KnownPull[]): Promise<void> {
  if (known.length === 0) return;
  const current = new Map((await forge.read(known.map(({ id }) => id))).map((pull) => [pull.id, pull]));
  for (const before of known) {
    const after: KnownPull = { ...before, ...(current.get(before.id) ?? { state: 'closed' }) };
    if (JSON.stringify(after) === JSON.stringify(before)) continue;
    store.transaction(() => {
      // Someone has stored a newer reading meanwhile.
      if (JSON.stringify(store.pulls.get(tracker.key, before.id)) !== JSON.stringify(before)) return;
      store.pulls.put(tracker.key, after);
      const isBeingRun = store.runs.latestOfItem(tracker.key, before.item)?.phase !== 'ended';
      if (!isBeingRun || after.state === 'merged')
        store.outbox.add(tracker.key, before.item, ...consequences(before, after));
    });
  }
}

function consequences(before: Pull, after: Pull): Write[] {
  if (before.state !== 'open') return [];
  if (after.state === 'merged') {
    // Closing keywords do nothing for a base that is not the default branch.
    return [
      { kind: 'close', reason: 'completed' },
      { kind: 'stage', stage: 'unmarked' },
    ];
  }
  if (after.state === 'closed')
    return [{ kind: 'stage', stage: 'needs_help', onlyFrom: before.draft ? 'rescued' : 'review' }];
  if (before.draft && !after.draft) {
    return [
      { kind: 'stage', stage: 'review' },
      { kind: 'label_pull', pull: after.id, draft: false },
    ];
  }
  return [];
}
