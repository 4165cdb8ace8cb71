// What was spent is recorded, whatever happens to the keeper.
import { existsSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { programPath } from '../../main/config/installation.ts';
import { bareProject } from '../support/fixtures.ts';
import { startKeeper } from '../support/keeper.ts';
import { isRunning } from '../support/project.ts';
import { gate, step } from '../support/script.ts';

test.runIf(existsSync('/dev/full'))(
  'on a full disk it ends the agent, records the cost, and waits for room to end',
  async () => {
    const run = startKeeper({
      launches: [[{ ignoreTerm: true }, gate('g'), step(0.25), { hang: true }]],
      plan: { graceMs: 1500 },
    });
    const { project, folder } = run;
    await expect.poll(() => project.reached('g')).toBe(true);
    const [{ pid, keeper }] = project.launches('1');
    const draft = `${folder.path('state.json')}.${keeper}.tmp`;
    await expect.poll(() => symlinkSync('/dev/full', draft)).toBeUndefined();
    project.open('g');
    await expect.poll(() => isRunning(pid)).toBe(false);
    await expect.poll(() => folder.state()).toMatchObject({ progress: { costMicros: 250_000 }, ending: null });
    expect(isRunning(keeper)).toBe(true);
    rmSync(draft);
    const { ending, progress } = await run.ended();
    expect([ending.detail, progress.costMicros]).toEqual([expect.stringContaining('no space left'), 250_000]);
  },
);

test.each([
  ['it has started its agent', 'child_process', 'spawn', 'true', 0],
  ['it has logged a step', 'fs', 'appendFileSync', 'Buffer.isBuffer(args[1]) && args[1].includes("costUsd")', 250_000],
])('killed just as %s, it leaves the cost so far, marked as a lower bound', async (_, from, call, when, costMicros) => {
  const project = bareProject();
  const program = join(project.dir, 'keeper.mjs');
  writeFileSync(
    program,
    `import builtin from 'node:${from}';
     import { syncBuiltinESMExports } from 'node:module';
     const real = builtin.${call};
     builtin.${call} = (...args) => {
       const result = real(...args);
       if (${when}) process.kill(process.pid, 'SIGKILL');
       return result;
     };
     syncBuiltinESMExports();
     await import(${JSON.stringify(pathToFileURL(programPath('keeper')))});`,
  );
  const { ending, progress } = await startKeeper({
    project,
    program,
    launches: [[step(0.25), { hang: true }]],
  }).ended();
  expect([ending.kind, progress]).toMatchObject(['keeper_died', { costMicros, undercounted: true }]);
});
