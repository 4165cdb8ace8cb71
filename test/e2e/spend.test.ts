import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { DAY } from '../../main/model/time.ts';
import { openApi } from '../support/fixtures.ts';
import { newGithubProject } from '../support/github.ts';
import { addHistory } from '../support/history.ts';
import { edit, gate, result, session, step } from '../support/script.ts';
import { liveProject, openConsole } from './fixtures.ts';
import { countCalls, expectWellMade } from './screens.ts';
import { expect, lacksWindow } from './window.ts';

const region = (page, name) => page.getByRole('region', { name, exact: true });
const figure = (page, name) => page.getByRole('term').getByText(name, { exact: true }).locator('+ dd');

describe.skipIf(lacksWindow())('the Spend screen', () => {
  test('it charts history, keeps replay apart, and exports what is shown', async () => {
    const { project, engine } = await liveProject();
    const small = Array.from({ length: 11 }, (_, at) => ({ item: `${110 + at}`, cost: 100_000, outcome: 'failed' }));
    addHistory(engine.store, [
      { item: '101', cost: 4_000_000, state: 'merged', title: '<img src=x> =1+1' },
      { item: '102', cost: 2_900_000, state: 'closed', model: 'claude-opus-4-6', endedAt: Date.now() - 10 * DAY },
      { item: '103', cost: 0, outcome: 'killed', unmetered: true, endedAt: Date.now() - 10 * DAY },
      { item: '104', cost: 7_000_000, outcome: 'no_changes', harness: 'replay' },
      ...small,
    ]);
    const { app, page, button } = await openConsole(project);
    await page.getByRole('link', { name: 'Spend' }).click();
    await expect(figure(page, 'Per merged pull request')).toHaveText('at least $8.00');
    await expect(page.getByText('1 replay run is left out.')).toBeVisible();
    await expect(region(page, 'By day')).toContainText('Daily limit $50.00');
    await expect(region(page, 'By outcome').locator('path.recharts-rectangle')).toHaveCount(3);
    await expect(region(page, 'By outcome')).toContainText('unknown');
    await expect(region(page, 'By route').getByRole('row').nth(1)).toContainText('8% (1 of 12)');
    await expect(region(page, 'Dearest items').getByRole('row').last()).toContainText('Others4 more items');
    await expect(page.getByRole('link', { name: '<img src=x> =1+1' })).toBeVisible();
    await button('By model as a table').click();
    await expect(page.getByRole('table', { name: 'By model' }).getByRole('row').last()).toContainText('opus-4-6$2.90');
    await expectWellMade(page);

    await button('7 days').click();
    await expect(figure(page, 'Total')).toHaveText('$5.10');
    for (const [format, start] of [
      ['CSV', /^\uFEFFsplit,.*\ntotal,.*,5\.100000,/],
      ['HTML', /^<!doctype html>[^]*\$5\.10[^]*<\/html>/],
      ['Markdown', /^# Live spend[^]*\$5\.10/],
      ['JSON', /^\{\s+"totalUsd": 5\.1,/],
    ]) {
      const path = join(project.dir, format);
      await app.evaluate(({ dialog }, filePath) => {
        dialog.showSaveDialog = async () => ({ canceled: false, filePath });
      }, path);
      await page.keyboard.press('e');
      await page.getByRole('menuitem', { name: format }).click();
      await expect.poll(() => (existsSync(path) ? readFileSync(path, 'utf8') : '')).toMatch(start);
    }

    await button('Replay').click();
    await expect(figure(page, 'Total')).toHaveText('$7.00');
    await expect(page.getByRole('status').filter({ hasText: 'Nothing was billed' })).toBeVisible();
    await expect(region(page, 'Limits')).toHaveCount(0);
  });

  test('it follows a run and its pull request, and other changes cost it no report and no sync', async () => {
    const { project, api, add } = await liveProject();
    project.script('default', [session(), edit(), step(2), gate('spent'), result()]);
    const { page } = await openConsole(project);
    const calls = await countCalls(page);
    await page.getByRole('link', { name: 'Spend' }).click();
    await expect(page.getByText('No live runs in this period')).toBeVisible();

    for (let change = 0; change < 5; change += 1) {
      const pulses = await calls('spend/pulse');
      await add('Unrelated');
      await expect.poll(() => calls('spend/pulse')).toBeGreaterThan(pulses);
    }
    expect(await calls('spend/report')).toBe(1);

    await add('Work', 'ready');
    await expect(region(page, 'Limits')).toContainText('$40.00 left of $50.00Spent $2.00Reserved $8.00');
    await expect(region(page, 'By outcome')).toContainText(/Not ended.*\$2\.00/);
    project.open('spent');
    await expect(region(page, 'By outcome')).toContainText('Open pull request');
    await api.pulls.close({ id: (await api.pulls.list())[0].id });
    await expect(region(page, 'By outcome')).toContainText('Rejected pull request');
    expect(await calls('spend/sync')).toBe(1);
  });

  test('with the forge down it shows what it has, marked stale until a sync works', async () => {
    const { project, github, remote } = await newGithubProject();
    const { engine } = await openApi(project);
    const { key } = (await engine.connect()).tracker;
    remote('branch', 'agent/issue-9', 'main');
    const pull = String(github.addPull({ branch: 'agent/issue-9', base: 'main', title: 'Work' }));
    addHistory(engine.store, [{ tracker: key, item: '9', pull, state: 'open' }]);
    github.closePull(pull);
    github.goDown();
    const { page, button } = await openConsole(project);
    await page.getByRole('link', { name: 'Spend' }).click();
    await expect(page.getByText('Pull request states are stale.')).toBeVisible();
    await expect(region(page, 'By outcome')).toContainText('Open pull request');

    github.comeBack();
    await button('Read pull requests and refresh').click();
    await expect(region(page, 'By outcome')).toContainText('Rejected pull request');
    await expect(page.getByText('Pull request states are stale.')).toHaveCount(0);
  });
});
