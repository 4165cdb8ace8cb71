import { existsSync, mkdirSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FuseState, FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { execa } from 'execa';
import { chromium } from 'playwright';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { RunFolder } from '../../main/keeper/folder.ts';
import { lacksClis } from '../support/clis.ts';
import { ROOT } from '../support/outside.ts';
import { isRunning } from '../support/project.ts';
import {
  DISPLAY,
  ELECTRON_DIST,
  expectJobDone,
  expectNotices,
  filesIn,
  lacksXWindow,
  openConsole,
  scratchFolder,
  shopFor,
} from './support.ts';

const dir = scratchFolder();
const app = join(dir, 'linux-unpacked/signalbox-desktop');
const root = join(dir, 'linux-unpacked/resources/app');
/** A link, as on a user's PATH. */
const command = join(dir, 'signalbox');

const WAIT = 'touch waiting; until [ -e go ]; do sleep 0.05; done';

async function waitingRun(project) {
  await expect.poll(async () => (await project.lastRun())?.worktree, { interval: 500 }).toBeTruthy();
  const { worktree, logs } = await project.lastRun();
  await expect.poll(() => existsSync(join(worktree, 'waiting'))).toBe(true);
  return { keeper: new RunFolder(logs).claim().keeper.pid, release: () => writeFileSync(join(worktree, 'go'), '') };
}

/** As from a desktop. Playwright's own way to start Electron needs the inspector, which a fuse takes away. */
async function launchApp(project) {
  const asRoot = process.getuid() === 0 ? ['--no-sandbox'] : [];
  const args = [...asRoot, '--disable-gpu', '--remote-debugging-port=0', '--project', project.root];
  const child = execa(app, args, { env: { ...project.env, ...DISPLAY }, extendEnv: false, reject: false });
  const kill = () => (child.kill('SIGKILL'), child);
  onTestFinished(kill);
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  await expect.poll(() => said).toMatch(/ws:\S+\n/);
  const [context] = (await chromium.connectOverCDP(/ws:\S+/.exec(said)[0])).contexts();
  return { page: context.pages()[0] ?? (await context.waitForEvent('page')), kill };
}

describe.skipIf(lacksXWindow())('the packaged Linux app', () => {
  beforeAll(async () => {
    // With its pre-script, it could build again under the other tests.
    const args = ['run', 'package', '--ignore-scripts', '--', '--linux', 'dir', `--config.directories.output=${dir}`];
    await execa('npm', args, { cwd: ROOT, env: { ELECTRON_OVERRIDE_DIST_PATH: ELECTRON_DIST } });
    symlinkSync(join(root, '../bin/signalbox'), command);
  }, 300_000);

  test('has these fuses on, and the others off', async () => {
    const wire = await getCurrentFuseWire(app);
    const on = Object.keys(wire).filter((index) => wire[index] === FuseState.ENABLE);
    expect(on.map((index) => FuseV1Options[index] ?? index)).toEqual([
      'RunAsNode',
      'EnableNodeOptionsEnvironmentVariable',
      'WasmTrapHandlers',
    ]);
  });

  test('has every template, and of all libraries only SQLite', () => {
    expect(filesIn(join(root, 'templates'))).toEqual(filesIn(join(ROOT, 'templates')));
    expect(filesIn(join(root, 'build'))).toEqual([
      'Containerfile',
      'icon.png',
      'kubernetes/network-policy.yaml',
      'kubernetes/rbac.yaml',
    ]);
    expect(filesIn(join(root, 'node_modules')).filter((path) => !path.startsWith('better-sqlite3/lib/'))).toEqual(
      ['LICENSE', 'package.json', `prebuilds/linux-${process.arch}.node`].map((name) => `better-sqlite3/${name}`),
    );
  });

  test('has the licences of what is bundled', () => expectNotices(root));

  test.skipIf(lacksClis('pi'))(
    'starts an item in its window, and finishes it when opened again after a crash',
    async () => {
      const env = { NODE_EXTRA_CA_CERTS: '/dev/null' };
      const project = await shopFor(command, { runner: 'pi', env, meanwhile: WAIT });
      const { page, kill } = await launchApp(project);
      await page
        .getByRole('region', { name: 'Working', exact: true })
        .getByText('List the variables')
        .waitFor({ timeout: 90_000 });
      const { keeper, release } = await waitingRun(project);
      await kill();
      expect(readlinkSync(`/proc/${keeper}/exe`)).toBe(app);
      release();
      await expect.poll(() => isRunning(keeper)).toBe(false);

      const { pid, quit } = await openConsole(project);
      expect(readlinkSync(`/proc/${pid}/exe`)).toBe(app);
      await expect.poll(async () => (await project.lastRun()).outcome, { interval: 500 }).toBeTruthy();
      await quit();
      expect(await expectJobDone(project, root)).toContain('NODE_EXTRA_CA_CERTS');
      expect((await project.lastRun()).costUsd).toBeGreaterThan(0);
    },
  );

  test('has a command that needs no Node, keeps its variable from git, and stops an agent', async () => {
    const bin = join(dir, 'bin');
    mkdirSync(bin);
    for (const name of ['sh', 'bash', 'dirname', 'readlink', 'uname', 'touch', 'sleep'])
      symlinkSync(which.sync(name), join(bin, name));
    const git = `#!/bin/sh\n[ -z "$ELECTRON_RUN_AS_NODE" ] && exec ${which.sync('git')} "$@"\n`;
    writeFileSync(join(bin, 'git'), git, { mode: 0o755 });
    const project = await shopFor(command, { env: { PATH: bin }, meanwhile: WAIT });
    const driver = project.start(['run']);
    const { keeper } = await waitingRun(project);
    await project.json('stop');
    await driver.done;
    expect([isRunning(keeper), (await project.lastRun()).outcome]).toEqual([false, 'killed']);
  });
});
