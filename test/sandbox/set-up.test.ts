import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { defaultConfig } from '../../main/config/layers.ts';
import { runnerNamed } from '../../main/runners/registry.ts';
import { confine } from '../../main/sandbox/setup.ts';
import { containerTermsFor } from '../../main/sandbox/terms.ts';
import { newProject } from '../support/fixtures.ts';
import { ROOT } from '../support/outside.ts';
import { lacksDocker, lacksPodman } from '../support/podman.ts';
import { confinedProject, dockerEnvironment, podman } from '../support/sandbox.ts';
import { edit, result, session, step } from '../support/script.ts';

const faultsOf = (findings) => findings.filter(({ status }) => status !== 'ok').map(({ message }) => message);

async function checkImage(project, ...args) {
  const { code, stdout } = await project.cli('sandbox', 'check', ...args, '--json');
  return { code, faults: faultsOf(JSON.parse(stdout).images.flatMap(({ findings }) => findings)) };
}

describe('the credential of a confined agent', () => {
  const keysOf = (runner, env, { model = null, network = null, claude = {}, pass_env = [] } = {}) => {
    const config = defaultConfig();
    config.agent.pass_env = pass_env;
    Object.assign(config.agent.claude_code, claude);
    const { passEnv, withholdEnv, billing } = confine(runner, runnerNamed(runner).setUp(config, env, model), env, {
      network,
    });
    return [...passEnv.filter((name) => name in env && !withholdEnv.includes(name)), billing];
  };
  const all = {
    ANTHROPIC_API_KEY: 'a',
    ANTHROPIC_AUTH_TOKEN: 'b',
    CLAUDE_CODE_OAUTH_TOKEN: 'c',
    OPENROUTER_API_KEY: 'd',
  };

  test('is the one that its route needs', () => {
    expect(keysOf('claude-code', { ...all, CLAUDE_CONFIG_DIR: '/home/ana/claude' })).toEqual([
      'ANTHROPIC_API_KEY',
      'api',
    ]);
    expect(keysOf('claude-code', all, { claude: { billing: 'subscription' } })).toEqual([
      'CLAUDE_CODE_OAUTH_TOKEN',
      'subscription',
    ]);
    const cloud = { CLAUDE_CODE_USE_BEDROCK: '1' };
    expect(keysOf('claude-code', { ...all, ...cloud }, { pass_env: Object.keys(cloud) })).toEqual(['api']);
    expect(keysOf('pi', all, { model: 'openrouter/qwen/qwen3-coder' })).toEqual(['OPENROUTER_API_KEY', 'api']);
    expect(
      keysOf('codex', { CODEX_API_KEY: 'e', OPENAI_API_KEY: 'f', CODEX_HOME: '/x' }, { model: 'gpt-5.5' }),
    ).toEqual(['CODEX_API_KEY', 'api']);
  });

  test("is not sent to the container's own loopback", () => {
    const env = { ...all, ANTHROPIC_BASE_URL: 'http://localhost:4000' };
    expect(() => keysOf('claude-code', env)).toThrow('claude-code is sent to localhost:4000');
    expect(() => keysOf('lemonade', {}, { model: 'lemonade/coder' })).toThrow('localhost:13305');
    expect(keysOf('claude-code', env, { network: 'host' })).toContain('ANTHROPIC_BASE_URL');
  });
});

