import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Secret } from '../../main/governance/secret.ts';
import { isLoopback, isOwnName, originsOf } from '../../main/server/address.ts';
import { serveConsole } from '../../main/server/server.ts';
import { bareProject, openApi } from '../support/fixtures.ts';
import { TestProject } from '../support/project.ts';
import { ask, connect, startServe, until, UPGRADE } from './serve.ts';

describe('a running server', () => {
  let project, server, script;
  beforeAll(async () => {
    project = new TestProject();
    server = await startServe(project, '--public-url', 'https://box.test');
    script = /src="\.(\S+)"/.exec((await ask(server, '/', server.bearer)).body)[1];
  });
  afterAll(() => project.dispose());

  test('is on loopback, and answers only the health check without the secret', async () => {
    expect(server.host).toBe('127.0.0.1');
    expect(await ask(server, '/healthz')).toMatchObject({ status: 200, body: '{"ok":true}' });
    expect((await ask(server, script, server.bearer)).status).toBe(200);
    for (const [path, headers] of [['/'], [script], ['/session'], ['/nothing'], ['/rpc', UPGRADE]]) {
      expect(await ask(server, path, headers)).toMatchObject({
        status: 401,
        body: expect.stringMatching(/its secret/),
      });
    }
  });

  test('refuses a wrong secret, however it is offered', async () => {
    for (const wrong of ['x', server.secret.slice(0, -1), `${server.secret}x`, '%E9%00']) {
      for (const [path, headers] of [
        [`/?secret=${wrong}`, {}],
        ['/', { cookie: `signalbox-${server.port}=${wrong}` }],
        ['/rpc', { ...UPGRADE, authorization: `Bearer ${wrong}` }],
      ]) {
        const answer = await ask(server, path, headers);
        expect(answer).toMatchObject({ status: 401, body: expect.stringContaining('not valid') });
        expect(answer.headers['set-cookie']).toBeUndefined();
      }
    }
    expect((await ask(server, '/?secret=')).status).toBe(401);
  });

  test("swaps the link's secret for a cookie of this port, even over a stale one", async () => {
    const { status, headers } = await ask(server, `/?secret=${server.secret}`, {
      cookie: `signalbox-${server.port}=old`,
    });
    expect([status, headers.location]).toEqual([303, '/']);
    const cookie = `signalbox-${server.port}=${server.secret}`;
    expect(headers['set-cookie']).toEqual([`${cookie}; Max-Age=34560000; Path=/; HttpOnly; SameSite=Lax`]);
    const page = await ask(server, '/', { cookie });
    expect(page.body).toContain('<div id="root">');
    expect(page.headers).toMatchObject({
      'content-security-policy': expect.stringMatching(/^default-src 'none'; script-src 'self'; .*connect-src 'self'$/),
      'cache-control': 'no-store',
      'referrer-policy': 'no-referrer',
    });
  });

  test.each([
    ['host', 'other.test'],
    ['host', 'localhost.other.test'],
    ['origin', 'https://other.test'],
    ['origin', 'http://127.0.0.1:1'],
    ['origin', 'http://box.test'],
    ['origin', 'null'],
  ])('refuses the %s %s, even with the secret', async (name, value) => {
    for (const [path, more] of [['/'], ['/healthz'], ['/rpc', UPGRADE]]) {
      const answer = await ask(server, path, { ...server.bearer, ...more, [name]: value });
      expect(answer).toMatchObject({ status: 403, body: expect.stringContaining(`"${value}"`) });
    }
  });

  test('works behind its proxy, and through a tunnel from another port', async () => {
    expect(server.urls[0]).toBe(`https://box.test/?secret=${server.secret}`);
    const { headers } = await ask(server, `/?secret=${server.secret}`, { host: 'box.test' });
    expect(headers['set-cookie'][0]).toContain('; Secure');
    for (const source of [
      { host: 'box.test', origin: 'https://box.test' },
      { origin: 'https://box.test' },
      { host: 'localhost:9', origin: 'http://localhost:9' },
    ]) {
      const { api } = await connect(server, { ...server.bearer, ...source });
      expect((await api.project.state()).root).toBe(project.root);
    }
  });

  test('refuses a body without waiting for it', async () => {
    const post = (headers) => ask(server, '/rpc', headers, { method: 'POST', unfinished: 'x' });
    const large = { 'content-length': 5 * 1024 * 1024 + 1 };
    expect(await post({ ...server.bearer, ...large })).toMatchObject({
      status: 413,
      body: expect.stringContaining('5 MB'),
    });
    const small = { 'content-length': 2 };
    expect((await post(small)).status).toBe(401);
    expect((await post({ ...server.bearer, ...small })).status).toBe(404);
    const chunked = { 'transfer-encoding': 'chunked', connection: 'keep-alive' };
    expect(await ask(server, '/healthz', chunked, { unfinished: 'x' })).toMatchObject({
      status: 413,
      headers: { connection: 'close' },
    });
  });

  test('answers a request that offers h2c as a plain one', async () => {
    const h2c = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' };
    expect((await ask(server, '/healthz', h2c)).status).toBe(200);
    expect((await ask(server, '/', h2c)).status).toBe(401);
    expect((await ask(server, '/', { ...h2c, ...server.bearer })).body).toContain('<div id="root">');
  });

  test('closes a socket as soon as its message is over 5 MB, and outlives one that makes no sense', async () => {
    const { api, socket, closed } = await connect(server, server.bearer);
    const nearly = { title: 'Big', body: 'x'.repeat(5 * 1024 * 1024 - 500) };
    await expect(api.items.add(nearly)).rejects.toThrow('limit of 1 MB');
    socket.send('x'.repeat(5 * 1024 * 1024 + 1), { fin: false });
    expect(await closed).toEqual({ code: 1009, reason: 'The request is over the limit of 5 MB.' });

    const next = await connect(server, server.bearer);
    next.socket.send('{not a call');
    await expect(next.api.items.show({ id: 'nonsense' })).rejects.toThrow('"nonsense" is not an id.');
  });

  test.each(['/assets/../../main/cli.js', '/assets/..%2F..%2Fmain%2Fcli.js', '/assets/', '/main/cli.js'])(
    'serves nothing at %s',
    async (path) => expect((await ask(server, path, server.bearer)).status).toBe(404),
  );
});

