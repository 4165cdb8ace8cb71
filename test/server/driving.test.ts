import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bareProject, newProject, openApi } from '../support/fixtures.ts';
import { isRunning } from '../support/project.ts';
import { gate, session, SUCCEED } from '../support/script.ts';
import { connect, startServe, until } from './serve.ts';

test('it serves while it waits its turn, then drives, and leaves its agent running when it ends', async () => {
  const project = await newProject();
  project.script('default', [session(), gate('working'), ...SUCCEED]);
  const loop = project.start(['run', '--loop']);
  await until(() => expect(loop.output.stderr).toContain('Driving'));
  const server = await startServe(project, '--poll-interval', '0', '--drain-interval', '0');
  await until(() => expect(server.output.stderr).toContain('Waiting to take over from run --loop'));
  const { api, closed } = await connect(server, server.bearer);
  expect((await api.fleet.overview()).otherDriver).toMatchObject({ pid: loop.child.pid });
  expect((await api.spend.settings()).settings).toContainEqual(
    expect.objectContaining({ key: 'tracker.poll_seconds', text: '0', layer: 'flag', pinnedBy: '--poll-interval' }),
  );

  await loop.kill('SIGTERM');
  const { id } = await api.items.add({ title: 'From the web', ready: true });
  await until(() => expect(project.reached('working')).toBe(true));
  const [launch] = project.launches(id);
  expect(JSON.stringify(launch)).not.toContain(server.secret);

  const { code, stdout, stderr } = await server.kill('SIGINT');
  expect([code, JSON.parse(stdout).port]).toEqual([0, server.port]);
  expect(stderr).toContain('Agents go on under their caps');
  expect((await closed).code).toBe(1001);
  expect(isRunning(launch.pid)).toBe(true);
  project.open('working');
  await project.json('run', '--drain');
  expect(await project.runs()).toMatchObject([{ outcome: 'completed', attempts: 1 }]);
  expect(readFileSync(join(project.stateDir, 'signalbox.db'), 'latin1')).not.toContain(server.secret);
});

test('its flags outrank the config, and draining publishes work that would wait minutes more', async () => {
  const project = await newProject({ config: { tracker: { poll_seconds: 600 } } });
  const hook = join(project.root, '.git/hooks/pre-commit');
  writeFileSync(hook, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  await project.add();
  await project.cli('run');
  const { engine } = await openApi(project);
  const server = await startServe(project, '--poll-interval', '7', '--drain-interval', '0.2', '--workers', '5');
  const { api } = await connect(server, server.bearer);
  expect(await api.project.settings()).toContainEqual(
    expect.objectContaining({ key: 'tracker.poll_seconds', value: 7 }),
  );
  expect((await api.fleet.overview()).slots.max).toBe(5);

  // The back-off alone takes over ten minutes to come to this many.
  await until(() => expect(engine.store.runs.get('r1').publishFailure.failures).toBeGreaterThan(7));
  rmSync(hook);
  await until(() => expect(engine.store.runs.get('r1').outcome).toBe('completed'));
});

test('it exits 2 with the cause where it cannot start', async () => {
  const project = bareProject();
  const { port } = await startServe(project);
  const refusal = async (args, env = {}) => {
    const { code, stdout } = await project.start(['serve', '--json', '--port', '0', ...args], { env }).done;
    expect(code).toBe(2);
    return JSON.parse(stdout).error.message;
  };
  expect(await refusal(['--port', String(port)])).toBe(`Port ${port} is in use on 127.0.0.1.`);
  expect(await refusal(['--port', '65536'])).toContain('0 to 65535');
  expect(await refusal(['--host', '[]'])).toContain('cannot be empty');
  expect(await refusal(['--poll-interval', '-1'])).toContain('Expected seconds');
  expect(await refusal(['--public-url', 'https://box.test/console'])).toContain('no path');
  expect(await refusal(['--harness', 'real'])).toContain('expected live or replay');
  expect(await refusal([], { SIGNALBOX_RUN_ID: 'r1' })).toContain("inside an agent's run");
  expect(await refusal(['--rotate-secret'], { SIGNALBOX_RUN_ID: 'r1' })).toContain("inside an agent's run");
  project.write({ 'signalbox.toml': '[budget\n' });
  expect(await refusal([])).toContain('signalbox.toml');
});
