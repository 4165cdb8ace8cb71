import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { SUCCEED } from '../support/script.ts';
import { report } from './figures.ts';
import { median, now, runToEnd, timed, withLoop } from './measure.ts';
import { reportQuarterOfPeer } from './peer.ts';

const ROUNDS = 21;
const LARGE_ROUNDS = 5;
/** The driver has done with the last run by then, and so has the disk. */
const SETTLE_MS = 300;
/** With a model, prices are looked up as they are for a real agent. */
const PRICED = { agent: { model: 'claude-sonnet-4-6' } };

/** Files of 2 kB, a hundred to a folder. With the README and the config, there are `count`. */
const filesOf = (count) =>
  Object.fromEntries(
    Array.from({ length: count - 2 }, (_, n) => [
      `src/${Math.floor(n / 100)}/file-${n}.txt`,
      `${n}`.padEnd(7).concat('\n').repeat(250),
    ]),
  );
export const HUNDRED_FILES = filesOf(100);

export function useShellAgent(project) {
  project.configure({
    agent: { command: { argv: ['sh', join(import.meta.dirname, 'shell-agent.sh'), project.scripts] } },
  });
}

export async function benchStart() {
  const { nodeMs, shellMs, floorMs } = await withLoop({ files: HUNDRED_FILES, config: PRICED }, async (loop) => {
    const { project } = loop;
    const [starts, floors, shellStarts] = [[], [], []];
    for (let round = 0; round < ROUNDS; round += 1) {
      floors.push(
        timeWorktreeAdd(project, round) + timed(() => execFileSync(process.execPath, ['-e', ''], { env: project.env })),
      );
      starts.push(await timeStart(loop, (id) => project.launches(id)[0].startedAt));
    }
    useShellAgent(project);
    for (let round = 0; round < ROUNDS; round += 1)
      shellStarts.push(
        await timeStart(loop, (id) => Number(readFileSync(join(project.scripts, `${id}.started`), 'utf8'))),
      );
    return { nodeMs: median(starts), shellMs: median(shellStarts), floorMs: median(floors) };
  });
  const floorName = 'git worktree add plus a bare Node start';
  report('Ready to agent start', nodeMs, 'ms', floorName, floorMs, 'ratio at most 4', nodeMs <= 4 * floorMs);
  await reportQuarterOfPeer("Ready to a shell script's start", shellMs, 'ms', 'readyToStartMs');
}

/** Each round's base differs from the last in 20 files, and each agent leaves a mess that the next looks for. */
export function benchLargeStart() {
  const files = { ...filesOf(49_999), '.gitignore': 'ignored/\n' };
  return withLoop({ files, config: PRICED }, async (loop) => {
    const { project } = loop;
    const untouched = 'test -z "$(git status --porcelain --ignored)" && test "$(git ls-files | wc -l)" = 50000';
    const mess =
      'mkdir ignored && echo left > ignored/file && echo edit >> src/7/file-700.txt && rm src/9/file-900.txt';
    project.script('default', [{ sh: untouched }, { sh: mess }, ...SUCCEED]);
    const startOf = (id) => project.launches(id)[0].startedAt;
    const firstMs = await timeStart(loop, startOf);
    const [starts, floors] = [[], []];
    for (let round = 0; round < LARGE_ROUNDS; round += 1) {
      project.commit(
        Object.fromEntries(
          Array.from({ length: 20 }, (_, n) => [`src/${n + 20}/file-${(n + 20) * 100}.txt`, `${round}\n`]),
        ),
      );
      floors.push(timeWorktreeAdd(project, round));
      starts.push(await timeStart(loop, startOf));
    }
    const [startMs, floorMs] = [median(starts), median(floors)];
    report(
      'Ready to agent start, 50,000 files',
      startMs,
      'ms',
      'a fresh git worktree add',
      floorMs,
      'ratio at most 0.25',
      startMs <= floorMs / 4,
    );
    console.log(`       The first run, with no worktree to reuse: ${firstMs.toFixed(1)} ms`);
  });
}

function timeWorktreeAdd(project, round) {
  const path = join(project.dir, `floor-${round}`);
  return timed(() => project.git('worktree', 'add', '--quiet', '-b', `floor-${round}`, path, 'main'));
}

/** From just before another process marks an item ready to the first thing that its agent does. */
async function timeStart(loop, startOf) {
  const { id } = await loop.api.items.add({ title: 'Work' });
  await delay(SETTLE_MS);
  const marked = now();
  await loop.api.items.mark({ ids: [id] });
  await runToEnd(loop, id);
  return startOf(id) - marked;
}
