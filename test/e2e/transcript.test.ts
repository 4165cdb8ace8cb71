import { describe, test } from 'vitest';
import { gate } from '../support/script.ts';
import { liveProject, openConsole } from './fixtures.ts';
import { expect, lacksWindow } from './window.ts';

const lines = (from, to) => ({
  raw: Array.from({ length: to - from + 1 }, (_, n) => `{"type":"text","text":"Line ${from + n}."}\n`).join(''),
});

describe.skipIf(lacksWindow())('a long transcript', () => {
  test('is followed only at the bottom, held in a bounded window, and searched whole', async () => {
    const { project, api, add } = await liveProject();
    const id = await add('Talkative', 'ready');
    project.script(id, [
      lines(1, 20_000),
      gate('a'),
      lines(20_001, 20_050),
      gate('b'),
      lines(20_051, 20_100),
      gate('c'),
    ]);
    const { page, card, button } = await openConsole(project);
    await card(id, 'Working').click();
    const log = page.getByRole('log', { name: 'Transcript' });
    const line = (n) => log.getByText(`Line ${n}.`, { exact: true });
    const topLine = () =>
      log.evaluate((element) => {
        const { left, top } = element.getBoundingClientRect();
        return Number(/Line (\d+)/.exec(document.elementFromPoint(left + 40, top + 40).textContent)?.[1]);
      });

    await expect(line(20_000)).toBeInViewport();
    project.open('a');
    await expect(line(20_050)).toBeInViewport();
    await expect(page.getByText('Following live output')).toBeVisible();

    await log.hover();
    await page.mouse.wheel(0, -2000);
    await expect(page.getByText('Not following')).toBeVisible();
    await expect.poll(topLine).toBeLessThan(19_990);
    const reading = await topLine();
    const { logBytes } = (await api.runs.get({ id: 'r1' })).progress;
    project.open('b');
    await expect.poll(async () => (await api.runs.get({ id: 'r1' })).progress.logBytes).toBeGreaterThan(logBytes);
    await api.fleet.pause();
    await expect(button('Resume')).toBeVisible();
    await expect(line(reading)).toBeInViewport();

    // Each jump to the top of the window reads more above it, and keeps the reader's place.
    const scrollUp = async () => {
      await log.evaluate((element) => element.scrollTo(0, 0));
      return topLine();
    };
    await expect.poll(scrollUp, { intervals: [50] }).toBeLessThan(18_000);
    expect(await log.locator('[data-index]').count()).toBeLessThan(60);
    expect(await log.evaluate((element) => element.scrollHeight)).toBeLessThan(600 * 40);

    await page.keyboard.press('ControlOrMeta+f');
    await page.getByLabel('Find in the transcript').fill('line 777');
    await expect(page.getByText('1 of 11')).toBeVisible();
    await expect(line(777)).toBeInViewport();
    await page.keyboard.press('Enter');
    await expect(line(7770)).toBeInViewport();

    await button('Jump to start').click();
    await expect(line(1)).toBeInViewport();
    await button('Jump to latest').click();
    await expect(line(20_100)).toBeInViewport();
    await expect(page.getByText('Following live output')).toBeVisible();
  });
});
