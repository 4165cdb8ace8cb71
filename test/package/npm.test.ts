import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../support/outside.ts';
import { cleanEnvironment } from '../support/project.ts';
import {
  ELECTRON_DIST,
  expectJobDone,
  expectNotices,
  filesIn,
  lacksXWindow,
  MACHINE_PATH,
  openConsole,
  scratchFolder,
  shopFor,
} from './support.ts';

const dir = scratchFolder();
const INSTALL_MS = 600_000;
const env = { PATH: MACHINE_PATH };

/** The machine's own npm, with its registry and cache. */
const npm = (...args) => execa('npm', [...args, '--prefer-offline', '--no-audit'], { cwd: dir, env });

describe('installed from a tarball', () => {
  const prefix = join(dir, 'from a tarball');
  const [command, root] = [join(prefix, 'bin/signalbox'), join(prefix, 'lib/node_modules/signalbox')];

  beforeAll(async () => {
    // With scripts, it could build again under the other tests.
    const { stdout: tarball } = await npm('pack', '--silent', '--ignore-scripts', ROOT);
    await npm('install', '--global', `--prefix=${prefix}`, '--ignore-scripts', `./${tarball}`);
  }, INSTALL_MS);

  test('it takes an item to a pull request', async () => {
    const project = await shopFor(command, { env });
    await project.json('run');
    await expectJobDone(project, root);
  });

  test('it has every template, and no library that is in the bundle', () => {
    expect(filesIn(join(root, 'templates'))).toEqual(filesIn(join(ROOT, 'templates')));
    expect(filesIn(join(root, 'build'))).toEqual([
      'Containerfile',
      'icon.png',
      'kubernetes/network-policy.yaml',
      'kubernetes/rbac.yaml',
      'signalbox.js',
    ]);
    expect(readdirSync(join(root, 'node_modules')).length).toBeLessThan(20);
  });

  test('it has the licences of what is bundled', () => expectNotices(root));

  test.skipIf(lacksXWindow())('it opens the console, which takes an item to a pull request', async () => {
    const project = await shopFor(command, { env });
    const { quit } = await openConsole(project, { ELECTRON_OVERRIDE_DIST_PATH: ELECTRON_DIST });
    await expect.poll(async () => (await project.lastRun())?.outcome, { interval: 500 }).toBeTruthy();
    await quit();
    await expectJobDone(project, root);
  });
});

describe('from a git URL', () => {
  const repository = join(dir, 'signalbox.git');
  const url = `git+${pathToFileURL(repository).href}`;

  /** The checkout as it is now, committed or not. */
  beforeAll(async () => {
    const git = execa({ cwd: ROOT, env: cleanEnvironment(dir), extendEnv: false });
    await git`git init --quiet --bare ${repository}`;
    await git`git --git-dir=${repository} --work-tree=. add --all`;
    await git`git --git-dir=${repository} --work-tree=. commit --quiet --message=Snapshot`;
  });

  test('it is built as it is installed, and takes an item to a pull request', { timeout: INSTALL_MS }, async () => {
    writeFileSync(join(dir, 'package.json'), '{}');
    await npm('install', url);
    const project = await shopFor(join(dir, 'node_modules/.bin/signalbox'), { env });
    await project.json('run');
    await expectJobDone(project, join(dir, 'node_modules/signalbox'));
  });

  test('a global install, which npm would leave as a dead link, is refused', async () => {
    const install = npm('install', '--global', `--prefix=${join(dir, 'linked')}`, '--omit=optional', url);
    await expect(install).rejects.toThrow('Run npm pack with this URL');
  });
});
