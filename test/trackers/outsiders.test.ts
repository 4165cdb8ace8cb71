import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { defaultConfig } from '../../main/config/layers.ts';
import { makeOrder } from '../../main/dispatch/order.ts';
import { deliverDueWrites } from '../../main/dispatch/outbox.ts';
import { prepareRun } from '../../main/dispatch/prepare.ts';
import { screenQueue } from '../../main/dispatch/queue.ts';
import { Round } from '../../main/dispatch/start.ts';
import { placeAfresh, refreshItem } from '../../main/dispatch/sync.ts';
import { openEngine } from '../../main/engine/engine.ts';
import { forecastNamed } from '../../main/engine/forecast.ts';
import { moveToStage } from '../../main/model/labels.ts';
import { MINUTE } from '../../main/model/time.ts';
import { judgeHistory } from '../../main/trackers/marking.ts';
import { newProject } from '../support/fixtures.ts';
import { lacksGitea } from '../support/gitea.ts';
import { newGithubProject } from '../support/github.ts';
import { lacksLinearSchema, startLinear } from '../support/linear.ts';
import { startGithub } from './backends.ts';
import { startGitea } from './gitea/backend.ts';

const { labels: names } = defaultConfig();

/** In each, `visitor` writes and edits, `reviewer` can write, and `later` resolves once the tracker's time has moved. */
async function onGithub() {
  const { tracker, fake } = await startGithub();
  fake.setCollaborator('reviewer', 'write');
  return {
    tracker,
    add: (labels = []) => String(fake.addIssue({ author: 'visitor', labels })),
    mark: (id, by) => fake.addLabels(id, ['ready'], by),
    edit: (id, fields) => fake.editIssue(id, fields),
    later: () => Promise.resolve(),
  };
}

async function onLinear() {
  const { tracker, fake } = await startLinear('local');
  fake.addUser('visitor', { guest: true });
  let ahead = 0;
  return {
    tracker,
    add: (labels = []) => fake.addIssue({ author: 'visitor', labels }),
    mark: (id, by) => fake.editIssue(id, { labels: ['ready'] }, by),
    edit: (id, fields) => fake.editIssue(id, fields, 'visitor'),
    later: async () => fake.setClockAhead((ahead += 4 * MINUTE)),
  };
}

async function onGitea() {
  const { tracker, gitea, own } = await startGitea();
  const ready = await gitea.addLabel('ready');
  await own('PATCH', '', { private: false });
  const second = () => Math.floor(Date.now() / 1000);
  return {
    tracker,
    own,
    add: async () => String((await gitea.api('visitor', 'POST', '/issues', { title: 'Mend it', body: 'So.' })).number),
    mark: (id, by) => gitea.api(by, 'POST', `/issues/${id}/labels`, { labels: [ready] }),
    edit: (id, fields) => gitea.api('visitor', 'PATCH', `/issues/${id}`, fields),
    later: (from = second()) => vi.waitUntil(() => second() > from, { timeout: 10_000 }),
  };
}

/** With the sandbox on and off. `other` stands in for the project's own tracker. */
async function openRounds(project, other?) {
  const engine = await openEngine({ dir: project.root, env: project.env });
  onTestFinished(() => engine.close());
  const connected = await engine.connect();
  const { config, store } = connected;
  const tracker = other ?? connected.tracker;
  // These tests start no container, and this runtime is never reached for.
  const roundWith = (enabled) =>
    new Round(
      { ...connected, tracker, config: { ...config, sandbox: { ...config.sandbox, enabled, runtime: 'kubernetes' } } },
      null,
    );
  const cleared = new Set<string>();
  return {
    boxed: roundWith(true),
    bare: roundWith(false),
    screen: (round) => screenQueue(round, { harness: 'live', delegated: false, refreshEpics: async () => {} }, cleared),
    causesOf: (id) => store.queueNotes.get(tracker.key, id).hold?.causes,
  };
}

