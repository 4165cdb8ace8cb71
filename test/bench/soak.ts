import { readdirSync } from 'node:fs';
import { report, reportFlat } from './figures.ts';
import { median, now, proportionalMb, runToEnd, withLoop } from './measure.ts';
import { HUNDRED_FILES, useShellAgent } from './start.ts';

const RUNS = Number(process.env.RUNS ?? 2000);
const WINDOW = RUNS / 10;

/**
 * One driver takes one item after another to a pull request. None is merged, so the open items, pull requests and
 * branches grow with the history. The last tenth is compared with the second: the first is the warm-up.
 */
export function benchSoak() {
  const config = { budget: { daily_usd: 1e6, weekly_usd: 1e6 } };
  return withLoop({ files: HUNDRED_FILES, config }, async (loop) => {
    useShellAgent(loop.project);
    const rounds = [];
    for (let round = 0; round < RUNS; round += 1) {
      const start = now();
      await runToEnd(loop, (await loop.api.items.add({ title: 'Work', ready: true })).id);
      const ms = now() - start;
      rounds.push({ ms, mb: proportionalMb(loop.pid), files: readdirSync(`/proc/${loop.pid}/fd`).length });
      if (process.env.TRACE && rounds.length % 100 === 0)
        console.log(
          rounds.length,
          ['ms', 'mb', 'files'].map((k) => median(rounds.slice(-100).map((r) => r[k]))),
        );
    }
    const both = (key) =>
      [rounds.slice(-WINDOW), rounds.slice(WINDOW, 2 * WINDOW)].map((some) => median(some.map((one) => one[key])));
    for (const [name, key, unit] of [
      ['Time for a run', 'ms', 'ms'],
      ["The driver's memory", 'mb', 'MB'],
      ["The driver's open files", 'files', 'files'],
    ]) {
      const [last, early] = both(key);
      reportFlat(`${name}, in the last tenth of ${RUNS} runs`, last, 'in the second tenth', early, unit);
    }
  });
}
