import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { EpicWatch } from '../../main/engine/epic-watch.ts';
import { FolderWatch } from '../../main/engine/folder-watch.ts';
import { ItemWatch } from '../../main/engine/item-watch.ts';
import { Tasks } from '../../main/engine/tasks.ts';
import { Turns } from '../../main/engine/turns.ts';
import { pacedSave } from '../../main/keeper/pace.ts';
import { newProject, openApi } from '../support/fixtures.ts';
import { gate, result, say, step } from '../support/script.ts';

describe("a run's progress", () => {
  test('is stored with no tick, and its ending asks for one', async () => {
    const project = await newProject();
    project.script('1', [gate('a'), step(0.25), gate('b'), step(0.5), say('More.'), gate('c'), result()]);
    const { api, engine } = await openApi(project);
    await api.items.add({ title: 'Work', ready: true });
    const driver = engine.drive({ scope: 'queue', command: 'test' });
    await expect.poll(() => project.reached('a')).toBe(true);
    await driver.close();

    const wake = vi.fn();
    const watch = new FolderWatch(engine, wake);
    onTestFinished(() => watch.close());
    const run = () => engine.store.runs.get('r1');
    watch.follow(new Map([[run().folder, 'r1']]));
    project.open('a');
    await expect.poll(() => run().progress.costMicros).toBe(250_000);
    project.open('b');
    await expect.poll(() => run().progress.costMicros).toBe(750_000);
    expect(wake).not.toHaveBeenCalled();
    project.open('c');
    await expect.poll(() => wake).toHaveBeenCalled();
  });

  test('is saved twice a second while its agent talks, and at the first beat after', () => {
    const saves = [];
    let now = 0;
    const journal = { progress: { logBytes: 0 }, save: () => saves.push(now) };
    const beat = pacedSave(journal);
    for (; now <= 900; now += 100) {
      if (now <= 700) journal.progress.logBytes += 1;
      beat(now);
    }
    expect(saves).toEqual([0, 500, 800, 900]);
  });
});

test('between polls only the items that changed are read, unless one has a dependency that is not known', async () => {
  const { api, engine } = await openApi(await newProject());
  const context = await engine.connect();
  const { store, tracker } = context;
  const file = (body = '') => tracker.create({ title: 'Work', body, labels: [] });
  await Promise.all([file(), file(), file()]);
  await api.items.close({ id: '3', reason: 'completed' });
  const watch = new ItemWatch(new EpicWatch(new Turns(store, () => {})));
  await watch.sync(context);
  const wholeReadings = vi.spyOn(tracker, 'listOpen');
  expect(await watch.sync(context)).toBe(false);

  await tracker.relabel('1', { add: ['ready'], remove: [] });
  await file('Depends on #1');
  expect(watch.isCurrent(context)).toBe(false);
  expect([await watch.sync(context), watch.isCurrent(context)]).toEqual([true, true]);
  expect(['1', '4'].map((id) => store.items.get('local', id))).toMatchObject([
    { labels: ['ready'] },
    { dependsOn: ['1'] },
  ]);
  expect(wholeReadings).not.toHaveBeenCalled();

  await file('Depends on #99');
  await watch.sync(context);
  expect(wholeReadings).toHaveBeenCalledOnce();
});

test('a hundred tasks start in order, with room for other work between them', async () => {
  const [started, tasks] = [[], new Tasks(() => {})];
  const keys = Array.from({ length: 100 }, (_, index) => String(index));
  const other = new Promise((resolve) => setImmediate(() => resolve([started.length, tasks.isIdle])));
  tasks.runAll(new Map(keys.map((key) => [key, () => void started.push(key)])));
  expect(await other).toEqual([31, false]);
  await expect.poll(() => started).toEqual(keys);
});