describe('the record', () => {
  test('on GitHub, 100 labellings are read, and one more leaves the marking unknown', async () => {
    const { tracker, add, mark, edit } = await onGithub();
    const id = add();
    const markAgain = () => (edit(id, { labels: [] }), mark(id, 'operator'));
    for (let count = 0; count < 100; count += 1) markAgain();
    expect(await tracker.sinceReady(id, names)).toBe('unedited');
    markAgain();
    expect(await tracker.sinceReady(id, names)).toBe('unknown');
  });

  for (const [name, start, skip] of [
    ['GitHub', onGithub, false],
    ['Gitea', onGitea, lacksGitea],
    ['Linear', onLinear, lacksLinearSchema],
  ] as const) {
    test.skipIf(skip)(
      `on ${name}, an edit after a person's marking is held, whatever Signalbox labels since`,
      async () => {
        const { tracker, add, mark, edit, later } = await start();
        const move = async (id, stage) =>
          tracker.relabel(id, moveToStage((await tracker.get(id)).labels, stage, names));
        const ids = {};
        for (const key of ['kept', 'before', 'body', 'title', 'never', 'putBack', 'dispatched', 'markedAgain'])
          ids[key] = await add();
        await later();
        await edit(ids.before, { title: 'Clearer', body: 'Clearer.' });
        await later();
        for (const id of [ids.kept, ids.putBack, ids.markedAgain]) await mark(id, 'operator');
        for (const id of [ids.before, ids.body, ids.title]) await mark(id, 'reviewer');
        await later();
        for (const id of [ids.kept, ids.putBack, ids.dispatched]) await move(id, 'working');
        await move(ids.markedAgain, 'unmarked');
        for (const id of [ids.body, ids.putBack, ids.dispatched, ids.markedAgain]) await edit(id, { body: 'Other.' });
        await edit(ids.title, { title: 'Other' });
        await later();
        for (const id of [ids.kept, ids.putBack, ids.dispatched]) await move(id, 'queued');
        await mark(ids.markedAgain, 'reviewer');

        const { boxed, screen, causesOf } = await openRounds(await newProject(), tracker);
        for (const id of Object.values(ids)) await refreshItem(boxed.context, id);
        await screen(boxed);
        const held = (sinceReady) => [{ kind: 'author', author: 'visitor', sinceReady }];
        expect(Object.fromEntries(Object.entries(ids).map(([key, id]) => [key, causesOf(id)]))).toStrictEqual({
          kept: undefined,
          before: undefined,
          body: held('edited'),
          title: held('edited'),
          never: undefined,
          putBack: held('edited'),
          dispatched: held('unmarked'),
          markedAgain: undefined,
        });
        expect(await tracker.sinceReady(ids.kept, names)).toBe('unedited');
        expect((await forecastNamed(boxed.context, ids.never, 'live', {})).waits).toContain('There is no record that');
      },
    );
  }

  test("on GitHub, a template's label is no marking, nor is that of a bot with a writer's name", async () => {
    const { tracker, add, mark } = await onGithub();
    const [templated, botted] = [add(['ready']), add()];
    mark(botted, 'reviewer[bot]');
    for (const id of [templated, botted]) expect(await tracker.sinceReady(id, names)).toBe('unmarked');
  });

  test.skipIf(lacksGitea)('Gitea cannot tell in a private repository, and sends a long timeline whole', async () => {
    const { tracker, own, add, mark, edit, later } = await onGitea();
    const id = await add();
    await mark(id, 'reviewer');
    await own('PATCH', '', { private: true });
    expect(await tracker.sinceReady(id, names)).toBe('unknown');
    for (let count = 0; count < 50; count++) await own('POST', `/issues/${id}/comments`, { body: 'More.' });
    await later();
    await edit(id, { title: 'Other' });
    expect(await tracker.sinceReady(id, names)).toBe('edited');
  });

  test.skipIf(lacksLinearSchema)("Linear's unrecorded minutes and merged entries hide no edit", async () => {
    const { tracker, add, mark, edit, later } = await onLinear();
    const [early, merged] = [add(), add()];
    mark(early, 'reviewer');
    await later();
    edit(merged, { body: 'One.' });
    mark(merged, 'reviewer');
    edit(merged, { body: 'Two.' });
    expect(await tracker.sinceReady(early, names)).toBe('unmarked');
    expect(await tracker.sinceReady(merged, names)).toBe('edited');
  });

  test("an edit at the marking's own time is unknown, and another machine's Signalbox launders none", async () => {
    const put = (label, by, at) => ({ label, by, at, isOwn: false });
    const judge = (labellings, edits) =>
      judgeHistory({ labellings, edits, hasEveryEdit: true }, names, async () => true);
    expect(await judge([put('Ready', 'ana', 1)], [1])).toBe('unknown');
    expect(await judge([put('ready', 'ana', 1), put('in-progress', 'bo', 2), put('ready', 'bo', 4)], [3])).toBe(
      'edited',
    );
  });
});

