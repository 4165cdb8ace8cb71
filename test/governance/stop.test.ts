import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { countSurvivors } from '../../main/governance/stop.ts';
import { newProject, openApi } from '../support/fixtures.ts';
import { newGithubProject } from '../support/github.ts';
import { isRunning } from '../support/project.ts';
import { edit, gate, step, SUCCEED } from '../support/script.ts';

const CHILDREN = [{ name: 'detached' }, { name: 'orphan', orphan: true }, { name: 'bare', clearEnv: true }];
const STUBBORN = [{ ignoreTerm: true }, edit(), step(0.25), ...CHILDREN.map((stubborn) => ({ stubborn })), gate('g')];

/** A driver, and under it an agent that ignores SIGTERM, as its children do. Returns all their pids. */
async function startStubborn(project) {
  project.script('1', STUBBORN, SUCCEED);
  const driver = project.start(['run', '--loop']);
  await expect.poll(() => project.reached('g')).toBe(true);
  const { pid, keeper } = project.launches('1')[0];
  const pids = [pid, keeper, ...CHILDREN.map(({ name }) => project.stubbornPid(name))];
  expect(pids.filter(isRunning)).toHaveLength(5);
  return { driver, pids, keeper };
}

async function stubbornProject() {
  const project = await newProject();
  await project.add();
  return { project, ...(await startStubborn(project)) };
}