describe.skipIf(lacksPodman())('setting the sandbox up', () => {
  const termsOf = (sandbox, runner = null) =>
    containerTermsFor({ sandbox: { runtime: 'podman', images: {}, ...sandbox } }, { PATH: '/usr/bin' }, runner);

  test('limits and images are read as people write them', () => {
    const sizes = ['512m', '512M', '512 MB', '512Mi', '512MiB', '0.5g', '536870912'];
    expect(sizes.map((max_memory) => termsOf({ max_memory }).memoryBytes)).toEqual(sizes.map(() => 2 ** 29));
    expect([0.5, '0.5', '500m'].map((max_cpus) => termsOf({ max_cpus }).cpus)).toEqual([0.5, 0.5, 0.5]);
    const images = { image: 'shop:1', images: { claude_code: 'shop:2' } };
    expect(['claude-code', 'pi', null].map((runner) => termsOf(images, runner).image)).toEqual([
      'shop:2',
      'shop:1',
      'shop:1',
    ]);
  });

  test.for([
    [{ max_memory: 'lots' }, 'sandbox.max_memory is "lots"'],
    [{ max_memory: '512' }, 'no size of 6 MB or more'],
    [{ max_cpus: '1,5' }, 'sandbox.max_cpus is "1,5"'],
    [{ image: '--privileged' }, 'not the name of an image'],
    [{ images: { claude: 'shop' } }, '"claude", which is no runner'],
  ])('%j is refused', ([sandbox, named]) => expect(() => termsOf(sandbox)).toThrow(named));

  test('a missing runtime, engine, image or credential is named, and the item stays ready with nothing run', async () => {
    const project = await confinedProject({ config: { commands: { setup: 'touch "$HOME/ran"' } } });
    await project.add();
    const onlyGit = join(project.dir, 'bin');
    mkdirSync(onlyGit);
    symlinkSync('/usr/bin/git', join(onlyGit, 'git'));
    const cases = [
      [{ PATH: onlyGit }, /runtime, podman, was not found on PATH/],
      [{ CONTAINER_HOST: `unix://${project.dir}/nobody.sock` }, /podman does not answer/],
      [{ SIGNALBOX_SANDBOX_IMAGE: 'localhost/absent' }, /podman has no image localhost\/absent/],
      [{ SIGNALBOX_SANDBOX_NETWORK: 'kew-allowlist' }, /podman has no network kew-allowlist/],
      [{ SIGNALBOX_AGENT_RUNNER: 'claude-code' }, /needs ANTHROPIC_API_KEY or .*CLAUDE_CODE_OAUTH_TOKEN/],
    ];
    for (const [env, named] of cases) {
      for (const args of [['run'], ['dispatch', '1']])
        expect(await project.start(args, { env }).done).toMatchObject({
          code: 2,
          stderr: expect.stringMatching(named),
        });
      expect(await project.start(['doctor'], { env }).done).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(named),
      });
    }
    expect([await project.runs(), (await project.item('1')).labels]).toEqual([[], ['ready']]);
    expect([existsSync(join(project.env.HOME, 'ran')), project.git('worktree', 'list').includes('\n')]).toEqual([
      false,
      false,
    ]);
  });

  test('an image without the agent pauses the fleet and leaves the item ready', async () => {
    const project = await confinedProject({ config: { agent: { runner: 'claude-code' } } });
    project.env.ANTHROPIC_API_KEY = 'dummy-key';
    await project.add();
    await project.cli('run');
    expect(await project.lastRun()).toMatchObject({
      reason: 'missing_cli',
      costUsd: 0,
      detail: expect.stringContaining('has no claude'),
    });
    expect((await project.item('1')).labels).toEqual(['ready']);
    expect(await checkImage(project)).toEqual({ code: 1, faults: ['localhost/plain has no claude.'] });
  });

  test('work that its own image cannot carry out waits, and comes out with the image that the config names next', async () => {
    const project = await confinedProject({ image: podman().derive('gitless', 'RUN rm /usr/bin/git') });
    expect(await project.cli('dispatch', await project.add())).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/is safe, but cannot be reached now[^]*sandbox\.image/),
    });
    project.configure({ sandbox: { image: podman().plainImage() } });
    await project.cli('run');
    expect(await project.runs()).toMatchObject([{ outcome: 'completed', pr: '1' }]);
  });

  test('a worktree that was made on this machine is not gone on with in a container', async () => {
    const project = await newProject();
    project.script('1', [session(), ...edit(), step(), result('No.', false)]);
    await project.cli('dispatch', await project.add());
    project.configure({ sandbox: { enabled: true, runtime: 'podman' } });
    await project.cli('retry', '1', '--continue');
    expect(await project.cli('run')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('made outside the sandbox'),
    });
    expect(project.launches('1')).toHaveLength(1);
  });

  test('doctor passes a sound sandbox, and warns of what gets through it', async () => {
    const project = await confinedProject({
      config: { sandbox: { network: 'host' }, agent: { pass_env: ['NPM_TOKEN', 'TZ'] } },
    });
    project.write({ '.git/hooks/pre-push': '#!/bin/sh\n' });
    project.env.NPM_TOKEN = 'dummy-npm-token';
    const { checks } = await project.json('doctor');
    expect(checks).toContainEqual(
      expect.objectContaining({ name: 'sandbox', status: 'ok', message: expect.stringContaining('localhost/plain') }),
    );
    expect(faultsOf(checks).join('\n')).toMatch(/^.*loopback.*\n.*gives containers NPM_TOKEN\.\n.*hooks.*pre-push\.$/);
  });

  test('sandbox check names each way in which an image breaks the contract', async () => {
    const project = await confinedProject();
    const entering = (name, script) =>
      podman().derive(name, `ENTRYPOINT ${JSON.stringify(['/bin/sh', '-c', script, 'entry'])}`);
    const faultsIn = async (image) => (await checkImage(project, image)).faults.join(' ');
    expect(await checkImage(project, entering('kind', 'echo Welcome; export TOOLS=1; exec "$@"'))).toEqual({
      code: 0,
      faults: [],
    });
    expect(await faultsIn(entering('deaf', 'exec true'))).toMatch(/could not be started/);
    expect(await faultsIn(entering('strays', 'cd /tmp; "$@" | tr -d "{"'))).toMatch(
      /works in \/tmp.*JSON line was changed/,
    );
    expect(await faultsIn(entering('cuts-off', 'exec "$@" </dev/null'))).not.toBe('');
    expect(await faultsIn(podman().derive('bare', 'RUN rm /usr/bin/git /usr/bin/node'))).toBe(
      'It has no git. It has no node.',
    );
    expect(await project.cli('sandbox', 'check', 'localhost/absent')).toMatchObject({ code: 2 });
  });

  test('sandbox build makes an image from another base, which keeps the contract and runs its agent', async () => {
    const project = await confinedProject({ config: { sandbox: { image: undefined } } });
    const agent = join(project.dir, 'package');
    mkdirSync(agent);
    writeFileSync(
      join(agent, 'package.json'),
      JSON.stringify({ name: 'agent', version: '1.0.0', bin: { agent: 'agent.js' } }),
    );
    writeFileSync(join(agent, 'agent.js'), '#!/usr/bin/env node\n');
    const tarball = execFileSync('tar', ['-cz', '-C', project.dir, 'package']);
    const server = createServer((_, response) => response.end(tarball)).listen(0, '127.0.0.1');
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const url = `http://127.0.0.1:${server.address().port}`;
    project.configure({ agent: { command: { argv: ['agent'] } } });
    expect(await project.cli('sandbox', 'check')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('sandbox build'),
    });

    const args = ['--base', podman().npmImage(), '--network', 'host', '--build-arg', `NPM_CONFIG_REGISTRY=${url}`];
    const built = await project.json('sandbox', 'build', ...args, '--build-arg', `AGENTS=${url}/agent.tgz`);
    expect(built).toEqual({ image: 'localhost/signalbox-agents', runtime: 'podman' });
    expect(await checkImage(project)).toEqual({ code: 0, faults: [] });
    const failed = await project.cli('sandbox', 'build', '--base', 'localhost/plain', '--network', 'none');
    expect(failed).toMatchObject({ code: 2, stderr: expect.stringContaining('could not build') });
  });

  test.skipIf(lacksDocker())(
    "with Docker's client a failing check is red, whatever that client's exit code",
    async () => {
      const project = await confinedProject({ config: { sandbox: { runtime: 'docker' }, commands: { ci: 'exit 3' } } });
      Object.assign(project.env, await dockerEnvironment());
      await project.cli('dispatch', await project.add());
      expect(await project.lastRun()).toMatchObject({ outcome: 'completed', sandbox: { runtime: 'docker' } });
      expect(await project.json('pr', 'list')).toMatchObject([{ check: { state: 'failed' } }]);
    },
  );
});

test('the shipped image has the versions of the agents that the tests run', () => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'test/tools/package.json'), 'utf8'));
  const [, agents] = /^ARG AGENTS="(.*)"$/m.exec(readFileSync(join(ROOT, 'build/Containerfile'), 'utf8'));
  const tested = Object.entries(dependencies).filter(([name]) => !/^(@octokit\/|emulate$)/.test(name));
  expect(agents.split(' ')).toEqual(tested.map((pair) => pair.join('@')));
});
