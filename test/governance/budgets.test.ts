import { describe, expect, test } from 'vitest';
import { newProject, openApi } from '../support/fixtures.ts';
import { edit, gate, result, session, step } from '../support/script.ts';

const costing = (...costs) => [session(), edit(), ...costs.map(step), result()];

async function addMany(project, count) {
  const { api } = await openApi(project);
  for (let added = 0; added < count; added += 1) await api.items.add({ title: 'Work', ready: true });
  return api;
}

describe('limits', () => {
  test('eight workers with $1 caps on a $3 day start three runs, and the rest say what holds them', async () => {
    const config = { agent: { max_budget_usd: 1 }, budget: { daily_usd: 3 }, parallel: { max_workers: 8 } };
    const project = await newProject({ config });
    project.script('default', [gate('g{item}'), ...costing(0.9)]);
    const api = await addMany(project, 8);
    const drain = project.start(['run', '--drain', '--json']);
    await expect.poll(() => ['g1', 'g2', 'g3'].every((name) => project.reached(name))).toBe(true);
    const reasons = async () =>
      (await api.items.board()).flatMap(({ lane, note }) => (lane === 'queued' ? note.text : []));
    const held = Array(5).fill('Its cap of $1.00 does not fit budget.daily_usd');
    await expect.poll(reasons).toEqual(held);

    for (const name of ['g1', 'g2', 'g3']) project.open(name);
    const { code, stdout } = await drain.done;
    const { runs, waiting } = JSON.parse(stdout);
    expect([code, runs.map(({ item }) => item), waiting.map(({ reason }) => reason)]).toEqual([
      0,
      ['1', '2', '3'],
      held,
    ]);
    await project.json('run', '--drain');
    const comments = await Promise.all(['4', '5'].map(async (id) => (await api.items.show({ id })).comments));
    expect(comments).toMatchObject([[{ body: expect.stringContaining('budget.daily_usd') }], []]);
  });

  test('a cap is lowered to what its item has left, and an item with nothing left is held until the key is raised', async () => {
    const project = await newProject({ config: { agent: { max_budget_usd: 2 }, budget: { per_issue_usd: 3 } } });
    project.script('1', costing(2.5), costing(0.6), costing(0.1));
    await project.add();
    await project.cli('run');
    await project.cli('dispatch', '1');
    expect(await project.runs()).toMatchObject([
      { capUsd: 2, reason: 'budget' },
      { capUsd: 0.5, reason: 'budget' },
    ]);

    await project.json('retry', '1');
    expect((await project.json('run')).waiting[0].reason).toContain('budget.per_issue_usd');
    expect((await project.item('1')).labels).toEqual(['needs-approval']);
    expect(await project.cli('approve', '--issue', '1')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('never lifts a budget'),
    });
    project.configure({ budget: { per_issue_usd: 4 } });
    await project.json('approve', '--issue', '1');
    expect((await project.json('run')).runs).toMatchObject([{ outcome: 'completed', capUsd: 0.9 }]);
  });

  test('the queue waits while max_open_prs pull requests await review, and an item asked for by name does not', async () => {
    const project = await newProject({ config: { parallel: { max_workers: 4, max_open_prs: 2 } } });
    await addMany(project, 4);
    const { runs, waiting } = await project.json('run', '--drain');
    expect(runs).toHaveLength(2);
    expect(waiting.map(({ reason }) => reason)).toEqual(
      Array(2).fill(expect.stringContaining('parallel.max_open_prs')),
    );
    await project.json('pr', 'close', '1');
    expect((await project.json('run', '--drain')).runs).toMatchObject([{ item: '3' }]);
    expect((await project.json('dispatch', '4')).runs).toMatchObject([{ outcome: 'completed' }]);
  });
});

test('a cap that was typed is refused above the daily limit, although its item could not spend that much', async () => {
  const project = await newProject();
  const { code, stderr } = await project.cli('dispatch', await project.add(), '--budget', '500');
  expect([code, stderr, await project.runs()]).toEqual([2, expect.stringContaining('budget.daily_usd'), []]);
});

describe('the breaker', () => {
  const config = { breaker: { min_samples: 2 }, parallel: { max_workers: 1 } };

  test('sleeps until it has its samples, then ends a run on the step that passes the factor', async () => {
    const project = await newProject({ config });
    project.script('1', costing(0.2));
    project.script('2', costing(1.8));
    project.script('3', [...costing(2.9, 0.2).slice(0, -1), { hang: true }]);
    await addMany(project, 2);
    await project.cli('run', '--drain');
    await project.add('Dear');
    await project.add('Another kind', { labels: ['ready', 'complex'] });
    project.script('4', costing(9));
    await project.cli('run', '--drain');
    expect(await project.runs()).toMatchObject([
      { outcome: 'completed' },
      { outcome: 'completed' },
      { reason: 'cost_anomaly', costUsd: 3.1, worktreeKept: true, detail: expect.stringContaining('median of $1.00') },
      { outcome: 'completed' },
    ]);
  });

  test('leaves a run under one dollar alone', async () => {
    const project = await newProject({ config });
    project.script('3', costing(0.99));
    project.script('4', costing(1));
    // A run becomes a sample once it has ended, which is after it has given up its slot.
    for (const count of [2, 1, 1]) {
      await addMany(project, count);
      await project.cli('run', '--drain');
    }
    expect((await project.runs()).map(({ reason }) => reason)).toEqual([null, null, null, 'cost_anomaly']);
  });
});