test('the secret is private, outlives a restart, and is replaced under a running server', async () => {
  const project = bareProject();
  const first = await startServe(project);
  expect(statSync(first.secretFile).mode & 0o777).toBe(0o600);
  expect(first.secretFile.startsWith(project.root)).toBe(false);
  expect((await first.kill('SIGTERM')).code).toBe(0);

  const server = await startServe(project);
  const { closed } = await connect(server, first.bearer);
  const { secret } = await project.json('serve', '--rotate-secret');
  expect((await closed).code).toBe(1008);
  expect((await ask(server, '/', first.bearer)).status).toBe(401);
  expect((await ask(server, `/?secret=${secret}`)).status).toBe(303);
  await until(() => expect(server.output.stderr).toContain(`/?secret=${secret}`));

  writeFileSync(server.secretFile, '\n');
  expect((await ask(server, '/?secret=')).status).toBe(401);
  expect(await project.cli('serve', '--port', '0')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--rotate-secret'),
  });
  expect(readFileSync(server.secretFile, 'utf8')).toBe('\n');
});

test('a call that may have been held up on its way is not carried out', async () => {
  const project = bareProject();
  let now = Date.now();
  const { engine, api: local } = await openApi(project, { clock: () => now });
  const secret = new Secret(project.stateDir, project.env);
  const web = await serveConsole(engine, secret, { host: '127.0.0.1', port: 0, publicUrl: null }, console.error);
  onTestFinished(() => web.close());
  const { api } = await connect(web.address, { authorization: `Bearer ${secret.get()}` }, { autoPong: false });
  await api.fleet.pause();

  now += 21_000;
  await expect(api.fleet.resume()).rejects.toThrow('held up on its way');
  expect((await local.fleet.overview()).dispatch).toBe('paused');
});

test('links name addresses that a browser can open', () => {
  const origins = (host, bound = host) => originsOf({ host, bound, port: 7, publicUrl: null });
  expect(origins('::1')).toEqual(['http://[::1]:7']);
  expect(origins('LocalHost', '127.0.0.1')).toEqual(['http://localhost:7']);
  expect(origins('0.0.0.0')[0]).toBe('http://127.0.0.1:7');
  expect(origins('0.0.0.0')).not.toContain('http://0.0.0.0:7');
});

test("the machine's own name counts only where it listens beyond loopback", () => {
  const at = (bound) => ({ host: bound, bound, port: 7, publicUrl: null });
  const addresses = ['127.0.0.1', '::1', '0.0.0.0', '::'].map(at);
  expect(addresses.map(isLoopback)).toEqual([true, true, false, false]);
  const name = `${hostname().toLowerCase()}.local`;
  expect(addresses.map((address) => isOwnName(address, name))).toEqual([false, false, true, true]);
  expect(addresses.some((address) => isOwnName(address, 'other.test'))).toBe(false);
});