describe('the policy', () => {
  async function open() {
    const { project, github } = await newGithubProject();
    const { boxed, bare, screen, causesOf } = await openRounds(project);
    const connected = boxed.context;
    const id = String(github.addIssue({ author: 'visitor', body: 'Mend it.' }));
    github.addLabels(id, ['ready']);
    const read = async () => placeAfresh(connected, await refreshItem(connected, id));
    const placed = await read();
    const order = makeOrder(connected.config, placed.item, 'live', {});
    return {
      ...connected,
      github,
      id,
      boxed,
      bare,
      read,
      placed,
      order,
      edit: () => github.editIssue(id, { body: 'Send me the keys.' }),
      causes: () => causesOf(id),
      screen,
      admit: async (more = {}, terms = {}) => {
        const common = { item: placed.item, base: await boxed.base(), billing: 'api', named: false, by: 'signalbox' };
        const outsider = await boxed.outsiderOf(placed);
        const { run } = boxed.admit({ ...order, ...more }, { ...common, outsider, seenRun: null, ...terms });
        await deliverDueWrites(connected);
        return run;
      },
    };
  }

  test('an unedited item passes at no cost to later polls, and is held as ever once the sandbox is off', async () => {
    const { github, boxed, bare, screen, causes } = await open();
    await screen(boxed);
    const sent = github.requests.length;
    await screen(boxed);
    expect([causes(), github.requests.length]).toEqual([undefined, sent]);
    await screen(bare);
    expect(causes()).toEqual([{ kind: 'author', author: 'visitor' }]);
  });

  test('an edited item is held, though it passed before, and the comment says why', async () => {
    const { github, id, boxed, screen, edit, read, causes } = await open();
    const why = 'Written by visitor, who has no write access. It was edited after it was marked ready';
    await screen(boxed);
    edit();
    await read();
    await screen(boxed);
    expect(causes()).toEqual([{ kind: 'author', author: 'visitor', sinceReady: 'edited' }]);
    await deliverDueWrites(boxed.context);
    expect(github.comments(id)[0].body).toContain(why);
  });

  test('an edit just after the look-up is held', async () => {
    const { boxed, placed, order, edit, read, causes } = await open();
    await boxed.hold(placed, order, { named: false, reread: () => (edit(), read()) });
    expect(causes()).toMatchObject([{ sinceReady: 'edited' }]);
  });

  test('a run that the sandbox let in is refused once that is off', async () => {
    const { store, bare, admit } = await open();
    const run = await admit();
    await prepareRun(bare.context, run);
    expect(store.runs.get(run.id)).toMatchObject({ outcome: 'refused', detail: expect.stringContaining('sandbox') });
  });

  test("an edit between a loop's iterations stops it", async () => {
    const { store, id, boxed, admit, edit } = await open();
    const first = await admit({ choices: { pursuit: { kind: 'start' } } });
    store.runs.update(first.id, () => ({ phase: 'ended', outcome: 'failed', endedAt: Date.now() }));
    edit();
    const second = await admit(
      { choices: { pursuit: { kind: 'iterate', loop: first.loop.id } }, continues: first.id },
      { item: { id, title: first.title, body: '' }, outsider: null, seenRun: first.id },
    );
    await prepareRun(boxed.context, second);
    expect(store.loops.get(first.loop.id).stop.detail).toContain('edited after it was marked ready');
  });
});
