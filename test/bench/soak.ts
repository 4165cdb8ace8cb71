import { readdirSync } from 'node:fs';
import { reportFlat } from './figures.ts';
import { median, now, proportionalMb, runToEnd, withLoop } from './measure.ts';
import { HUNDRED_FILES, useShellAgent } from './start.ts';

const RUNS = 2000;
const TENTH = RUNS / 10;
const PROJECT = { files: HUNDRED_FILES, config: { budget: { daily_usd: 1e6, weekly_usd: 1e6 } } };

/**
 * One driver takes one item after another to a pull request. None is merged, so the open items, pull requests and
 * branches grow with the history. Its last runs are timed in turn with the first of another, since the machine's pace drifts.
 */
export function benchSoak() {
  return withLoop(PROJECT, async (old) => {
    useShellAgent(old.project);
    const [rounds, young] = [[], []];
    while (rounds.length < RUNS - TENTH) rounds.push(await measureRun(old));
    await withLoop(PROJECT, async (loop) => {
      useShellAgent(loop.project);
      while (rounds.length < RUNS) {
        young.push(await measureRun(loop));
        rounds.push(await measureRun(old));
      }
    });
    const [last, second] = [rounds.slice(-TENTH), rounds.slice(TENTH, 2 * TENTH)];
    for (const [name, key, unit, floorName, floor] of [
      ['Time for a run', 'ms', 'ms', "a new project's first tenth", young],
      ["The driver's memory", 'mb', 'MB', 'its second tenth', second],
      ["The driver's open files", 'files', 'files', 'its second tenth', second],
    ]) {
      const middle = (some) => median(some.map((one) => one[key]));
      reportFlat(`${name}, in the last tenth of ${RUNS} runs`, middle(last), floorName, middle(floor), unit);
    }
  });
}

async function measureRun(loop) {
  const start = now();
  await runToEnd(loop, (await loop.api.items.add({ title: 'Work', ready: true })).id);
  return { ms: now() - start, mb: proportionalMb(loop.pid), files: readdirSync(`/proc/${loop.pid}/fd`).length };
}
