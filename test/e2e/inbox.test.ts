import { describe, test } from 'vitest';
import { addHistory } from '../support/history.ts';
import { edit, result, session, step, SUCCEED, tool } from '../support/script.ts';
import { liveProject, openConsole } from './fixtures.ts';
import { expect, expectAccessible, lacksWindow } from './window.ts';

describe.skipIf(lacksWindow())('the inbox', () => {
  test('a pull request is merged beside its evidence, at the commit that was read', async () => {
    const { project, api, add } = await liveProject({ config: { commands: { ci: 'echo all green' } } });
    const id = await add('Add a receipt', 'ready');
    project.script(id, [session(), edit('receipt.txt', 'Thank you\n'), step(), result('Added the **receipt**.')]);
    const { page, card, button } = await openConsole(project);
    const evidence = page.getByRole('region', { name: 'Evidence' });

    await expect(card(id, 'Review')).toContainText('check passed');
    await card(id).click();
    await button('Review and merge').click();
    await expect(evidence.getByRole('list', { name: 'Merge gate' })).toContainText('Needs you');
    await expect(evidence.locator('.markdown strong')).toHaveText('receipt');
    await expect(evidence.locator('.diff-code-insert')).toHaveText('Thank you');
    await expect(button('Approve and merge')).toBeEnabled();
    await expectAccessible(page);

    const before = project.git('rev-parse', 'main');
    project.git('switch', '--quiet', `agent/issue-${id}`);
    project.commit({ 'later.txt': 'Pushed later\n' });
    project.git('switch', '--quiet', 'main');
    await api.fleet.sync();
    await expect(evidence).toContainText('A new commit was pushed.');
    await expect(evidence.locator('.diff-code-insert')).toHaveText(['Pushed later', 'Thank you']);
    await expect(button('Close PR')).toBeEnabled();
    await expect(button('Approve and merge')).toBeDisabled();
    expect(project.git('rev-parse', 'main')).toBe(before);

    await button('I have read it again').click();
    await button('Approve and merge').click();
    await expect(page.getByText('Nothing needs you')).toBeVisible();
    await expectAccessible(page);
    expect(project.git('show', 'main:receipt.txt')).toBe('Thank you');
    await expect.poll(() => api.items.show({ id })).toMatchObject({ state: 'closed', closedAs: 'completed' });
  });

  test('a failure is retried, and work with no checks is merged only by name', async () => {
    const { project, api, engine, add } = await liveProject({ config: { agent: { max_budget_usd: 1 } } });
    const id = await add('Costly', 'ready');
    addHistory(engine.store, [{ item: id, cost: 0, unmetered: true, outcome: 'killed', caps: { budgetMicros: 1 } }]);
    const failing = tool('Bash', { command: 'npm test' }, 'expected a receipt', true);
    project.script(id, [session(), edit(), failing, step(1.5), { hang: true }], SUCCEED);
    const { page, card, button } = await openConsole(project);
    const evidence = page.getByRole('region', { name: 'Evidence' });

    await expect(card(id, 'Needs help')).toBeVisible();
    await page.keyboard.press('2');
    await expect(evidence).toContainText('expected a receipt');
    await expect(evidence.getByRole('alert')).toHaveText('Failed: cost cap reached');
    await expect(evidence.getByRole('definition').first()).toHaveText('at least $1.50');
    await expect(button('Continue')).toBeEnabled();
    await expectAccessible(page);
    await page.keyboard.press('r');

    const merge = button('Approve and merge without checks');
    await expect(merge).toBeEnabled();
    await page.keyboard.press('a');
    await expect(merge).toBeEnabled();
    expect(await api.pulls.list()).toMatchObject([{ state: 'open' }]);
    await page.keyboard.press('Shift+A');
    await expect(page.getByText('Nothing needs you')).toBeVisible();
    expect(project.git('show', `main:work-${id}.txt`)).toBe(`work on ${id}`);
  });

  test('at a phone’s width the list and an entry take turns, and nothing scrolls sideways', async () => {
    const { project, api, add } = await liveProject();
    const token = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
    const id = await add(`Call_${'the_API_'.repeat(12)}`, 'ready');
    project.script(id, [session(), edit('keys.js', `export const token = '${token}';\n`), step(), result()]);
    const { page, button } = await openConsole(project);
    await page.setViewportSize({ width: 390, height: 844 });
    const evidence = page.getByRole('region', { name: 'Evidence' });
    const overflowing = () =>
      page.evaluate(() =>
        [document.documentElement, ...document.querySelectorAll('header, nav, main, .overflow-y-auto')]
          .filter((element) => element.scrollWidth > element.clientWidth)
          .map((element) => element.className),
      );

    await page.getByRole('link', { name: 'Inbox 1' }).click();
    await expect(evidence).toHaveCount(0);
    await page.getByRole('link', { name: 'Possible secret' }).click();
    await expect(evidence).toContainText('keys.js:1');
    await expect(evidence).not.toContainText(token);
    for (const name of ['Pause', 'Stop all', 'Deny', 'Approve and publish']) {
      await expect(button(name)).toBeInViewport({ ratio: 1 });
      expect((await button(name).boundingBox()).height).toBeGreaterThanOrEqual(40);
    }
    expect(await overflowing()).toEqual([]);
    await expectAccessible(page);

    await button('Back to the inbox').click();
    expect(await overflowing()).toEqual([]);
    await page.getByRole('link', { name: 'Possible secret' }).click();
    await button('Approve and publish').click();
    await expect(page.getByRole('link', { name: 'Merge approval' })).toBeVisible();
    expect(await api.pulls.list()).toHaveLength(1);
  });
});
