import { makeOrder } from '../../main/dispatch/order.ts';
import { openEngine } from '../../main/engine/engine.ts';
import { admit } from '../../main/governance/admission.ts';
import { DAY } from '../../main/model/time.ts';
import { fillLog } from '../support/audit.ts';
import { addHistory, pastRun } from '../support/history.ts';
import { TestProject } from '../support/project.ts';
import { FLAT, report } from './figures.ts';
import { median, timed } from './measure.ts';

const LAST_WEEK = 500;
const OLDER = 200_000;
const ROUNDS = 201;
const CONFIG = { budget: { daily_usd: 1e6, weekly_usd: 1e6 }, approval: { threshold_usd: 100 } };

/** The admission transaction, estimate and audit row included, in two stores that differ only before the last week. */
export async function benchAdmission() {
  const projects = [new TestProject({ config: CONFIG }), new TestProject({ config: CONFIG })];
  const engines = await Promise.all(projects.map(({ root, env }) => openEngine({ dir: root, env })));
  try {
    const contexts = await Promise.all(engines.map((engine) => engine.connect()));
    fill(engines[1], OLDER, 730 * DAY, 8 * DAY);
    for (const engine of engines) fill(engine, LAST_WEEK, 6 * DAY, 0);
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const [index, context] of contexts.entries()) times[index].push(admitOne(context, `new-${round}`));
    }
    const [shortUs, longUs] = times.map((ms) => median(ms) * 1000);
    const [name, target] = ['Admission after 200,000 older runs', `ratio at most ${FLAT}`];
    report(name, longUs, 'µs', 'after none', shortUs, target, longUs <= FLAT * shortUs);
  } finally {
    for (const engine of engines) engine.close();
    await Promise.all(projects.map((project) => project.dispose()));
  }
}

/** Runs that ended evenly between two ages, each with a merged pull request and an audit row. */
function fill(engine, count, oldest, newest) {
  const runs = Array.from({ length: count }, (_, index) => ({
    item: `${oldest}-${index}`,
    state: 'merged',
    endedAt: Math.round(Date.now() - oldest + ((oldest - newest) * index) / count),
    progress: { steps: 30 },
  }));
  addHistory(engine.store, runs);
  fillLog(engine, count);
}

function admitOne(context, item) {
  const { store, tracker, config } = context;
  const text = { id: item, title: item, body: '', labels: [] };
  const application = {
    tracker: tracker.key,
    item,
    order: makeOrder(config, text, 'live', {}),
    text,
    outsider: null,
    named: false,
    by: 'signalbox',
    seenRun: null,
    build: (id) => pastRun(id, { item, outcome: null }),
  };
  let result;
  const ms = timed(() => (result = admit(context, { ...config, slots: 1, openPulls: 10 }, application)));
  if (!result.run) throw new Error(`It was not admitted: ${result.wait.text}`);
  store.runs.update(result.run.id, () => ({ phase: 'ended', outcome: 'killed', endedAt: Date.now() }));
  return ms;
}
