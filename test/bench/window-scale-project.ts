import { createRouterClient } from '@orpc/server';
import { router } from '../../main/api/router.ts';
import { openEngine } from '../../main/engine/engine.ts';
import { DAY } from '../../main/model/time.ts';
import { addHistory } from '../support/history.ts';
import { TestProject } from '../support/project.ts';
import { until } from './measure.ts';

const BODY =
  'The cart drops a line when two are added at once.\n\n- Add two lines quickly\n- Reload the page\n\n'.repeat(5);

/** Of each hundred items 65 are in Backlog, 30 are ready, four have failed and one is held. Every fourth has a priority. */
function labelsOf(number) {
  const place = number % 100;
  const stage = place < 65 ? [] : place < 95 ? ['ready'] : place < 99 ? ['agent-failed'] : ['needs-approval'];
  return [...stage, ...(number % 4 === 0 ? ['p2'] : []), 'shop'];
}

/** Five events, which make three rows that each name their number. */
function turn(number) {
  return [
    { type: 'tool_call', id: `r${number}`, name: 'Read', input: { file_path: `src/turn-${number}.ts` } },
    { type: 'tool_result', id: `r${number}`, output: `export const line = ${number};\n`.repeat(10) },
    { type: 'tool_call', id: `b${number}`, name: 'Bash', input: { command: `npm test -- turn-${number}.ts` } },
    { type: 'tool_result', id: `b${number}`, output: 'All pass.' },
    { type: 'text', text: `That was **turn-${number}.ts**, and it passes.` },
  ];
}

/**
 * A project with `items` open items, ten times as many runs over a year, and one live run that has printed as many events
 * through a real keeper. That run fills the only slot, so dispatch is on and the ready items wait.
 */
export async function fillProject(items) {
  const [runs, turns] = [10 * items, 2 * items];
  const project = new TestProject({ config: { parallel: { max_workers: 1 } } });
  const events = Array.from({ length: turns }, (_, index) => turn(index + 1)).flat();
  project.script('default', [{ raw: events.map((event) => `${JSON.stringify(event)}\n`).join('') }, { hang: true }]);
  await project.init();
  const engine = await openEngine({ dir: project.root, env: project.env });
  try {
    const api = createRouterClient(router, { context: { engine, actor: 'ana via cli' } });
    const { tracker, store } = await engine.connect();
    const ended = (index) => ({
      item: String(items / 2 + (index >> 1)),
      outcome: index % 5 === 0 ? 'failed' : 'completed',
      endedAt: Math.round(Date.now() - (1 + 365 * (1 - index / runs)) * DAY),
      cost: 10_000,
    });
    addHistory(
      store,
      Array.from({ length: runs - 1 }, (_, index) => ended(index)),
    );
    await api.items.add({ title: 'Item 1', labels: ['ready'] });
    const driver = engine.drive({ scope: 'fleet', command: 'bench' });
    await until(() => store.runs.get(`r${runs}`)?.progress.toolCalls === 2 * turns);
    await driver.close();

    const numbers = Array.from({ length: items - 1 }, (_, index) => index + 2);
    const body = (number) => (number % 10 === 3 ? `${BODY}Depends on #${number - 1}` : BODY);
    const create = (number) =>
      tracker.create({ title: `Item ${number}`, body: body(number), labels: labelsOf(number) });
    await Promise.all(store.transaction(() => ({ made: numbers.map(create) })).made);
    await api.inbox.list({ fresh: true });
    const inBacklog = numbers.filter((number) => number % 100 < 65);
    const backlog = [0, 1].flatMap((rank) => inBacklog.filter((number) => Number(number % 4 !== 0) === rank));
    return { project, items, runs, turns, backlog: backlog.map(String) };
  } catch (error) {
    await project.dispose();
    throw error;
  } finally {
    engine.close();
  }
}
