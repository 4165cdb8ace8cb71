import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { bareProject } from '../support/fixtures.ts';
import { CLI, isRunning } from '../support/project.ts';

const majorOf = (node) =>
  Number.parseInt(execFileSync(node, ['--print', 'process.versions.node'], { encoding: 'utf8' }));
const olderNode = which
  .sync('node', { all: true, nothrow: true })
  ?.find((node) => majorOf(node) >= 20 && majorOf(node) < 24);
if (!olderNode) console.warn('Skipping the tests of the launcher: there is no Node 20 to 23 on PATH.');

function launch({ root, env }, ...args) {
  const launcher = spawn(olderNode, [CLI, ...args], { cwd: root, env, stdio: 'ignore' });
  onTestFinished(() => launcher.kill('SIGKILL'));
  return { launcher, code: once(launcher, 'exit').then(([code]) => code) };
}

async function launchLoop() {
  const project = bareProject();
  const launched = launch(project, 'run', '--loop');
  const driver = async () => (await project.json('status')).driver;
  await expect.poll(driver).not.toBeNull();
  const { pid } = await driver();
  expect(pid).not.toBe(launched.launcher.pid);
  return { ...launched, pid };
}

describe.skipIf(!olderNode)('under an older Node, the launcher', () => {
  test('passes exit codes on', async () => {
    const project = bareProject();
    const codes = [['status'], ['doctor'], ['issue', 'show', '9']].map((args) => launch(project, ...args).code);
    expect(await Promise.all(codes)).toEqual([0, 1, 2]);
  });

  test.each([
    ['SIGINT', 0],
    ['SIGTERM', 0],
    ['SIGHUP', 129],
  ])('passes %s on, and exits %i as its child does', async (signal, expected) => {
    const { launcher, code, pid } = await launchLoop();
    launcher.kill(signal);
    expect([await code, isRunning(pid)]).toEqual([expected, false]);
  });

  test('takes its child with it when it is killed', async () => {
    const { launcher, pid } = await launchLoop();
    launcher.kill('SIGKILL');
    await expect.poll(() => isRunning(pid)).toBe(false);
  });
});
