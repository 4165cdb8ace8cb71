import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { edit, session, step } from '../support/script.ts';
import { liveProject, openConsole } from './fixtures.ts';
import { expect, lacksWindow } from './window.ts';

describe.skipIf(lacksWindow())('the board', () => {
  test('issues are written, filtered, selected and moved with keys and menus', async () => {
    const { project, api, add } = await liveProject();
    await api.fleet.pause();
    const { page, card, idsIn, button } = await openConsole(project);

    await button('Write the first issue').click();
    await page.getByLabel('Title').fill('Fix the cart');
    await page.getByLabel('Description').fill('It drops lines.');
    await button('Add issue').click();
    await expect(card('1', 'Backlog')).toContainText('Fix the cart');
    for (let n = 2; n <= 300; n += 1) await add(n <= 3 ? `Cart idea ${n}` : `Chore ${n}`);
    await expect(page.getByText('300 open')).toBeVisible();
    expect((await idsIn('Backlog')).length).toBeLessThan(20);

    await page.keyboard.press('/');
    await page.keyboard.type('cart');
    await expect.poll(() => idsIn('Backlog')).toEqual(['1', '2', '3']);
    await card('1').click({ modifiers: ['ControlOrMeta'] });
    await card('3').click({ modifiers: ['Shift'] });
    await button('Set priority').click();
    await page.getByRole('menuitem', { name: 'P2' }).click();
    await expect(card('3')).toContainText('P2');
    await button('Mark ready').click();
    await expect(card('3', 'Queued')).toContainText(/paused/i);

    await page.keyboard.press('Escape');
    await page.keyboard.press('j');
    await expect(card('2').getByRole('button').first()).toBeFocused();
    await page.keyboard.press('Shift+K');
    await expect.poll(() => idsIn('Queued')).toEqual(['2', '1', '3']);
    await page.keyboard.press('u');
    await expect(card('2', 'Backlog')).toContainText('Not marked ready');
    await card('3').click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Unmark' }).click();
    await expect(card('3', 'Backlog')).toContainText('Not marked ready');

    await page.keyboard.press('ControlOrMeta+k');
    await page.getByRole('combobox').fill('fix cart');
    await page.keyboard.press('Enter');
    await expect(page.getByRole('region', { name: 'Issue #1' })).toContainText('It drops lines.');

    const first = card('1').getByRole('button').first();
    await first.focus();
    await page.keyboard.press('F6');
    await expect(page.locator('[data-pane] :focus')).toContainText('It drops lines.');
    await page.keyboard.press('Escape');
    await expect(first).toBeFocused();
    await page.keyboard.press('.');
    await expect(page.getByRole('menu')).toBeVisible();
    await page.keyboard.press('Escape');
    await expect(first).toBeFocused();

    await page.setViewportSize({ width: 1024, height: 700 });
    await page.keyboard.press('?');
    const sheet = page.getByRole('dialog').locator('[tabindex="0"]');
    expect(await sheet.evaluate((keys) => keys.scrollHeight - keys.clientHeight)).toBe(0);
  });

  test('a rescued draft is marked ready, and its run is found, exported and paged past', async () => {
    const { project, api, engine, add } = await liveProject({ config: { agent: { max_steps: 1 } } });
    const id = await add('=SUM(1,2) is wrong', 'ready');
    project.script(id, [session(), edit(), step(), step(), { hang: true }]);
    const { app, page, card, button } = await openConsole(project);

    await expect(card(id, 'Needs help')).toContainText('Rescued draft');
    await card(id).click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Mark the draft ready' }).click();
    await expect(card(id, 'Review')).toBeVisible();
    expect(await api.pulls.list()).toMatchObject([{ draft: false }]);

    await page.getByRole('link', { name: 'Runs' }).click();
    await page.getByLabel('Search runs').fill('nothing like it');
    await expect(page.getByText('No run matches')).toBeVisible();
    await page.getByLabel('Search runs').fill('is wrong');
    await page.getByRole('link', { name: 'is wrong' }).click();
    await expect(page.getByRole('region', { name: 'Run r1' })).toContainText('Rescued');

    await app.evaluate(({ shell }) => {
      shell.openPath = async (folder) => ((globalThis.opened = folder), '');
    });
    await button('More actions').click();
    await page.getByRole('menuitem', { name: 'Open the worktree' }).click();
    await expect.poll(() => app.evaluate(() => globalThis.opened)).toBe(project.launches(id)[0].cwd);
    await page.getByRole('tab', { name: 'Prompt' }).click();
    await button('Copy the prompt').click();
    await expect(page.getByText('Copied the prompt')).toBeVisible();
    expect(await app.evaluate(({ clipboard }) => clipboard.readText())).toBe(project.launches(id)[0].prompt);

    const path = join(project.dir, 'runs.csv');
    await app.evaluate(({ dialog }, filePath) => {
      dialog.showSaveDialog = async () => ({ canceled: false, filePath });
    }, path);
    await button('Export CSV').click();
    await expect(page.getByText('Saved 1 run')).toBeVisible();
    expect(readFileSync(path, 'utf8')).toContain(`r1,${id},"'=SUM(1,2) is wrong",issue,live`);

    await page.mouse.move(0, 0);
    const run = engine.store.runs.get('r1');
    for (let n = 0; n < 50; n += 1) engine.store.runs.insert((copy) => ({ ...run, id: copy }));
    await expect(page.locator('tbody tr')).toHaveCount(50);
    await button('Older').click();
    await expect(page.locator('tbody td:first-child')).toHaveText(['r1']);
    await expect(button('Older')).toBeDisabled();
    await button('Newest').click();
    await expect(page.getByText('r51 to r2')).toBeVisible();
    await button('Oldest').click();
    await expect(page.getByText('r50 to r1')).toBeVisible();
    await button('Newer').click();
    await expect(page.getByText('r51 to r2')).toBeVisible();
  });

  test('work that a hook refuses is shown with git’s output, and published on request', async () => {
    const { project, add } = await liveProject();
    project.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho "the linter objects" >&2\nexit 1\n' });
    const id = await add('Tidy up', 'ready');
    const { page, card, button } = await openConsole(project);

    await card(id, 'Needs help').click();
    await expect(page.getByRole('status').filter({ hasText: 'not published' })).toContainText('the linter objects');
    project.write({ '.git/hooks/pre-commit': '#!/bin/sh\n' });
    await button('Publish now').click();
    await expect(card(id, 'Review')).toBeVisible();
    expect(project.launches(id)).toHaveLength(1);
  });
});
