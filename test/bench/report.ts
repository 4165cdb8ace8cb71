import { join } from 'node:path';
import Database from 'better-sqlite3';
import { DAY } from '../../main/model/time.ts';
import { pastPull, pastRun } from '../support/history.ts';
import { TestProject } from '../support/project.ts';
import { report } from './figures.ts';
import { median, now } from './measure.ts';

const [SMALL, LARGE] = [100_000, 1_000_000];
const ROUNDS = 3;
const HISTORY_MS = 730 * DAY;
const MODELS = ['claude-sonnet-4-6', 'claude-opus-4-6', 'claude-haiku-4-5'];
const SUMMARY = 'Changed the cart so that totals are rounded once, and added tests for each currency. '.repeat(8);
const ATTEMPT = { startedAt: 0, endedAt: 0, counted: true, resumed: false, costMicros: 0, steps: 30, exitCode: 0 };

/** `report --json` by the built CLI over all history: two years of runs, two to an item, half with a pull request. */
export async function benchReport() {
  const projects = [new TestProject(), new TestProject()];
  try {
    const expected = [await fill(projects[0], SMALL), await fill(projects[1], LARGE)];
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const [index, project] of projects.entries()) {
        const start = now();
        const { stdout, stderr } = await project.cli('report', '--json');
        times[index].push(now() - start);
        const { totalMicros, mergedPrs } = JSON.parse(stdout);
        if (totalMicros !== expected[index].micros || mergedPrs !== expected[index].merged)
          throw new Error(`The report is wrong: ${totalMicros} micro-dollars, ${mergedPrs} merged. ${stderr}`);
      }
    }
    const [smallMs, largeMs] = times.map(median);
    const isMet = largeMs <= 12 * smallMs;
    report('report over 1,000,000 runs', largeMs, 'ms', 'over 100,000', smallMs, 'ratio at most 12', isMet);
  } finally {
    await Promise.all(projects.map((project) => project.dispose()));
  }
}

async function fill(project, count) {
  await project.init();
  const db = new Database(join(project.stateDir, 'signalbox.db'));
  db.pragma('journal_mode = OFF');
  db.pragma('synchronous = OFF');
  const addRun = db.prepare('INSERT INTO runs (id, data) VALUES (?, ?)');
  const addPull = db.prepare(`INSERT INTO pulls (tracker, id, data) VALUES ('local', ?, ?)`);
  const start = Date.now() - HISTORY_MS;
  const expected = { micros: 0, merged: 0 };
  const add = db.transaction((from, to) => {
    for (let number = from; number < to; number += 1) {
      const item = String(Math.ceil(number / 2));
      const pull = number % 2 === 0 ? item : null;
      const state = number % 14 === 0 ? 'closed' : 'merged';
      const run = pastRun(`r${number}`, {
        item,
        pull,
        title: `Round the totals of cart ${item} once, in the customer's currency`,
        cost: (number * 7919) % 9_000_000,
        model: MODELS[Number(item) % 3],
        complexity: ['simple', 'medium', 'complex'][(number % 7) % 3],
        outcome: pull ? 'completed' : ['failed', 'killed', 'no_changes'][(number % 11) % 3],
        endedAt: start + Math.floor((number / count) * HISTORY_MS),
        progress: { report: SUMMARY, attempts: [{ ...ATTEMPT, ending: { kind: 'finished', detail: '' } }] },
      });
      addRun.run(number, JSON.stringify(run));
      if (pull) addPull.run(pull, JSON.stringify(pastPull(pull, item, state, SUMMARY)));
      expected.micros += run.progress.costMicros;
      expected.merged += Number(pull !== null && state === 'merged');
    }
  });
  for (let from = 1; from <= count; from += 10_000) add(from, from + 10_000);
  db.close();
  return expected;
}
