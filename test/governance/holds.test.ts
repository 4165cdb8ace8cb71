import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { shellQuote } from '../../main/model/text.ts';
import { newProject, openApi } from '../support/fixtures.ts';
import { lacks } from '../support/outside.ts';
import { CLI } from '../support/project.ts';
import { edit, gate, result, session, step } from '../support/script.ts';

const HOLDING = { approval: { threshold_usd: 5 } };
const refused = (text) => ({ code: 2, stderr: expect.stringContaining(text) });

async function heldProject(config = {}) {
  const project = await newProject({ config: { ...HOLDING, ...config } });
  await project.add();
  await project.json('run');
  const { api, engine } = await openApi(project);
  const rewrite = (body) => engine.store.local.putItem({ ...engine.store.local.item('1'), body });
  return { project, api, rewrite };
}

describe('a cost hold', () => {
  test('spends nothing, takes no slot, and is released for one run', async () => {
    const { project, api } = await heldProject();
    expect(await project.item('1')).toMatchObject({
      labels: ['needs-approval'],
      comments: [{ body: expect.stringContaining("The estimate of $10.00 is the run's cap") }],
    });
    expect(await project.json('inbox')).toMatchObject([{ item: '1', kind: 'cost' }]);
    expect([await project.runs(), (await api.fleet.overview()).needsYou]).toEqual([[], 1]);

    project.script('1', [result('Gave up.', false), { exit: 3 }]);
    await project.json('approve', '--issue', '#1');
    expect(await project.cli('approve', '--issue', '1')).toMatchObject(refused('already approved by'));
    await project.cli('run');
    expect(await project.runs()).toMatchObject([{ outcome: 'failed', approvedBy: expect.stringMatching(/ via cli$/) }]);
    await project.json('retry', '1');
    expect(await project.json('run')).toMatchObject({ runs: [], waiting: [{ item: '1' }] });
  });

  test('is denied to the backlog', async () => {
    const { project } = await heldProject();
    await project.json('deny', '--issue', '1');
    expect([(await project.item('1')).labels, await project.json('inbox')]).toEqual([[], []]);
    expect(await project.cli('deny', '--issue', '1')).toMatchObject(refused('#1 is not held'));
  });

  test('stands when its label is removed, which is put back', async () => {
    const { project } = await heldProject();
    await project.json('issue', 'label', '1', '--remove', 'needs-approval', '--add', 'ready');
    expect((await project.json('dispatch', '1')).runs).toEqual([]);
    expect((await project.json('run', '--drain')).runs).toEqual([]);
    expect((await project.item('1')).labels).toEqual(['needs-approval']);
  });

  test('is not released from inside a run', async () => {
    const { project } = await heldProject();
    for (const command of ['approve', 'deny']) {
      const { done } = project.start([command, '--issue', '1'], { env: { SIGNALBOX_RUN_ID: 'r1' } });
      expect(await done).toMatchObject(refused("inside an agent's run"));
    }
  });

  test('is placed while every slot is taken', async () => {
    const project = await newProject({ config: { ...HOLDING, parallel: { max_workers: 1 } } });
    project.script('1', [gate('g')]);
    await project.add('Cheap', { labels: [] });
    project.start(['run', '--loop']);
    await expect.poll(async () => (await project.json('status')).driver).not.toBeNull();
    project.start(['dispatch', '1', '--budget', '1']);
    await expect.poll(() => project.reached('g')).toBe(true);
    await project.add('Queued');
    await project.add('Named', { labels: [] });
    expect((await project.json('dispatch', '3')).waiting[0].reason).toContain('Held for approval');
    await expect.poll(async () => (await project.item('2')).labels).toEqual(['needs-approval']);
  });

  test('keeps the caps that dispatch was given', async () => {
    const project = await newProject({ config: HOLDING });
    await project.add('Work', { labels: [] });
    await project.json('dispatch', '1', '--budget', '5', '--max-steps', '9');
    expect(await project.json('approve', '--issue', '1')).toMatchObject({ estimateUsd: 5, capUsd: 5 });
    expect((await project.json('run')).runs).toMatchObject([{ capUsd: 5, maxSteps: 9 }]);
  });

  test('is what a dry run foresees, and a dry run places none', async () => {
    const project = await newProject({ config: HOLDING });
    await project.add();
    expect((await project.json('run', '--dry-run')).items[0].waits).toBe(
      'Needs approval. Estimate $10.00, threshold $5.00',
    );
    expect((await project.item('1')).labels).toEqual(['ready']);
  });
});

