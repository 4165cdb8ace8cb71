import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { programPath } from '../../main/config/installation.ts';
import { HOUR } from '../../main/model/time.ts';
import { bareProject } from '../support/fixtures.ts';
import { startKeeper } from '../support/keeper.ts';
import { gate, SUCCEED } from '../support/script.ts';

// Some systems count their sleep in the monotonic clock, so that jumps too.
test.each([
  ['Date', 8 * HOUR],
  ['Date', -8 * HOUR],
  ['performance', 8 * HOUR],
])("a real keeper's run survives a jump of %s.now() by %i ms", async (clock, jumpMs) => {
  const project = bareProject();
  const [program, started] = [join(project.dir, 'keeper.mjs'), join(project.scripts, 'g.reached')];
  // The clock jumps once the agent is at work, and the agent goes on only after the keeper has beaten a few times more.
  writeFileSync(
    program,
    `import { existsSync, writeFileSync } from 'node:fs';
     const real = ${clock}.now.bind(${clock});
     let beats = 0;
     ${clock}.now = () => real() + (beats > 0 ? ${jumpMs} : 0);
     setInterval(() => {
       if (existsSync(${JSON.stringify(started)}) && ++beats === 4) writeFileSync(${JSON.stringify(join(project.scripts, 'g.open'))}, '');
     }, 100).unref();
     await import(${JSON.stringify(pathToFileURL(programPath('keeper')))});`,
  );
  const { ending, progress } = await startKeeper({ project, program, launches: [[gate('g'), ...SUCCEED]] }).ended();
  expect([ending.kind, progress.attempts.length]).toEqual(['finished', 1]);
  expect(progress.elapsedMs).toBeGreaterThan(0);
});

test('a clock that is set back does not lengthen the wait between attempts', async () => {
  const project = bareProject();
  const program = join(project.dir, 'keeper.mjs');
  // Each reading is an hour before the last.
  writeFileSync(
    program,
    `let now = Date.now();
     Date.now = () => (now -= ${HOUR});
     await import(${JSON.stringify(pathToFileURL(programPath('keeper')))});`,
  );
  const agent = { retry: { maxAttempts: 2, backoffMs: 50, exitCodes: [1] } };
  const { ending } = await startKeeper({ project, program, agent, launches: [[{ exit: 1 }], SUCCEED] }).ended();
  expect(ending.kind).toBe('finished');
});
