import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { configDir } from '../../../main/config/user-dirs.ts';
import { openGithub } from '../../../main/trackers/github/index.ts';
import { siteOf } from '../../../main/trackers/github/site.ts';
import { failureOf, startGithub } from '../backends.ts';

function put(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: 0o700 });
}

describe('the token', () => {
  async function withoutToken() {
    const github = await startGithub();
    delete github.env.GITHUB_TOKEN;
    const installGh = (script) => put(join(github.env.PATH, 'gh'), `#!/bin/sh\n${script}\n`);
    return { ...github, installGh, loginFile: join(configDir(github.env), 'github-127.0.0.1.token') };
  }

  test('comes from the best source, and is looked for again after each refusal', async () => {
    const { tracker, fake, env, installGh, loginFile } = await withoutToken();
    const sources = {
      stored: () => put(loginFile, 'stored\n'),
      gh: () => installGh('[ "$*" = "auth token --hostname 127.0.0.1" ] && echo gh'),
      second: () => Object.assign(env, { GH_TOKEN: 'second', GITHUB_TOKEN: '' }),
      first: () => Object.assign(env, { GITHUB_TOKEN: ' first\n' }),
    };
    for (const [token, provide] of Object.entries(sources)) {
      fake.settings.token = token;
      expect((await failureOf(tracker.verify())).fault).toBe('credentials');
      provide();
      expect(await tracker.verify()).toBe('acme/shop on 127.0.0.1');
    }
  });

  test('is looked for again after a repository could not be seen', async () => {
    const { tracker, fake, env } = await startGithub({ settings: { visible: false } });
    await failureOf(tracker.listOpen());
    env.GITHUB_TOKEN = 'granted';
    Object.assign(fake.settings, { visible: true, token: 'granted' });
    expect(await tracker.listOpen()).toEqual([]);
  });

  test('is kept while it works', async () => {
    const { tracker, env } = await startGithub();
    await tracker.verify();
    delete env.GITHUB_TOKEN;
    expect(await tracker.listOpen()).toEqual([]);
  });

  test('that is missing gets every way to give one, and nothing is sent', async () => {
    const { tracker, fake, installGh, loginFile } = await withoutToken();
    const error = await failureOf(tracker.listOpen());
    expect(error.message).toMatch(/no token .* gh is not installed/);
    for (const way of ['GITHUB_TOKEN', 'gh auth login', loginFile]) expect(error.fix).toContain(way);
    installGh('exit 1');
    expect((await failureOf(tracker.listOpen())).message).toContain('gh is not logged in');
    expect(fake.requests).toEqual([]);
  });

  test('is asked of gh with the given environment alone', async () => {
    const { tracker, env, installGh } = await withoutToken();
    vi.stubEnv('NOT_GIVEN', 'leaked');
    onTestFinished(() => vi.unstubAllEnvs());
    env.GIVEN = 'test-token';
    installGh('echo "$GIVEN$NOT_GIVEN"');
    expect(await tracker.listOpen()).toEqual([]);
  });

  test('falls back to the stored login when gh hangs', async () => {
    const { tracker, installGh, loginFile } = await withoutToken();
    installGh('exec /bin/sleep 600');
    put(loginFile, 'test-token');
    expect(await tracker.listOpen()).toEqual([]);
  });

  test('in a file that cannot be read, or with a line break in it, is refused by name', async () => {
    const { tracker, env, loginFile } = await withoutToken();
    mkdirSync(loginFile, { recursive: true });
    expect((await failureOf(tracker.verify())).fix).toContain(loginFile);
    env.GH_TOKEN = 'top\nsecret';
    const { fault, message } = await failureOf(tracker.verify());
    expect([fault, message.includes('GH_TOKEN'), message.includes('secret')]).toEqual(['credentials', true, false]);
  });
});

describe('the address', () => {
  const open = (apiUrl, repo = 'Acme/Shop') => openGithub({ repo, apiUrl, remote: 'origin', env: {} });

  test.each([
    [null, 'https://api.github.com', '/graphql', 'github.com', ''],
    ['https://api.github.com/', 'https://api.github.com', '/graphql', 'github.com', ''],
    ['https://Git.example/api/v3/', 'https://git.example/api/v3', '/api/graphql', 'git.example', 'git.example/'],
    ['https://git.example:8443', 'https://git.example:8443/api/v3', '/api/graphql', 'git.example', 'git.example:8443/'],
    ['https://api.acme.ghe.com', 'https://api.acme.ghe.com', '/graphql', 'acme.ghe.com', 'acme.ghe.com/'],
    ['http://localhost:4000', 'http://localhost:4000', '/graphql', 'localhost', 'localhost/'],
  ])('%s gives its URLs, host name and key', (apiUrl, restUrl, graphqlPath, hostname, prefix) => {
    expect(siteOf(apiUrl)).toMatchObject({ restUrl, hostname, graphqlUrl: new URL(graphqlPath, restUrl).href });
    expect(open(apiUrl).tracker.key).toBe(`github:${prefix}acme/shop`);
  });

  test('that is none, or a repository that is not owner/name, is refused', () => {
    expect(() => open('git.example')).toThrow('tracker.api_url');
    for (const repo of ['shop', 'acme/shop/issues', 'acme/..']) expect(() => open(null, repo)).toThrow(repo);
  });
});
