import { openEngine } from '../../main/engine/engine.ts';
import { openLocal } from '../../main/trackers/local/index.ts';
import { expect, launch } from '../e2e/window.ts';
import { TestProject } from '../support/project.ts';
import { report } from './figures.ts';

const FIGURES = {
  openMs: 'from the click to the graph',
  layoutMs: 'of that, laying out and drawing',
  blockMs: "longest block of the page's thread in opening, fitting and travel",
  engineBlockMs: "longest block of the engine's thread meanwhile",
};
/** Chromium reports no task that is shorter. */
const LONG_TASK_MS = 50;

/** Two earlier nodes for each, scattered so that edges are long and cross. */
const tangle = (index) => (index === 0 ? [] : [7919, 104_729].map((prime) => prime % index));
const chain = (index) => (index === 0 ? [] : [index - 1]);

export async function benchEpicLayout() {
  const small = await measure(10, tangle);
  const sizes: [string, Record<string, number>, Record<string, number>][] = [
    [
      '1,000 tangled nodes',
      await measure(1000, tangle),
      { openMs: 2000, layoutMs: 1000, blockMs: 200, engineBlockMs: 500 },
    ],
    [
      'A chain of 10,000',
      await measure(10_000, chain),
      { openMs: 20_000, layoutMs: 10_000, blockMs: 2000, engineBlockMs: 5000 },
    ],
  ];
  for (const [name, figures, limits] of sizes) {
    for (const [key, most] of Object.entries(limits))
      report(
        `${name}, ${FIGURES[key]}`,
        figures[key],
        'ms',
        '10 nodes',
        small[key],
        `at most ${most} ms`,
        figures[key] <= most,
      );
  }
}

async function measure(count, dependenciesOf) {
  const project = await new TestProject().init();
  let window;
  try {
    await fileEpic(project, count, dependenciesOf);
    window = await launch(project.env, '--project', project.root);
    const { app, page } = window;
    await page.getByRole('link', { name: 'Epics' }).click();
    await expect(page.getByRole('link', { name: 'large' })).toBeVisible();
    await app.evaluate(watchEngine);
    const times = await page.evaluate(openEpic);

    await page.keyboard.press('0');
    if (count > 10) await expect(page.locator('[data-zoom]')).not.toHaveText('100%');
    for (const key of ['l', 'l', 'l']) {
      const former = page.url();
      await page.keyboard.press(key);
      await page.waitForURL((url) => url.href !== former);
      await expect(page.locator(`[data-node="${page.url().split('/').at(-1)}"]`)).toBeFocused();
    }
    expect(window.errors).toEqual([]);
    return {
      ...times,
      engineBlockMs: await app.evaluate(() => globalThis.delays.max / 1e6),
      blockMs: Math.max(LONG_TASK_MS, ...(await page.evaluate(() => globalThis.blocks))),
    };
  } finally {
    await window?.close();
    await project.dispose();
  }
}

async function fileEpic(project, count, dependenciesOf) {
  const engine = await openEngine({ dir: project.root, env: project.env });
  try {
    const { tracker } = openLocal(engine);
    const ids = [];
    for (let index = 0; index < count; index += 1) {
      const body = dependenciesOf(index)
        .map((other) => `Depends on #${ids[other]}`)
        .join('\n');
      ids.push((await tracker.create({ title: `Part ${index + 1}`, body, labels: ['epic:large'] })).id);
    }
  } finally {
    engine.close();
  }
}

/** In the page. Gives the times to the first frame with a node in it, and from now on notes each long task. */
async function openEpic() {
  globalThis.blocks = [];
  new PerformanceObserver((list) =>
    globalThis.blocks.push(...list.getEntries().map(({ duration }) => duration)),
  ).observe({ type: 'longtask' });
  const start = performance.now();
  const frameWith = async (selector) => {
    while (!document.querySelector(selector)) {
      const alert = document.querySelector('[role=alert]');
      if (alert) throw new Error(alert.textContent);
      await new Promise(requestAnimationFrame);
    }
    return performance.now();
  };
  document.querySelector('main li a').click();
  const read = await frameWith('[aria-label=Graph]');
  await frameWith('[data-node]');
  const drawn = await new Promise((resolve) => requestAnimationFrame(() => resolve(performance.now())));
  return { openMs: drawn - start, layoutMs: drawn - read };
}

/** In Electron's main process, which also hands the window its input. */
function watchEngine() {
  globalThis.delays = process.getBuiltinModule('perf_hooks').monitorEventLoopDelay();
  globalThis.delays.enable();
}
