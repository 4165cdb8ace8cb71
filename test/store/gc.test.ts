import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { tryLock } from '../../main/engine/lock.ts';
import { DAY } from '../../main/model/time.ts';
import { newProject, openApi } from '../support/fixtures.ts';
import { edit, gate, result, session } from '../support/script.ts';

const FAIL = [session(), ...edit(), result('It broke.', false), { exit: 3 }];

/** The project's API, with a clock that the test can put forward. */
async function later(project) {
  let days = 0;
  const { api, engine } = await openApi(project, { clock: () => Date.now() + days * DAY });
  const gcAfter = (passed, dryRun = false) => ((days = passed), api.upkeep.gc({ dryRun }));
  const onDisk = (id) => [engine.store.runs.get(id).workspace.path, engine.store.runs.get(id).folder].map(existsSync);
  return { api, engine, gcAfter, onDisk };
}

test('a worktree and then its logs go when they expire, the work is saved, and the run can still be read', async () => {
  const project = await newProject();
  project.script('1', FAIL);
  await project.cli('dispatch', await project.add());
  const { api, engine, gcAfter, onDisk } = await later(project);
  expect((await project.cli('gc')).stdout).toBe('Nothing to prune.\n');

  const rows = engine.store.audit.last().id;
  expect(await gcAfter(91, true)).toMatchObject({ worktrees: [{ run: 'r1' }], logs: [{ id: 'r1' }] });
  expect([onDisk('r1'), engine.store.audit.last().id]).toEqual([[true, true], rows]);

  const lock = tryLock(engine.store, { command: 'run --loop' });
  expect(await gcAfter(91)).toMatchObject({ worktrees: [], logs: [], left: [{ trouble: false }] });
  lock.release();

  const [{ savedRefs }] = (await gcAfter(8)).worktrees;
  expect(onDisk('r1')).toEqual([false, true]);
  await gcAfter(91);
  expect(onDisk('r1')).toEqual([false, false]);
  expect(project.git('show', `${savedRefs[0]}:work-1.txt`)).toBe('work on 1');

  const id = 'r1';
  expect(await api.runs.get({ id })).toMatchObject({ outcome: 'failed', takeOver: null });
  expect([(await api.runs.transcript({ id })).rows, (await api.runs.raw({ id })).rows]).toEqual([[], []]);
  expect([await api.runs.prompt({ id }), await api.runs.search({ id, text: 'x' })]).toEqual(['', []]);
  expect((await api.runs.changes({ id })).files).toHaveLength(1);
  expect(await project.cli('attach', id)).toMatchObject({ code: 1, stderr: '' });
  expect((await api.audit.verify()).rows).toBeGreaterThan(rows);
});

test('a live run, work that waits to be published and a worktree that a retry wants are left, however old', async () => {
  const project = await newProject();
  project.script('1', FAIL);
  await project.cli('dispatch', await project.add());
  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\nexit 1\n' });
  await project.cli('dispatch', await project.add());
  project.script('3', [gate('g')]);
  const driver = project.start(['dispatch', await project.add()]);
  await expect.poll(() => project.reached('g')).toBe(true);
  await driver.kill();
  await project.json('retry', '1', '--continue');

  const { engine, gcAfter, onDisk } = await later(project);
  expect(engine.store.runs.live().map(({ phase }) => phase)).toEqual(['publishing', 'running']);
  expect(await gcAfter(1000)).toMatchObject({ worktrees: [], logs: [], left: [] });
  expect(['r1', 'r2', 'r3'].flatMap(onDisk)).not.toContain(false);
});

test("another clone's worktrees and logs are left, after a restore of its backup", async () => {
  const [theirs, ours] = [await newProject(), await newProject()];
  theirs.script('1', FAIL);
  theirs.script('2', [session(), result('It broke.', false), { exit: 3 }]);
  for (const _ of [1, 2]) await theirs.cli('dispatch', await theirs.add());
  const { gcAfter: pruneTheirs } = await later(theirs);
  await theirs.json('retry', '1', '--continue');
  await pruneTheirs(8);
  await ours.json('restore', (await theirs.json('backup', `${theirs.dir}/shop.db`)).path);
  await ours.json('issue', 'close', '1');
  const { gcAfter, onDisk } = await later(ours);
  expect(await gcAfter(91)).toMatchObject({ worktrees: [], logs: [] });
  expect([onDisk('r1'), onDisk('r2')]).toEqual([
    [true, true],
    [false, true],
  ]);
});
