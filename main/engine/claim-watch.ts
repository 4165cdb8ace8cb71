import { readClaims } from '../dispatch/claim/readings.ts';
import { claimPrefix } from '../dispatch/claim/remote.ts';
import type { Context } from '../dispatch/project.ts';
import type { KnownClaim } from '../model/claim.ts';
import { hasLabel } from '../model/labels.ts';
import type { Harness } from '../model/run.ts';
import { SECOND } from '../model/time.ts';
import type { Store } from '../store/store.ts';

/** An agent whose claim was taken over goes on spending until the next look, however seldom the tracker is polled. */
const REST_MS = { least: 2 * SECOND, most: 30 * SECOND };

/** When the claims on the remote are read. With no work here and no sign of another machine, they never are. */
export class ClaimWatch {
  #lookedAt = -Infinity;
  #seen = { mark: '', signs: '' };

  async look(context: Context, harness: () => Harness): Promise<void> {
    const { store, tracker, config } = context;
    const prefix = claimPrefix(context);
    if (prefix === null) {
      for (const { item } of store.claims.theirs(tracker.key)) store.claims.set(tracker.key, item, null);
      return;
    }
    const mark = `${prefix} ${store.items.readMark()} ${store.settings.get('syncWanted')} ${harness()}`;
    const signs = mark === this.#seen.mark ? this.#seen.signs : harness() === 'live' ? signsOfOthers(context) : '';
    if (!store.claims.all(tracker.key).some((claim) => isWatched(context, claim))) this.#lookedAt = performance.now();
    const restMs = Math.min(Math.max(config.tracker.poll_seconds * SECOND, REST_MS.least), REST_MS.most);
    if ((signs !== '' && signs !== this.#seen.signs) || performance.now() - this.#lookedAt >= restMs) {
      await readClaims(context, prefix);
      this.#lookedAt = performance.now();
    }
    this.#seen = { mark, signs };
  }
}

/** One of ours that nothing is spent under is confirmed when its work goes on. */
function isWatched({ store, tracker }: Context, { item, state }: KnownClaim): boolean {
  return state === 'theirs' || (state === 'ours' && isRunning(store, tracker.key, item));
}

/** The items that are labelled as being worked on, with no work here to account for it. */
function signsOfOthers({ store, tracker, config }: Context): string {
  const isOwn = (id: string): boolean =>
    isRunning(store, tracker.key, id) || store.outbox.pending(tracker.key, id).length > 0;
  return store.items
    .openWithLabels(tracker.key, (labels) => hasLabel(labels, config.labels.agent_working))
    .filter(({ id }) => !isOwn(id))
    .map(({ id, updatedAt }) => `${id} ${updatedAt}`)
    .join();
}

function isRunning(store: Store, tracker: string, item: string): boolean {
  return (store.runs.latestOfItem(tracker, item)?.phase ?? 'ended') !== 'ended';
}
