import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { boardCards } from '../../main/engine/board.ts';
import { inboxKinds, inboxOf } from '../../main/engine/inbox.ts';
import { restore } from '../../main/engine/restore.ts';
import { NO_ERRANDS } from '../../main/model/errand.ts';
import { BoardCopy } from '../../renderer/board/board-copy.ts';
import { newProject, openApi } from '../support/fixtures.ts';
import { addHistory, pastPull, pastRun } from '../support/history.ts';

const IDS = ['1', '2', '3', '4'];
const LABELS = [[], ['ready'], ['ready', 'p1'], ['ready'], ['needs-approval'], ['agent-failed'], ['ready', 'epic:x']];
const EPIC = { tracker: 'local', name: 'x' };

const item = (id, fields = {}) => ({
  id,
  title: `Item ${id}`,
  body: '',
  state: 'open',
  closedAs: null,
  labels: [],
  author: 'ana',
  blockedBy: [],
  dependsOn: [],
  createdAt: 1,
  updatedAt: 1,
  url: null,
  ...fields,
});

/** A page's copy of the board. */
function follower(api) {
  let [copy, since] = [BoardCopy.EMPTY, undefined];
  return async () => {
    const changes = await api.items.boardChanges({ since });
    [copy, since] = [copy.with(changes), changes.version];
    return { cards: copy.all(), sent: JSON.parse(changes.cards).map(({ id }) => id), order: changes.order };
  };
}

/** A write to each table that decides a card. `n` chooses among its forms. */
const WRITES = {
  label: ({ items }, id, n) => items.put('local', item(id, { labels: LABELS[n % LABELS.length] })),
  depend: ({ items }, id, n) => items.put('local', item(id, { labels: ['ready'], dependsOn: [IDS[n % 4]] })),
  close: ({ items }, id, n) =>
    n % 2 ? items.remove('local', id) : items.put('local', item(id, { state: 'closed', closedAs: 'completed' })),
  run({ runs }, id, n) {
    const live = runs.live().find((run) => run.item === id);
    const progress = { steps: 1, action: `Step ${n}` };
    const fields = { item: id, runner: 'command', model: null, cost: n * 100_000, progress };
    if (live) runs.update(live.id, () => pastRun(live.id, { ...fields, outcome: n % 3 ? 'completed' : null }));
    else runs.insert((run) => pastRun(run, { ...fields, outcome: n % 3 ? 'completed' : null }));
  },
  note: ({ queueNotes }, id, n) =>
    n % 3 ? queueNotes.amend('local', id, { place: { level: -1, index: n } }) : queueNotes.remove('local', id),
  write({ outbox }, id, n) {
    const [waiting] = outbox.all('local', id);
    if (!waiting) outbox.add('local', id, { kind: 'stage', stage: 'failed' });
    else if (n % 2) outbox.remove(waiting.id);
    else outbox.fail(waiting.id, 'No.', null);
  },
  claim: ({ claims }, id, n) =>
    claims.set('local', id, n % 3 ? null : { item: id, state: 'theirs', sha: 'a', machine: 'far', since: n }),
  loop({ loops }, id) {
    const open = loops.openOfItem('local', id);
    if (open) loops.put({ ...open, status: 'unmet' });
    else loops.insert((loop) => ({ id: loop, tracker: 'local', item: id, status: 'paused', stop: null }));
  },
  pull: ({ pulls }, id, n) => pulls.put('local', pastPull(`1${id}`, id, n % 3 ? 'open' : 'closed')),
  errand: ({ pulls }, id, n) =>
    pulls.decide('local', `1${id}`, { errands: { ...NO_ERRANDS, run: n % 2 ? { id: 'r1', kind: 'review' } : null } }),
  check({ checks }, _id, n) {
    const headSha = 'c'.repeat(40);
    const known = checks.ofCommit(headSha);
    if (!known) checks.insert((id) => ({ id, headSha, state: 'running' }));
    else if (n % 2) checks.put({ ...known, state: 'failed' });
    else checks.remove(known);
  },
  epic: ({ epics }, _id, n) => epics.amend(EPIC, { startedAt: n % 3 ? 1 : null }),
  member: ({ epics }, id) => epics.replaceMembers(EPIC, [item(id)]),
  pause: ({ settings }, _id, n) => settings.set('pause', n % 3 ? null : { by: 'operator' }),
  config: ({ settings }, _id, n) => settings.set('overrides', { 'approval.threshold_usd': 1 + n }),
};

test('whatever another process writes, the kept board and inbox equal those made afresh', async () => {
  const project = await newProject();
  const [{ api, engine }, other] = [await openApi(project), await openApi(project)];
  const follow = follower(api);
  const steps = fc.tuple(fc.constantFrom(...Object.keys(WRITES)), fc.constantFrom(...IDS), fc.nat(20));
  for (const id of IDS) WRITES.label(other.engine.store, id, 1);
  for (const [index, [name, id, n]] of (await fc.sample(steps, { seed: 1, numRuns: 600 })).entries()) {
    WRITES[name](other.engine.store, id, n);
    const [context, fresh] = [await engine.connect(), await other.engine.connect()];
    // Nothing is kept within a transaction.
    const [cards, inbox] = fresh.store.transaction(() => [boardCards(fresh), inboxOf(fresh)]);
    const step = `Step ${index}: ${name} ${id} ${n}`;
    expect((await follow()).cards, step).toEqual(cards);
    expect(inboxOf(context), step).toEqual(inbox);
    expect(new Set(inboxKinds(context)), step).toEqual(new Set(inbox.map(({ key, kind }) => ({ key, kind }))));
  }
});

test("an agent's step places and sends one card, however many there are", async () => {
  const { api, engine } = await openApi(await newProject({ config: { parallel: { max_workers: 1 } } }));
  const { store } = engine;
  const many = Array.from({ length: 200 }, (_, n) =>
    item(String(n + 1), { labels: LABELS[n % 4], dependsOn: n % 8 === 4 ? ['1'] : [] }),
  );
  store.items.replaceAll('local', many, 0);
  addHistory(store, [{ item: '1', outcome: null }]);
  const follow = follower(api);
  expect((await follow()).sent).toHaveLength(200);

  const reads = vi.spyOn(store.runs, 'latestOfItem');
  store.runs.update('r1', ({ progress }) => ({ progress: { ...progress, action: 'Reading' } }));
  await api.fleet.overview();
  expect(await follow()).toMatchObject({ sent: ['1'], order: null });
  expect(reads).toHaveBeenCalledTimes(1);
  expect((await follow()).sent).toEqual([]);
  expect(JSON.parse((await api.items.boardChanges({ since: 'another 1' })).cards)).toHaveLength(200);
});

test('the kept board follows a restore, and keeps nothing of a transaction that failed', async () => {
  const project = await newProject();
  const { api, engine } = await openApi(project);
  const follow = follower(api);
  const titles = async () => (await follow()).cards.map(({ title }) => title);
  await api.items.add({ title: 'Before' });
  const { path: file } = await api.upkeep.backup({ file: join(project.dir, 'shop.db') });
  await api.items.add({ title: 'After' });
  expect(await titles()).toEqual(['Before', 'After']);

  const context = await engine.connect();
  const failing = () => {
    engine.store.items.remove('local', '1');
    throw new Error(`Saw ${boardCards(context).length}`);
  };
  expect(() => engine.store.transaction(failing)).toThrow('Saw 1');
  expect(await titles()).toEqual(['Before', 'After']);

  await restore({ dir: project.root, env: project.env, actor: 'ana via cli', file, force: true });
  expect(await titles()).toEqual(['Before']);
});
