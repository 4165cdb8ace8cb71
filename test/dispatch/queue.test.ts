import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { placeQueue } from '../../main/dispatch/facts.ts';
import { bareProject, newProject, openApi } from '../support/fixtures.ts';
import { edit, gate, result, step, SUCCEED, tool } from '../support/script.ts';

const ONE_AT_A_TIME = { parallel: { max_workers: 1 } };
const ranItems = async (project) => (await project.runs()).map(({ item }) => item);

async function seed(project, ...items) {
  const { api } = await openApi(project);
  for (const item of items) await api.items.add({ title: 'Work', labels: ['ready'], ...item });
  return api;
}

describe('selection', () => {
  test('by priority, then oldest first, leaving out what is not the queue’s', async () => {
    const project = await newProject({ config: ONE_AT_A_TIME });
    const labels = [
      ['ready'],
      ['Ready', 'p2'],
      ['ready', 'P1-high'],
      ['ready', 'p2'],
      ['p0'],
      ['ready', 'p0', 'epic:cart'],
      ['ready', 'needs-approval'],
      ['ready', 'p0'],
    ];
    await seed(project, ...labels.map((names) => ({ labels: names })));
    const { waiting } = await project.json('run', '--drain');
    expect(await ranItems(project)).toEqual(['8', '3', '2', '4', '1']);
    expect(waiting).toMatchObject([{ item: '6', reason: 'Left to its epic, cart' }]);
  });

  test('an item whose dependency closes during a round waits for the next, which has a newer base', async () => {
    const { api, engine } = await openApi(await newProject());
    await api.items.add({ title: 'First' });
    for (let n = 0; n < 25; n += 1) await api.items.add({ title: 'Work', ready: true });
    const { id } = await api.items.add({ title: 'Last', body: 'Depends on #1', ready: true });
    const context = await engine.connect();
    const hasLast = (queue) => queue.some(({ item, eligible }) => item.id === id && eligible);
    const round = placeQueue(context);
    round.next();
    await api.items.close({ id: '1', reason: 'completed' });
    expect([hasLast(round), hasLast(placeQueue(context))]).toEqual([false, true]);
  });

  test('a dragged item keeps its place and takes its neighbours’ priority', async () => {
    const project = await newProject({ config: ONE_AT_A_TIME });
    const api = await seed(project, { priority: 1 }, { priority: 1 }, { priority: 3 });
    await api.items.reorder({ id: '3', before: '2' });
    await project.json('run', '--drain');
    expect(await ranItems(project)).toEqual(['1', '3', '2']);
    expect((await project.item('3')).labels).toEqual(['p1', 'pr-pending-review']);
  });

  test('run takes one item, and an item with an open pull request is not taken again', async () => {
    const project = await newProject();
    await seed(project, {}, {});
    await project.json('run');
    expect(await ranItems(project)).toEqual(['1']);
    await project.json('issue', 'label', '1', '--add', 'ready');
    await project.json('run', '--drain');
    expect(await ranItems(project)).toEqual(['1', '2']);
    expect(await project.cli('dispatch', '1')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('open pull request'),
    });
  });

  test('only a dependency closed as completed lets an item start', async () => {
    const project = await newProject();
    const bodies = ['Depends on #1', 'Blocked by: #2', 'Depends on #99', 'Depends on other/repo#1'];
    const api = await seed(project, {}, { labels: [] }, ...bodies.map((body) => ({ body })));
    await api.items.close({ id: '2', reason: 'not_planned' });
    project.script('1', [tool('Read', {}), step(), result()]);
    const { waiting } = await project.json('run', '--drain');
    expect(await ranItems(project)).toEqual(['1', '3']);
    expect(waiting.map(({ reason }) => reason)).toEqual([
      'Blocked on #2 (not planned)',
      'Blocked on #99 (unreadable)',
      'Blocked on other/repo#1 (unreadable)',
    ]);
    expect((await project.cli('dispatch', '4')).code).toBe(2);
  });

  test('no more run at once than there are slots, and each card says why it waits', async () => {
    const project = await newProject();
    project.script('default', [gate('g{item}'), ...SUCCEED]);
    const api = await seed(project, {}, {}, {});
    const running = project.start(['run', '--drain']);
    await expect.poll(() => project.reached('g1') && project.reached('g2')).toBe(true);
    expect((await api.items.board()).map(({ lane, note }) => (lane === 'queued' ? note.text : lane))).toEqual([
      'working',
      'working',
      'Waiting for a slot',
    ]);
    expect((await project.item('1')).labels).toEqual(['in-progress', 'agent-working']);
    for (const id of ['1', '2', '3']) project.open(`g${id}`);
    expect((await running.done).code).toBe(0);
  });

  test('closing an item ends its run and keeps the work', async () => {
    const project = await newProject();
    project.script('1', [edit(), gate('g')]);
    await project.add();
    const running = project.start(['run']);
    await expect.poll(() => project.reached('g')).toBe(true);
    await project.json('issue', 'close', '1');
    await running.done;
    const run = await project.lastRun();
    expect(run).toMatchObject({ outcome: 'killed', reason: 'item_closed' });
    expect(readdirSync(run.worktree)).toContain('work-1.txt');
    expect(await project.item('1')).toMatchObject({ state: 'closed', labels: [] });
  });

  test('an item whose own route cannot work does not hold up the rest', async () => {
    const project = await newProject({
      config: { ...ONE_AT_A_TIME, routing: { complex: { model: 'mystery-1' }, simple: 'nonesuch' } },
    });
    await seed(project, { labels: ['ready', 'complex'] }, { labels: ['ready', 'simple'] }, {}, {});
    const { items } = await project.json('run', '--drain', '--dry-run');
    expect(items[1].waits).toContain('#2 cannot start');
    expect(await project.cli('run', '--drain')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('#1 cannot start. The model mystery-1'),
    });
    expect(await ranItems(project)).toEqual(['3', '4']);
  });

  test('a label that a person put on holds the item through a stop', async () => {
    const project = await newProject();
    project.script('1', [gate('g')]);
    await project.add();
    project.start(['run']);
    await expect.poll(() => project.reached('g')).toBe(true);
    await project.json('issue', 'label', '1', '--add', 'needs-approval');
    await project.json('stop');
    await project.json('resume');
    expect([(await project.cli('retry', '1')).code, (await project.item('1')).labels]).toEqual([
      2,
      ['needs-approval', 'ready'],
    ]);
    expect((await project.json('dispatch', '1')).runs).toEqual([]);
  });

  test('with too little disk, runs wait', async () => {
    const project = await newProject({ config: { branches: { min_free_gb: 1e9 } } });
    await project.add();
    expect(await project.json('run')).toMatchObject({
      runs: [],
      waiting: [{ reason: expect.stringContaining('min_free_gb') }],
    });
  });
});

