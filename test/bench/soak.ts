import { readdirSync } from 'node:fs';
import { reportFlat } from './figures.ts';
import { median, now, residentMb, runToEnd, withLoop } from './measure.ts';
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
    const compare = (name, unit, floorName, floor) => {
      const middle = (some) => median(some.map((one) => one[unit]));
      reportFlat(`${name}, in the last tenth of ${RUNS} runs`, middle(last), floorName, middle(floor), unit);
    };
    compare('Time for a run', 'ms', "a new project's first tenth", young);
    compare("The driver's memory", 'MB', 'its second tenth', second);
    compare("The driver's open files", 'files', 'its second tenth', second);
  });
}

async function measureRun(loop) {
  const start = now();
  await runToEnd(loop, (await loop.api.items.add({ title: 'Work', ready: true })).id);
  return { ms: now() - start, MB: residentMb(loop.pid), files: readdirSync(`/proc/${loop.pid}/fd`).length };
}
