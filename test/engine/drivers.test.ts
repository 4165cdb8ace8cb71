import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { newProject, openApi } from '../support/fixtures.ts';
import { isRunning } from '../support/project.ts';
import { edit, gate, result, say, step, SUCCEED } from '../support/script.ts';

async function killDriverAtGate(actions, config = {}) {
  const project = await newProject({ config });
  project.script('1', actions);
  await project.add();
  const driver = project.start(['run', '--loop']);
  await expect.poll(() => project.reached('g')).toBe(true);
  await driver.kill();
  return { project, ...project.launches('1')[0] };
}

async function addItems(project, count) {
  const { api } = await openApi(project);
  const ids = [];
  for (let n = 0; n < count; n += 1) ids.push((await api.items.add({ title: `Work ${n}`, ready: true })).id);
  return { api, ids };
}

describe('when the driver is killed', () => {
  test('the cap still holds, and the next driver settles the run', async () => {
    const spend = [step(0.4), gate('g'), step(0.4), step(0.4), { hang: true }];
    const { project, pid, keeper } = await killDriverAtGate(spend, { agent: { max_budget_usd: 1 } });
    project.open('g');
    await expect.poll(() => [pid, keeper].filter(isRunning)).toEqual([]);
    expect((await project.cli('run')).code).toBe(1);
    expect(await project.runs()).toMatchObject([{ outcome: 'failed', reason: 'budget', costUsd: 1.2 }]);
    expect((await project.item('1')).labels).toEqual(['agent-failed']);
  });

  test('the next one adopts the live run, with its whole transcript and cost', async () => {
    const { project } = await killDriverAtGate([
      say('before'),
      step(0.5),
      gate('g'),
      say('between'),
      step(0.25),
      gate('h'),
      say('after'),
      ...SUCCEED,
    ]);
    project.open('g');
    await expect.poll(() => project.lastRun()).toMatchObject({ outcome: null, costUsd: 0.75 });
    const next = project.start(['run', '--drain']);
    await expect.poll(() => next.output.stderr).toContain('r1 #1');
    project.open('h');
    expect((await next.done).code).toBe(0);
    expect(await project.runs()).toMatchObject([{ outcome: 'completed', costUsd: 0.76, attempts: 1 }]);
    expect((await project.cli('attach', 'r1')).stdout).toMatch(/before[^]*between[^]*after/);
    expect(project.launches('1')).toHaveLength(1);
  });

  test('attach follows the run, and publishes it with nobody else to', async () => {
    const { project } = await killDriverAtGate([say('before'), gate('g'), ...SUCCEED]);
    const attached = project.start(['attach', '#1']);
    await expect.poll(() => attached.output.stdout).toContain('before');
    project.open('g');
    expect(await attached.done).toMatchObject({ code: 0, stdout: expect.stringContaining('Pull request #1') });
  });

  test('and the keeper too, the agent is swept and its work kept', async () => {
    const { project, pid, keeper } = await killDriverAtGate([
      edit(),
      step(0.5),
      { stubborn: { name: 'child' } },
      gate('g'),
    ]);
    await expect.poll(() => project.lastRun()).toMatchObject({ costUsd: 0.5 });
    process.kill(keeper, 'SIGKILL');
    await project.cli('run');
    expect([pid, project.stubbornPid('child')].filter(isRunning)).toEqual([]);
    const run = await project.lastRun();
    expect(run).toMatchObject({ outcome: 'failed', reason: 'keeper_died', costUsd: 0.5, costIsComplete: false });
    expect((await openApi(project)).engine.store.runs.spendSince(0, 'live').committedMicros).toBe(10e6);
    expect(readFileSync(join(run.worktree, 'work-1.txt'), 'utf8')).toBe('work on 1\n');
  });

  test.for([
    ['making the worktree', (project, wait) => project.git('config', 'filter.slow.smudge', `${wait}; cat`)],
    ['committing', (project, wait) => project.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${wait}\n` })],
  ])('while %s, the next one finishes the job', async ([, slowDown]) => {
    const project = await newProject({ files: { '.gitattributes': 'README.md filter=slow\n' } });
    slowDown(project, `[ -e '${project.scripts}/g.reached' ] || { touch '${project.scripts}/g.reached'; sleep 600; }`);
    await project.add();
    const driver = project.start(['run']);
    await expect.poll(() => project.reached('g')).toBe(true);
    await driver.kill();
    await project.json('run');
    expect([await project.runs(), project.launches('1').length]).toMatchObject([[{ outcome: 'completed' }], 1]);
  });

  test('again and again, every item is run once and gets one pull request', async () => {
    const project = await newProject({ config: { parallel: { max_workers: 3 } } });
    const { ids } = await addItems(project, 12);
    const { engine } = await openApi(project);
    for (let round = 0; engine.store.pulls.all('local').length < 10; round += 1) {
      const driver = project.start(['run', '--drain']);
      let changes = 0;
      const unsubscribe = engine.store.onChange(() => {
        if ((changes += 1) > 3 + ((round * 7) % 13)) driver.child.kill('SIGKILL');
      });
      await driver.done.finally(unsubscribe);
    }
    await project.json('run', '--drain');
    expect(ids.map((id) => project.launches(id).length)).toEqual(ids.map(() => 1));
    expect((await project.runs()).map(({ outcome }) => outcome)).toEqual(ids.map(() => 'completed'));
    expect((await project.json('issue', 'list')).map(({ labels }) => labels)).toEqual(
      ids.map(() => ['pr-pending-review']),
    );
    expect([(await project.json('pr', 'list')).length, project.git('worktree', 'list').split('\n').length]).toEqual([
      12, 1,
    ]);
  });
});

describe('several processes', () => {
  test('four racing drivers run each of 20 items once', async () => {
    const project = await newProject();
    const { ids } = await addItems(project, 20);
    const drivers = [1, 2, 3, 4].map(() => project.start(['run', '--drain', '--workers', '4']));
    expect((await Promise.all(drivers.map(({ done }) => done))).map(({ code }) => code)).toEqual([0, 0, 0, 0]);
    expect(ids.map((id) => project.launches(id).length)).toEqual(ids.map(() => 1));
    expect((await project.json('pr', 'list')).map(({ item }) => item).sort()).toEqual(ids.toSorted());
  });

  test('four that ask for one item by name make one run', async () => {
    const project = await newProject();
    await project.add('Work', { labels: [] });
    const results = await Promise.all([1, 2, 3, 4].map(() => project.cli('dispatch', '1')));
    expect([results.map(({ code }) => code).sort((a, b) => a - b), project.launches('1').length]).toEqual([
      [0, 2, 2, 2],
      1,
    ]);
  });

  test('run names the driver, and a second loop waits and then takes over', async () => {
    const project = await newProject();
    const first = project.start(['run', '--loop']);
    await expect.poll(() => first.output.stderr).toContain('Driving');
    expect(await project.cli('run')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`process ${first.child.pid}`),
    });
    const second = project.start(['run', '--loop']);
    await expect.poll(() => second.output.stderr).toContain('Waiting to take over');
    expect((await first.kill('SIGTERM')).code).toBe(0);
    await project.add();
    await expect.poll(async () => (await project.lastRun())?.outcome).toBe('completed');
  });

  test('dispatch hands the driver its own harness and caps, and follows the result', async () => {
    const project = await newProject();
    project.script('1', [step(0.3), { hang: true }]);
    const driver = project.start(['run', '--loop', '--harness', 'replay']);
    await expect.poll(() => driver.output.stderr).toContain('Driving');
    await project.add();
    const { code, stdout } = await project.cli('dispatch', '1', '--budget', '0.25', '--json');
    expect([code, JSON.parse(stdout).runs]).toMatchObject([1, [{ reason: 'budget', harness: 'live', capUsd: 0.25 }]]);
    await expect.poll(() => driver.output.stderr).toContain('r1 #1 failed');
  });

  test('dispatch says so when the driver cannot answer', async () => {
    const project = await newProject();
    await project.add();
    const { engine } = await openApi(project, { env: { SIGNALBOX_PARALLEL_MAX_WORKERS: 'many' } });
    engine.drive({ scope: 'fleet', command: 'console' });
    expect(await project.cli('dispatch', '1')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/console, is stuck.*MAX_WORKERS/),
    });
  });

  test('dispatch drives only its own item, and its request dies with it', async () => {
    const project = await newProject();
    project.script('1', [gate('g'), ...SUCCEED]);
    const { engine, api } = await openApi(project);
    for (const _ of [1, 2]) await project.add();
    const first = project.start(['dispatch', '1']);
    await expect.poll(() => project.reached('g')).toBe(true);
    expect((await api.items.board())[1].note.text).toBe('Waits until dispatch 1 ends');
    project.configure({ parallel: { max_workers: 1 } });
    const second = project.start(['dispatch', '2']);
    await expect.poll(() => engine.store.requests.all()).toHaveLength(2);
    await second.kill();
    project.open('g');
    expect([(await first.done).code, project.launches('2')]).toEqual([0, []]);
  });
});

describe('a running driver', () => {
  test('takes up an edit of the config, and keeps the last good values through a broken one', async () => {
    const project = await newProject();
    project.script('default', [edit(), step(), result()]);
    const driver = project.start(['run', '--loop']);
    await expect.poll(() => driver.output.stderr).toContain('Driving');
    const { api } = await openApi(project);
    project.configure({ agent: { max_budget_usd: 3 } });
    await api.items.add({ title: 'First', ready: true });
    await expect.poll(() => project.runs()).toMatchObject([{ outcome: 'completed', capUsd: 3 }]);

    project.write({ 'signalbox.toml': '[agent]\nmax_budget_usd = "lots"\n' });
    await api.items.add({ title: 'Second', ready: true });
    await expect.poll(() => project.runs()).toMatchObject([{}, { outcome: 'completed', capUsd: 3 }]);
    await expect.poll(() => driver.output.stderr).toContain('signalbox.toml:2');
  });
});