describe('a dry run', () => {
  test('gives the verdict and the very prompt of the real run, and writes nothing', async () => {
    const project = await newProject();
    await project.add('First', { labels: ['ready', 'complex'], body: 'Some text.' });
    await project.add('Second');
    const state = () => [
      project.git('for-each-ref'),
      readdirSync(project.stateDir),
      readFileSync(join(project.stateDir, 'signalbox.db')).toString('hex'),
    ];
    const before = state();
    const { items } = await project.json('run', '--dry-run');
    expect(state()).toEqual(before);
    expect(items).toMatchObject([
      { item: '1', waits: null, maxSteps: 400 },
      { item: '2', prompt: null },
    ]);

    await project.json('run');
    expect(project.launches('1')[0].prompt).toBe(items[0].prompt);
    expect(readFileSync(join((await project.lastRun()).logs, 'prompt.md'), 'utf8')).toBe(items[0].prompt);
  });
});

describe('a refusal before launch changes nothing', () => {
  test.for([
    ['an unpriced model', { agent: { model: 'mystery-1' } }, 'mystery-1 has no price'],
    ['a missing base', { branches: { base: 'nonesuch' } }, 'nonesuch does not exist'],
    ['a missing template', { prompt: { template: 'nonesuch.njk' } }, 'nonesuch.njk'],
    ['a cluster with no kubeconfig', { sandbox: { enabled: true, runtime: 'kubernetes' } }, 'There is no kubeconfig'],
    ['a cap above the daily limit', { budget: { daily_usd: 5 } }, 'budget.daily_usd'],
    [
      'a missing agent CLI',
      { agent: { runner: 'claude-code', claude_code: { path: 'no-such-claude' } } },
      'npm install -g',
    ],
  ])('%s', async ([, config, words]) => {
    const project = await newProject();
    project.configure(config);
    await project.add();
    for (const args of [['run', '--dry-run'], ['run'], ['dispatch', '1']]) {
      expect(await project.cli(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
    }
    expect([await project.runs(), (await project.item('1')).labels, project.git('branch')]).toEqual([
      [],
      ['ready'],
      '* main',
    ]);
  });

  test('an untrusted project runs none of its commands', async () => {
    const project = bareProject({ config: { commands: { setup: 'exit 1' } } });
    await project.add();
    expect(await project.cli('run', '--harness', 'live')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('signalbox init'),
    });
    expect([await project.runs(), project.launches('1')]).toEqual([[], []]);
  });
});

describe('a fault that would hit every item', () => {
  test('three runs that fail alike in setup pause dispatch, and their items are ready again', async () => {
    const project = await newProject({
      config: { ...ONE_AT_A_TIME, commands: { setup: 'echo registry is down; exit 1' } },
    });
    const api = await seed(project, {}, {}, {}, {});
    await project.json('retry', '1', '--budget', '2');
    const { code, stderr } = await project.cli('run', '--drain');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/3 runs in a row[^]*registry is down/)]);
    expect(await ranItems(project)).toEqual(['1', '2', '3']);
    expect((await api.items.list()).map(({ labels }) => labels)).toEqual([['ready'], ['ready'], ['ready'], ['ready']]);

    project.configure({ commands: { setup: 'true' } });
    expect((await project.json('status')).paused).toBe(true);
    await project.json('resume');
    expect((await project.json('run', '--drain')).runs.map(({ capUsd }) => capUsd)).toEqual([2, 10, 10, 10]);
  });

  test.for([
    ['after a first step', [step(), { exit: 3 }]],
    ['that the agent reports', [{ emit: { type: 'result', ok: false, summary: 'No.' } }]],
  ])('failures %s are the items’ own', async ([, actions]) => {
    const project = await newProject({ config: { ...ONE_AT_A_TIME, agent: { max_budget_usd: 1 } } });
    project.script('default', actions);
    await seed(project, {}, {}, {}, {});
    await project.cli('run', '--drain');
    expect(await project.json('status')).toMatchObject({ paused: false, runs: { length: 4 } });
  });

  test('a missing program pauses dispatch until it is there', async () => {
    const project = await newProject();
    const { argv } = project.config.agent.command;
    project.configure({ agent: { command: { argv: ['./agent.sh', ...argv] } } });
    await project.add();
    expect([
      (await project.cli('run')).code,
      (await project.cli('run')).code,
      (await project.json('status')).paused,
    ]).toEqual([2, 2, true]);
    project.write({ 'agent.sh': '#!/bin/sh\nexec "$@"\n' });
    expect((await project.json('run')).runs).toMatchObject([{ outcome: 'completed' }]);
  });
});

