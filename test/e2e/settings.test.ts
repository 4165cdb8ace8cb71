import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, onTestFinished, test } from 'vitest';
import { startModelServer } from '../support/model-server.mjs';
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

  test('each route can be overridden and reverted, and one that cannot work is refused', async () => {
    const claude_code = { path: process.execPath, billing: 'subscription' };
    // Doctor runs on this screen, and must find no real agent and no server but the test's.
    const server = await startModelServer({ turns: [] });
    onTestFinished(() => server.close());
    const agent = { runner: 'claude-code', claude_code, lemonade: { base_url: server.url } };
    const { project, add } = await liveProject({ config: { agent } });
    const item = await add('Easy', 'simple');
    const { page, card, button } = await openApp(
      { ...project.env, OPENAI_API_KEY: 'dummy' },
      '--project',
      project.root,
    );
    const { go, row, field } = partsOf(page);
    const override = async (key, runner, model) => {
      await page.getByRole('combobox', { name: `${key} runner` }).selectOption(runner);
      await field(`${key} model`).fill(model);
      await button(`Override ${key}`).click();
    };
    await expect(card(item).getByTitle('claude-code with claude-sonnet-4-6')).toHaveText('sonnet-4-6');
    await go('Settings');

    await override('routing.simple', 'opencode', '');
    await expect(row('routing.simple').getByRole('alert')).toContainText('The runner opencode needs a model');
    await override('routing.simple', 'pi', 'openrouter/no/such-model');
    await expect(row('routing.simple').getByRole('alert')).toContainText('has no price');
    await expect(button('Revert routing.simple')).toBeHidden();

    const routes = [
      ['routing.simple', 'lemonade', 'lemonade/Qwen3-4B', 'Subscription'],
      ['routing.medium', 'codex', 'gpt-5.5', 'Payer by route'],
      ['routing.default', 'opencode', 'gpt-5.5', 'API key'],
      ['routing.complex', 'pi', 'openai/gpt-5.5', 'API key'],
    ];
    for (const [key, runner, model, payer] of routes) {
      await override(key, runner, model);
      await expect(button(`Revert ${key}`)).toBeVisible();
      await expect(page.getByTitle(/^Since midnight/)).toContainText(payer);
    }
    await go('Board');
    await expect(card(item).getByTitle('lemonade with lemonade/Qwen3-4B')).toHaveText('Qwen3-4B');
    await go('Settings');
    for (const [key] of routes) {
      await button(`Revert ${key}`).click();
      await expect(field(`${key} model`)).toHaveValue('');
    }
    await expect(page.getByTitle(/^Since midnight/)).toContainText('Subscription');
  });

  test('it names a variable that hides an override, shows no secret, and checks only when asked', async () => {
    const { project, api, add } = await liveProject({ config: { sandbox: { kubernetes: { context: 'box' } } } });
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
    await expect(row('sandbox.kubernetes.context')).toContainText('box');
    await page.keyboard.press('/');
    await page.keyboard.type('KUBERNETES.S');
    await expect(row('sandbox.kubernetes.secret')).toBeVisible();
    await expect(row('sandbox.kubernetes.context')).toBeHidden();

    project.configure({ agent: { command: { argv: [process.execPath] } } });
    await add('A change');
    await field('Search settings').fill('argv');
    await expect(row('agent.command.argv')).toContainText(process.execPath);
    expect(await calls('project/doctor')).toBe(1);
    await button('Check again').click();
    await expect(doctor).not.toContainText('Failed');

    project.configure({ sandbox: { enabled: false }, epic: { stall_days: 2, merge_queue: true } });
    renameSync(join(project.root, 'signalbox.toml'), join(project.root, 'kew.toml'));
    await field('Search settings').fill('');
    const unheeded = page.getByRole('region', { name: 'Set, with no effect' });
    await expect(unheeded).toContainText(/epic\.stall_days.*epic\.merge_queue.*the forge's merge queue/);
    await expect(row('budget.per_issue_usd')).toContainText("The default is kew's.");
    await expect(page.getByText('It wins over kew.toml')).toBeVisible();
  });
});
