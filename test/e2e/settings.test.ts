import { describe, test } from 'vitest';
import { edit, result, session, step } from '../support/script.ts';
import { liveProject, openApp, openConsole } from './fixtures.ts';
import { countCalls, expectWellMade } from './screens.ts';
import { expect, lacksWindow } from './window.ts';

const partsOf = (page) => ({
  go: (name) => page.getByRole('link', { name }).first().click(),
  row: (key) => page.getByRole('listitem', { name: key, exact: true }),
  field: (name) => page.getByRole('textbox', { name, exact: true }),
});

describe.skipIf(lacksWindow())('the Settings screen', () => {
  test('an override changes what is admitted, and reverting it restores that', async () => {
    const config = { agent: { max_budget_usd: 3 }, budget: { daily_usd: 4 } };
    const { project, engine, add } = await liveProject({ config });
    project.script('default', [session(), edit(), step(2), result()]);
    const { page, card, button } = await openConsole(project);
    const { go, row, field } = partsOf(page);
    const [first, second] = [await add('One', 'ready'), await add('Two', 'ready')];
    await expect(card(first, 'Review')).toBeVisible();
    await expect(card(second, 'Queued')).toContainText('budget.daily_usd');

    await go('Settings');
    await expect(row('budget.daily_usd')).toContainText('File');
    await field('routing.default model').fill('claude-haiku-4-5');
    await page.getByRole('combobox', { name: 'routing.default runner' }).selectOption('command');
    await button('Override routing.default').click();
    await expect(button('Revert routing.default')).toBeVisible();

    await field('budget.daily_usd').fill('20,5');
    await page.keyboard.press('Enter');
    await expect(row('budget.daily_usd').getByRole('alert')).toContainText('expected a number above 0');
    await add('A change meanwhile');
    await field('Search settings').fill('breaker');
    await expect(row('budget.daily_usd')).toBeHidden();
    await field('Search settings').fill('');
    await expect(field('budget.daily_usd')).toHaveValue('20,5');
    await expectWellMade(page);
    expect(project.launches(second)).toEqual([]);

    await field('budget.daily_usd').fill(' $20 ');
    await page.keyboard.press('Enter');
    await expect(button('Revert budget.daily_usd')).toBeVisible();
    await expect(field('budget.daily_usd')).toHaveValue('20');
    await expect
      .poll(() => engine.store.runs.latestOfItem('local', second))
      .toMatchObject({ outcome: 'completed', route: { runner: 'command', model: 'claude-haiku-4-5' } });

    await field('budget.daily_usd').fill('99');
    await button('Cancel').dblclick();
    await expect(field('budget.daily_usd')).toHaveValue('20');
    await button('Revert budget.daily_usd').click();
    await expect(field('budget.daily_usd')).toHaveValue('4');
    const third = await add('Three', 'ready');
    await go('Board');
    await expect(card(third, 'Queued')).toContainText('budget.daily_usd');
    expect(project.launches(third)).toEqual([]);
  });

  test('it names a variable that hides an override, shows no secret, and checks only when asked', async () => {
    const { project, api, add } = await liveProject({ config: { epic: { max_parallel: 3 } } });
    const secret = 'Zq7-not-a-real-one-91';
    project.configure({ agent: { command: { argv: ['./missing-agent', secret] } } });
    const env = { ...project.env, SIGNALBOX_PARALLEL_MAX_WORKERS: '3', GITHUB_TOKEN: secret };
    const { page, button } = await openApp(env, '--project', project.root);
    const { go, row, field } = partsOf(page);
    const calls = await countCalls(page);
    await go('Settings');
    const doctor = page.getByRole('region', { name: 'Doctor' });
    await expect(doctor).toContainText(/agentFailed.*missing-agent.*Fix: /);
    await expect(row('agent.command.argv')).toContainText('["./missing-agent", "[redacted]"]');
    expect(await page.content()).not.toContain(secret);

    await api.project.override({ key: 'parallel.max_workers', value: '5' });
    await expect(row('parallel.max_workers')).toContainText(
      'The override, 5, is kept but has no effect while SIGNALBOX_PARALLEL_MAX_WORKERS is set.',
    );
    await expect(field('parallel.max_workers')).toHaveValue('3');
    await expect(row('epic.max_parallel')).toContainText('No effect in this version');
    await expect(row('mentions.handle')).toBeHidden();
    await page.keyboard.press('/');
    await page.keyboard.type('HANDLE');
    await expect(row('mentions.handle')).toBeVisible();

    project.configure({ agent: { command: { argv: [process.execPath] } } });
    await add('A change');
    await field('Search settings').fill('argv');
    await expect(row('agent.command.argv')).toContainText(process.execPath);
    expect(await calls('project/doctor')).toBe(1);
    await button('Check again').click();
    await expect(doctor).not.toContainText('Failed');
  });
});