describe('spending limits', () => {
  test('a run starts only if its cap fits what the day has left, live runs’ caps included', async () => {
    const project = await newProject({
      config: { agent: { max_budget_usd: 4 }, budget: { daily_usd: 9 }, parallel: { max_workers: 4 } },
    });
    project.script('default', [edit(), step(3), result()]);
    await seed(project, {}, {}, {});
    const { runs, waiting } = await project.json('run', '--drain');
    expect(runs).toHaveLength(2);
    expect(waiting).toMatchObject([{ item: '3', reason: expect.stringContaining('budget.daily_usd') }]);
  });

  test('a cap is lowered to what its item has left', async () => {
    const project = await newProject({ config: { budget: { per_issue_usd: 12 } } });
    project.script('1', [step(7), { exit: 3 }]);
    await project.add();
    for (const _ of [1, 2]) await project.cli('dispatch', '1');
    expect((await project.runs()).map(({ capUsd }) => capUsd)).toEqual([10, 5]);
    expect((await project.json('dispatch', '1')).waiting[0].reason).toContain('budget.per_issue_usd');
  });
});

describe('replay', () => {
  const patch =
    'diff --git a/new.txt b/new.txt\nnew file mode 100644\n--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+replayed\n';
  const cassette = (item) =>
    JSON.stringify({
      format: 1,
      purpose: 'issue',
      item,
      entries: [{ patch }, { event: step(40).emit }, { event: result().emit }],
    });

  test('plays the item’s cassette through the real pipeline, marked, and spends nothing', async () => {
    const project = await newProject({
      config: { agent: { max_budget_usd: 45 }, budget: { per_issue_usd: 45 } },
      files: { '.signalbox/cassettes/a.json': cassette('2') },
    });
    await seed(project, {}, {});
    const { runs, waiting } = await project.json('run', '--drain', '--harness', 'replay');
    expect(runs).toMatchObject([{ item: '2', outcome: 'completed', harness: 'replay', costUsd: 40 }]);
    expect(waiting).toMatchObject([{ item: '1', reason: expect.stringContaining('no cassette') }]);
    expect(project.git('show', 'agent/issue-2:new.txt')).toBe('replayed');
    expect((await project.json('pr', 'list'))[0].body).toContain('**Replayed**');
    expect([project.launches('2'), (await project.item('1')).labels]).toEqual([[], ['ready']]);
    expect((await project.json('run')).runs).toMatchObject([{ item: '1', harness: 'live' }]);
  });

  test('going live in the console pauses dispatch and shows the most that could be spent', async () => {
    const project = bareProject({ config: { budget: { daily_usd: 25 } } });
    const api = await seed(project, {}, {}, {}, { body: 'Depends on #1' });
    await api.fleet.trust();
    expect(await api.fleet.preview({ harness: 'live' })).toMatchObject({
      items: { length: 3 },
      maxMicros: 25e6,
      problem: null,
    });
    await api.fleet.setHarness({ harness: 'live' });
    expect(await api.fleet.overview()).toMatchObject({ harness: 'live', dispatch: 'paused' });
  });
});
