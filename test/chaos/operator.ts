import { createRouterClient } from '@orpc/server';
import { router } from '../../main/api/router.ts';
import { openEngine } from '../../main/engine/engine.ts';
import { launchesIn } from './diary.ts';
import { hasSpentItsCap } from './work.ts';

/** Opens the project, as a command does, for the length of `visit`. */
export async function withApi(site, visit) {
  const engine = await openEngine({ dir: site.root, env: { ...site.env }, clock: () => Date.now() + site.offsetMs });
  try {
    return await visit(createRouterClient(router, { context: { engine, actor: 'operator via cli' } }), engine.store);
  } finally {
    engine.close();
  }
}

/**
 * Each call is one look at the inbox. The operator does what the product asks for, and repairs nothing else. Whatever
 * may start a run is noted first, since a request that fails may have landed.
 */
export function operatorOf(site, work, random) {
  const { diary } = site;
  const triedToMerge = new Map();
  /** Items whose last retry failed. Its choices may stand without its label. */
  const toldToRetry = new Set();

  async function attempt(act, item, call) {
    diary.note('asked', { act, item });
    return call().then(
      () => true,
      (error) => diary.note('refused', { act, item, why: error.message }),
    );
  }

  async function grant(api, wish) {
    if (wish.epic) return attempt('start the epic', undefined, () => api.epics.start({ name: wish.epic }));
    const hasRun = (await api.runs.list({ item: wish.loop })).length > 0;
    return hasRun || attempt('start a loop', wish.loop, () => api.loops.start({ id: wish.loop }));
  }

  async function answer(api, store, { kind: wanted, item, write }) {
    const { kind } = work.items.find((one) => one.item === item);
    const [last] = await api.runs.list({ item, limit: 1 });
    const pull = store.pulls.openOfItem(last?.tracker ?? '', item);
    switch (wanted) {
      case 'failed': {
        const own = launchesIn(diary.read()).filter((launch) => launch.item === item);
        if (last.outcome !== 'failed' || (kind === 'spender' && hasSpentItsCap(own))) return;
        if (store.queueNotes.get(last.tracker, item).retry && !toldToRetry.has(item)) return;
        const mode = last.workspace.kept && last.progress.steps > 0 && random.next() < 0.5 ? 'continue' : 'scratch';
        if (await attempt('retry', item, () => api.items.retry({ ids: [item], mode }))) toldToRetry.delete(item);
        else toldToRetry.add(item);
        return;
      }
      case 'unpublished':
        // It is tried again by itself. The third failure is where an epic, too, turns to a person.
        if (last.publishFailure?.failures >= 3)
          await attempt('publish', undefined, () => api.items.retry({ ids: [item], mode: 'continue' }));
        return;
      case 'loop':
        return attempt('resume the loop', item, () => api.loops.resume({ id: last.loop.id, guidance: 'Go on.' }));
      case 'review': {
        const { hold } = await api.reviews.get({ id: pull.id });
        if (hold && !(kind === 'rejected' && hold.cause === 'max_rounds'))
          return attempt('review again', item, () => api.reviews.ask({ id: pull.id, kind: 'review' }));
      }
      // One that is held for good is tried like any other, and has to be refused.
      case 'merge':
        if (kind === 'node' || performance.now() < (triedToMerge.get(item) ?? 0)) return;
        triedToMerge.set(item, performance.now() + (['red', 'rejected', 'unapproved'].includes(kind) ? 20_000 : 2000));
        return attempt('merge', undefined, () => api.pulls.merge({ id: pull.id }));
      case 'refused_write':
        return attempt('retry a write', undefined, () =>
          api.fleet.resolveWrite({ id: String(write.id), action: 'retry' }),
        );
    }
  }

  const fails = (error) => diary.note('refused', { act: 'look', why: error.message });
  return () =>
    withApi(site, async (api, store) => {
      if (store.settings.get('pause')) await attempt('resume the fleet', undefined, () => api.fleet.resume());
      for (const wish of work.wishes.splice(0)) if (!(await grant(api, wish).catch(fails))) work.wishes.push(wish);
      for (const entry of await api.inbox.list()) await answer(api, store, entry).catch(fails);
    }).catch(fails);
}