describe('stop', () => {
  test('with the driver dead and the config broken, it leaves no process and loses nothing', async () => {
    const { project, driver, pids } = await stubbornProject();
    await driver.kill();
    project.write({ 'signalbox.toml': '[agent\nbroken' });
    expect(await project.json('stop')).toMatchObject({ stopped: true, killed: ['r1'], survivors: 0 });
    expect(pids.filter(isRunning)).toEqual([]);

    const { stopped, runs } = await project.json('status');
    expect([stopped, runs]).toMatchObject([true, [{ outcome: 'killed', costUsd: 0.25 }]]);
    expect(readdirSync(runs[0].worktree)).toContain('work-1.txt');
    project.configure({});
    expect((await project.item('1')).labels).toEqual(['ready']);
  });

  test('the latch outlives the driver and blocks every run until resume', async () => {
    const { project, driver, pids } = await stubbornProject();
    await project.json('stop');
    expect([pids.filter(isRunning), (await project.item('1')).labels]).toEqual([[], ['ready']]);
    await driver.kill();
    for (const args of [['run'], ['dispatch', '1']])
      expect(await project.cli(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('resume') });

    const next = project.start(['run', '--loop']);
    await expect.poll(() => next.output.stderr).toContain('until signalbox resume');
    expect(await project.runs()).toHaveLength(1);
    await project.json('resume');
    await expect
      .poll(async () => (await project.runs()).map(({ outcome }) => outcome))
      .toEqual(['killed', 'completed']);
  });

  test('an item comes back with the cap and the worktree that its operator chose', async () => {
    const project = await newProject();
    project.script('1', [edit('first.txt'), step(), { exit: 3 }], [gate('g')], SUCCEED);
    await project.add();
    await project.cli('run');
    await project.json('retry', '1', '--continue', '--budget', '0.5');
    const running = project.start(['run']);
    await expect.poll(() => project.reached('g')).toBe(true);
    await project.json('stop');
    await running.done;
    await project.json('resume');
    expect((await project.json('run')).runs).toMatchObject([{ outcome: 'completed', capUsd: 0.5 }]);
    expect(project.git('diff', '--name-only', 'main', 'agent/issue-1')).toBe('first.txt\nwork-1.txt');
  });

  test("resume waits for another process's stop to end", async () => {
    const { project, pids } = await stubbornProject();
    // With the keeper frozen, the stop has to wait out the whole grace.
    process.kill(pids[1], 'SIGSTOP');
    const stopping = project.start(['stop']);
    await expect.poll(() => existsSync(join(project.stateDir, 'stopped'))).toBe(true);
    await project.json('resume');
    expect(pids.filter(isRunning)).toEqual([]);
    await stopping.done;
    await expect
      .poll(() => project.json('status'))
      .toMatchObject({ stopped: false, paused: false, runs: [{ outcome: 'killed' }, { outcome: 'completed' }] });
  });

  test('it needs no keeper either', async () => {
    const { project, driver, pids, keeper } = await stubbornProject();
    await driver.kill();
    process.kill(keeper, 'SIGKILL');
    await project.json('stop');
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test('it kills with a store that is damaged', async () => {
    const { project, driver, pids } = await stubbornProject();
    await driver.kill();
    for (const name of ['signalbox.db', 'signalbox.db-wal'])
      writeFileSync(join(project.stateDir, name), 'not a database, '.repeat(500));
    expect(await project.cli('stop')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('is damaged'),
    });
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test('it kills before it waits for a store that is locked', async () => {
    const { project, driver, pids } = await stubbornProject();
    await driver.kill();
    const db = new Database(join(project.stateDir, 'signalbox.db'));
    onTestFinished(() => db.close());
    db.exec('BEGIN IMMEDIATE');
    const stopping = project.start(['stop']);
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
    db.exec('ROLLBACK');
    expect((await stopping.done).code).toBe(0);
  });

  test('it needs no tracker, and the label follows when that is back', async () => {
    const { project, github, addReady } = await newGithubProject();
    addReady();
    const { driver, pids } = await startStubborn(project);
    await driver.kill();
    github.goDown();
    expect((await project.cli('stop')).code).toBe(0);
    expect(pids.filter(isRunning)).toEqual([]);
    github.comeBack();
    await project.json('resume');
    expect(github.issue(1).labels).toEqual(['ready']);
  });

  test('a run that is still being prepared dies too', async () => {
    const project = await newProject({ files: { '.gitattributes': 'README.md filter=slow\n' } });
    project.git('config', 'filter.slow.smudge', `touch '${project.scripts}/g.reached'; sleep 600`);
    await project.add();
    const running = project.start(['run']);
    await expect.poll(() => project.reached('g')).toBe(true);
    await project.json('stop');
    await running.done;
    expect([countSurvivors(project.stateDir), project.launches('1'), (await project.lastRun()).outcome]).toEqual([
      0,
      [],
      'killed',
    ]);
    expect([(await project.item('1')).labels, project.git('worktree', 'list').split('\n').length]).toEqual([
      ['ready'],
      1,
    ]);
  });

  test('finished work is not published until resume', async () => {
    const { project, github, remote, addReady } = await newGithubProject();
    project.script('1', [gate('g'), ...SUCCEED]);
    addReady();
    project.start(['run', '--loop']);
    await expect.poll(() => project.reached('g')).toBe(true);
    const lastLook = github.holdNext(/^GET .*issues\/1$/);
    project.open('g');
    await lastLook.arrived;
    await project.json('stop');
    lastLook.release();
    await expect.poll(() => project.lastRun()).toMatchObject({ outcome: null, reason: 'publish_failed' });
    expect([remote('branch', '--list', 'agent/*'), github.pulls()]).toEqual(['', []]);
    await project.json('resume');
    await expect.poll(() => github.pulls()).toHaveLength(1);
  });

  test('at whatever point it lands in a busy fleet, nothing is left running or claimed', async () => {
    const project = await newProject({ config: { agent: { max_budget_usd: 0.1 }, parallel: { max_workers: 4 } } });
    project.script('default', [{ hang: true }]);
    const { api, engine } = await openApi(project);
    for (let n = 0; n < 4; n += 1) await api.items.add({ title: 'Work', ready: true });
    await api.fleet.pause();
    project.start(['run', '--loop']);
    for (const changes of [1, 3, 6, 10, 15, 20]) {
      const enough = Promise.withResolvers();
      let seen = 0;
      await api.fleet.resume();
      const unsubscribe = engine.store.onChange(() => (seen += 1) >= changes && enough.resolve());
      await enough.promise.finally(unsubscribe);
      expect((await api.fleet.stop()).survivors).toBe(0);
      await expect
        .poll(async () => (await api.items.list()).map(({ labels }) => labels.join()))
        .toEqual(['ready', 'ready', 'ready', 'ready']);
      await expect.poll(() => countSurvivors(project.stateDir)).toBe(0);
    }
    expect(new Set((await project.runs()).map(({ outcome, reason }) => `${outcome} ${reason}`))).toEqual(
      new Set(['killed stopped']),
    );
  });

  test('it touches no other project', async () => {
    const [one, other] = [await stubbornProject(), await stubbornProject()];
    await one.project.json('stop');
    expect(other.pids.filter(isRunning)).toHaveLength(5);
  });
});

describe('kill', () => {
  test('ends one run and leaves its item unmarked, with or without a driver', async () => {
    const { project, driver, pids } = await stubbornProject();
    project.script('2', [gate('h'), ...SUCCEED]);
    await project.add();
    await expect.poll(() => project.reached('h')).toBe(true);
    expect(await project.json('kill', 'r1')).toMatchObject({ outcome: 'killed', reason: 'killed', worktreeKept: true });
    expect([pids.filter(isRunning), isRunning(project.launches('2')[0].pid)]).toEqual([[], true]);

    await driver.kill();
    await project.json('kill', 'r2');
    expect((await project.json('issue', 'list')).map(({ labels }) => labels)).toEqual([[], []]);
    expect([(await project.cli('kill', 'r2')).code, (await project.json('status')).stopped]).toEqual([2, false]);
  });
});

describe('pause', () => {
  test('holds the queue back, and not an item asked for by name', async () => {
    const project = await newProject();
    for (const _ of [1, 2]) await project.add();
    await project.json('pause');
    expect(await project.json('run', '--drain')).toMatchObject({
      runs: [],
      waiting: [{ reason: 'Dispatch is paused' }, {}],
    });
    expect((await project.json('dispatch', '2')).runs).toMatchObject([{ item: '2', outcome: 'completed' }]);
    expect(await project.runs()).toHaveLength(1);
  });
});
