import { describe, test } from 'vitest';
import { isRunning } from '../support/project.ts';
import { edit, gate, result, say, session, step, SUCCEED, tool } from '../support/script.ts';
import { liveProject, openConsole } from './fixtures.ts';
import { expect, lacksWindow } from './window.ts';

describe.skipIf(lacksWindow())('dragging', () => {
  test('an issue dragged to Queued is worked on in view, and reaches Review', async () => {
    const { project, api, add } = await liveProject({ config: { commands: { ci: 'echo all green' } } });
    const id = await add('Add a receipt');
    project.script(id, [
      session(),
      say('Reading the **shop**.'),
      { emit: { type: 'tool_call', id: 'a', name: 'Bash', input: { command: 'npm test' } } },
      gate('tested'),
      { emit: { type: 'tool_result', id: 'a', output: 'expected a receipt', isError: true } },
      edit('receipt.txt', 'Thank you\n'),
      step(0.25),
      gate('written'),
      result(),
    ]);
    const { page, lane, card, carry, drop } = await openConsole(project);

    await carry(id, 'Queued');
    await expect(lane('Queued').locator('[data-drop]')).toContainText('Mark ready');
    await expect(lane('Review')).toHaveCSS('opacity', '0.5');
    await expect(page.getByText('Drop on Queued to mark it ready')).toBeVisible();
    await drop();

    await card(id, 'Working').click();
    await page.mouse.move(0, 0);
    await expect(page).toHaveURL(/#\/board\/run\/r1\/transcript$/);
    const transcript = page.getByRole('log', { name: 'Transcript' });
    await expect(transcript.locator('strong')).toHaveText('shop');
    await expect(transcript.getByRole('button', { name: 'npm test' })).toContainText('Running');
    project.open('tested');
    await expect(transcript.getByText('expected a receipt')).toBeVisible();
    await expect(card(id, 'Working')).toContainText('$0.25');
    project.open('written');

    await expect(card(id, 'Review')).toContainText('check passed');
    await expect(page.getByText('Pull request #1 is open.')).toBeVisible();
    await page.getByRole('tab', { name: 'Changes' }).click();
    await expect(page.locator('.diff-code-insert')).toHaveText('Thank you');
    await page.getByRole('tab', { name: 'Prompt' }).click();
    await expect(page.getByRole('tabpanel')).toContainText('Add a receipt');
    await page.getByRole('tab', { name: 'Raw' }).click();
    await expect(page.getByRole('tabpanel')).toContainText('"type":"session"');
    const [pull] = await api.pulls.list();
    expect(project.git('show', `${pull.branch}:receipt.txt`)).toBe('Thank you');
  });

  test('the queue is reordered and unmarked, and keeps still under the pointer', async () => {
    const { project, api, add } = await liveProject();
    await api.fleet.pause();
    const [a, b, c] = [await add('A', 'ready', 'p1'), await add('B', 'ready', 'p1'), await add('C', 'ready', 'p3')];
    const { page, lane, card, idsIn, carry, drop, drag } = await openConsole(project);
    const stored = async () => (await api.items.board()).filter((each) => each.lane === 'queued').map(({ id }) => id);

    await drag(c, 'Queued', 1);
    await expect(card(c)).toContainText('P1');
    await expect.poll(stored).toEqual([a, c, b]);
    await drag(a, 'Queued', 5);
    await expect.poll(stored).toEqual([c, b, a]);
    await expect.poll(() => idsIn('Queued')).toEqual([c, b, a]);

    await carry(b, 'Backlog');
    await page.keyboard.press('Escape');
    await drop();
    await drag(c, 'Backlog');
    await expect(card(c, 'Backlog')).toContainText('Not marked ready');
    expect(await stored()).toEqual([b, a]);

    await card(a).hover();
    const urgent = await add('Urgent', 'ready', 'p0');
    await api.items.unmark({ ids: [b] });
    await expect(lane('Queued').getByRole('listitem')).toHaveText([`#${b} went to Backlog`, /A/, /Urgent/]);
    await page.mouse.move(0, 0);
    await expect.poll(() => idsIn('Queued')).toEqual([urgent, a]);
  });

  test('a failed issue is retried from scratch, then in its worktree with more money', async () => {
    const { project, api, add } = await liveProject({ config: { agent: { max_budget_usd: 1 } } });
    const id = await add('Costly', 'ready');
    const overspend = (file) => [session(), edit(file), step(1.5), { hang: true }];
    project.script(id, overspend('first.txt'), overspend('second.txt'), [step(1.5), SUCCEED].flat());
    const { page, card, drag, button } = await openConsole(project);

    await expect(card(id, 'Needs help')).toContainText('cost cap reached');
    await drag(id, 'Queued');
    await button('Retry').click();
    await page.mouse.move(0, 0);
    await expect.poll(async () => (await api.runs.list({})).map((run) => run.outcome)).toEqual(['failed', 'failed']);

    await expect(card(id, 'Needs help')).toBeVisible();
    await drag(id, 'Queued');
    await page.getByLabel('In the kept worktree').check();
    await page.getByLabel('More money').fill('4');
    await button('Continue').click();
    await expect(card(id, 'Review')).toBeVisible();
    expect(await api.runs.get({ id: 'r3' })).toMatchObject({ continues: 'r2', caps: { budgetMicros: 4_000_000 } });
    const files = project.git('ls-tree', '--name-only', `agent/issue-${id}`);
    expect(files).toContain('second.txt');
    expect(files).not.toContain('first.txt');

    await page.evaluate(() => (location.hash = '#/board/run/r1'));
    await expect(page.getByText('Unpublished work is saved at')).toBeVisible();
  });

  test('a run dragged to Backlog is killed, but only after confirming', async () => {
    const { project, api, add } = await liveProject();
    const id = await add('Endless', 'ready');
    project.script(id, [session(), tool('Read', { file_path: 'README.md' }), { hang: true }]);
    const { card, drag, button } = await openConsole(project);
    await expect(card(id, 'Working')).toContainText('Reading README.md');
    await expect(card(id)).toContainText('Unmetered');
    const [{ pid }] = project.launches(id);

    await drag(id, 'Backlog');
    await button('Cancel').click();
    await expect(card(id, 'Working')).toBeVisible();
    expect(isRunning(pid)).toBe(true);

    await drag(id, 'Backlog');
    await button('Kill run').click();
    await expect(card(id, 'Backlog')).toContainText('Not marked ready');
    expect(isRunning(pid)).toBe(false);
    expect((await api.runs.get({ id: 'r1' })).outcome).toBe('killed');
  });

  test('a card whose action fails moves at once, then moves back and says why', async () => {
    const { project, api, add } = await liveProject();
    const id = await add('Needs a person');
    // An operator's actions are refused from inside an agent's run.
    const { page, lane, card, drag } = await openConsole({
      root: project.root,
      env: { ...project.env, SIGNALBOX_RUN_ID: 'r9' },
    });
    await lane('Queued').evaluate((queued) => {
      const note = () => (window.queuedHeld += queued.textContent);
      new MutationObserver(note).observe(queued, { childList: true, subtree: true });
    });

    await drag(id, 'Queued');
    await expect(page.getByRole('alert')).toContainText(`Could not mark #${id} ready`);
    await expect(page.getByRole('alert')).toContainText('Do it from your own terminal.');
    await expect(card(id, 'Backlog')).toBeVisible();
    expect(await page.evaluate(() => window.queuedHeld)).toContain('Marking ready…');
    expect((await api.items.show({ id })).labels).toEqual([]);
  });
});
