import { AxeBuilder } from '@axe-core/playwright';
import { expect } from './window.ts';

/** No serious accessibility finding in either theme, and nothing that runs off the side of a small window or a phone. */
export async function expectWellMade(page) {
  for (const [width, height, colorScheme, sidebarWidth] of [
    [390, 800, 'light', 390],
    [1024, 700, 'dark', 48],
    [1440, 900, 'light', 176],
  ]) {
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme });
    const overflow = () =>
      page.locator('main h1').evaluate((title) => {
        const parts = [...title.parentElement.parentElement.children];
        return Math.max(...parts.map((part) => part.scrollWidth - part.clientWidth));
      });
    await expect.poll(overflow, `${width} px wide`).toBe(0);
    const sidebar = await page.getByRole('navigation', { name: 'Project' }).boundingBox();
    expect(sidebar.width, `the sidebar, ${width} px wide`).toBe(sidebarWidth);
    // The default mode opens a second page, which Electron cannot do.
    const { violations } = await new AxeBuilder({ page }).include('main').setLegacyMode().analyze();
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
    expect(serious, `${width} px wide, ${colorScheme}`).toEqual([]);
  }
}

/** From now on, counts the page's calls. The result gives the count for a path such as `spend/report`. */
export async function countCalls(page) {
  await page.evaluate(() => {
    const post = Reflect.get(MessagePort.prototype, 'postMessage');
    window.calls = [];
    MessagePort.prototype.postMessage = function (message, ...rest) {
      window.calls.push(JSON.stringify(message));
      post.call(this, message, ...rest);
    };
  });
  return (path) => page.evaluate((wanted) => window.calls.filter((call) => call.includes(wanted)).length, path);
}