describe('a grant', () => {
  test('is refused for text that was edited after the hold, until it is asked for again', async () => {
    const { project, api, rewrite } = await heldProject();
    const { seen } = await api.holds.show({ id: '1' });
    rewrite('And more.');
    expect(await project.cli('approve', '--issue', '1')).toMatchObject(refused('edited since it was held'));
    await expect(api.holds.approve({ id: '1', seen })).rejects.toThrow('has changed since it was shown');
    await project.json('approve', '--issue', '1', '--seen', (await project.json('inbox', '1')).seen);
    expect((await project.json('run')).runs).toMatchObject([{ outcome: 'completed' }]);
  });

  test.each([
    ['the text is edited', ({ rewrite }) => rewrite('And more.')],
    ['the cap is raised', ({ project }) => project.configure({ agent: { max_budget_usd: 11 } })],
    ['the model is changed', ({ project }) => project.configure({ agent: { model: 'claude-sonnet-4-6' } })],
  ])('lapses when %s before the run', async (_, change) => {
    const held = await heldProject();
    await held.project.json('approve', '--issue', '1');
    change(held);
    expect((await held.project.json('run', '--drain')).runs).toEqual([]);
    expect((await held.project.item('1')).labels).toEqual(['needs-approval']);
  });

  test('never lifts the daily limit', async () => {
    const { project } = await heldProject({ budget: { daily_usd: 10 } });
    await project.add('Cheap', { labels: [] });
    await project.json('dispatch', '2', '--budget', '1');
    await project.json('approve', '--issue', '1');
    expect(await project.json('run')).toMatchObject({
      runs: [],
      waiting: [{ reason: expect.stringContaining('daily_usd') }],
    });
  });

  test('releases a label that was put on by hand', async () => {
    const project = await newProject();
    await project.add('Work', { labels: ['needs-approval'] });
    expect(await project.json('inbox')).toMatchObject([{ kind: 'labelled' }]);
    await project.json('approve', '--issue', '1');
    expect((await project.json('run')).runs).toMatchObject([{ outcome: 'completed' }]);
  });
});

test('the estimate is the median of the last ten runs of its kind that did real work', async () => {
  const project = await newProject({ config: { breaker: { cost_anomaly_factor: 0 }, parallel: { max_workers: 1 } } });
  const { api } = await openApi(project);
  const costs = [9, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.8, 0.9, 1, 1.1];
  const scripts = [...costs.map((cost) => [session(), edit(), step(cost), result()]), [step(8), { exit: 3 }]];
  for (const script of scripts) project.script((await api.items.add({ title: 'Work', ready: true })).id, script);
  await project.cli('run', '--drain');

  project.configure({ approval: { threshold_usd: 0.6 } });
  const [same, other] = [await project.add(), await project.add('Work', { labels: ['ready', 'simple'] })];
  await project.json('run', '--drain');
  const { estimate } = await api.holds.show({ id: same });
  expect(estimate).toMatchObject({ method: 'median', micros: 600_000, capMicros: 10_000_000 });
  expect(estimate.samples.map(({ costMicros }) => costMicros / 1e6)).toEqual(costs.slice(1).toReversed());
  expect((await api.holds.show({ id: other })).estimate).toMatchObject({ method: 'cap', samples: [] });
});

describe.skipIf(
  process.platform !== 'linux' || lacks('script', which.sync('script', { nothrow: true }), 'Install util-linux.'),
)('on a terminal', () => {
  async function answer(project, args, typed) {
    const command = [process.execPath, CLI, ...args].map(shellQuote).join(' ');
    const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: project.root, env: project.env });
    onTestFinished(() => void child.kill());
    const closed = once(child, 'close');
    let screen = '';
    child.stdout.on('data', (text) => (screen += text));
    await expect.poll(() => screen).toContain('Run it? [y/N]');
    child.stdin.write(`${typed}\n`);
    return { code: (await closed)[0], screen };
  }

  test('dispatch asks, and neither answer leaves a hold behind', async () => {
    const project = await newProject({ config: HOLDING });
    await project.add();
    expect(await answer(project, ['dispatch', '1'], '')).toEqual({
      code: 0,
      screen: expect.stringContaining('Not approved'),
    });
    expect(await project.runs()).toEqual([]);
    await answer(project, ['dispatch', '1', '--budget', '6'], 'y');
    expect(await project.runs()).toMatchObject([{ outcome: 'completed', capUsd: 6 }]);
    expect((await project.item('1')).comments).toEqual([]);
  });

  test('run asks, and holds what is turned down', async () => {
    const project = await newProject({ config: HOLDING });
    await project.add();
    await project.add();
    await answer(project, ['run'], 'n');
    await answer(project, ['run'], 'Yes');
    expect([(await project.item('1')).labels, await project.runs()]).toMatchObject([
      ['needs-approval'],
      [{ item: '2' }],
    ]);
  });
});
