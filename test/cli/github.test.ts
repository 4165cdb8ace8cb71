import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { storedWebhookSecret } from '../../main/config/stored-app.ts';
import { bareProject, openApi } from '../support/fixtures.ts';
import { appProject } from '../support/github-app.ts';
import { appKeys } from '../support/github-fake/app.ts';
import { newGithubProject } from '../support/github.ts';
import { lacks, lacksTestTool, testTool } from '../support/outside.ts';
import { CLI } from '../support/project.ts';

const lacksScript =
  process.platform !== 'linux' || lacks('script', which.sync('script', { nothrow: true }), 'Install util-linux.');
const modeOf = (file) => statSync(file).mode & 0o777;
const unescaped = (text) => text.replaceAll('&quot;', '"').replaceAll('&amp;', '&');

/** Starts the command, and does what a browser does up to GitHub's page. */
async function startSetup({ project, app }, ...flags) {
  const command = project.start(['github', 'setup-app', '--json', ...flags]);
  await expect.poll(() => command.output.stderr).toMatch(/Open http\S+\n/);
  const page = await (await fetch(/Open (\S+)/.exec(command.output.stderr)[1])).text();
  const action = new URL(/action="(.*?)"/.exec(page)[1]);
  const manifest = JSON.parse(unescaped(/value="(.*?)"/.exec(page)[1]));
  const comeBack = (code, state = action.searchParams.get('state')) => {
    app.codes.add(code);
    return fetch(`${manifest.redirect_url}?code=${code}&state=${state}`, { redirect: 'manual' });
  };
  return { command, action, manifest, comeBack };
}

describe('github setup-app', () => {
  test('refuses a name of over 34 characters', async () => {
    const { project } = await appProject({ hasKey: false });
    expect(await project.cli('github', 'setup-app', '--name', 'é'.repeat(35))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('34 characters at most'),
    });
  });

  test("makes an organisation's App, waits until it is installed, and is then who Signalbox is", async () => {
    const made = await appProject({ hasKey: false, config: { mentions: { public_url: 'https://box.example.com/#' } } });
    const { project, app } = made;
    app.isInstalled = false;
    const name = 'Shop "agents"'.padEnd(34, 'é');
    const { command, action, manifest, comeBack } = await startSetup(made, '--name', name);
    expect(action.origin + action.pathname).toBe(`${app.origin}/organizations/acme/settings/apps/new`);
    expect(manifest).toMatchObject({
      name,
      public: false,
      hook_attributes: { url: 'https://box.example.com/webhooks/github' },
    });
    expect(manifest.default_events).toEqual(
      expect.arrayContaining([
        'issue_comment',
        'check_suite',
        'push',
        'pull_request_review_thread',
        'issue_dependencies',
      ]),
    );
    expect(manifest.default_permissions).toEqual(app.permissions);

    expect((await comeBack('stray', 'another')).status).toBe(403);
    expect((await comeBack('one')).headers.get('location')).toBe(`${app.origin}/apps/shop-agents/installations/new`);
    await expect.poll(() => command.output.stderr).toContain('Waiting');
    app.isInstalled = true;
    const { code, stdout, stderr } = await command.done;
    const done = JSON.parse(stdout);
    expect([code, done]).toMatchObject([0, { id: '4242', created: true, installation: '77' }]);
    expect([[...app.codes], modeOf(done.file), modeOf(join(done.file, '..'))]).toEqual([['stray'], 0o600, 0o700]);
    expect(stdout + stderr).not.toMatch(/PRIVATE KEY|hook-one/);
    expect(storedWebhookSecret(project.env, 'Acme/Shop')).toBe('hook-one');

    project.env.GITHUB_TOKEN = 'a-token-of-mine';
    expect(await project.json('issue', 'list')).toEqual([]);
    project.env.SIGNALBOX_WEBHOOK_SECRET = 'another-secret';
    const again = await project.cli('github', 'setup-app', '--json');
    expect([again.code, JSON.parse(again.stdout)]).toMatchObject([0, { created: false, installation: '77' }]);
    expect([stderr.includes('refuses its webhooks'), again.stderr.includes('refuses its webhooks')]).toEqual([
      false,
      true,
    ]);

    // Another site is never shown this App.
    const other = await appProject();
    project.configure({ tracker: { api_url: other.app.url } });
    expect((await project.inProcess('github', 'token')).stderr).toContain('There is no GitHub App');
  });

  test("makes a user's App with no webhook on Enterprise Server, and keeps the one before it", async () => {
    const made = await appProject({ hasKey: false, enterprise: true });
    const { project, app } = made;
    Object.assign(app, { ownerType: 'User', isInstalled: false });
    const refused = await project.cli('github', 'setup-app');
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringMatching(/public_url is not set[^]*--local-only/)]);

    const first = await startSetup(made, '--local-only', '--wait', '0');
    expect(first.action.pathname).toBe('/settings/apps/new');
    expect(Object.keys(first.manifest).filter((key) => /hook|events/.test(key))).toEqual([]);
    await first.comeBack('one');
    const { code, stdout } = await first.command.done;
    const installUrl = `${app.origin}/github-apps/shop-agents/installations/new`;
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { installation: null, installUrl }]);

    project.configure({ mentions: { public_url: 'https://box.example.com' } });
    const second = await startSetup(made, '--wait', '0', '--replace');
    expect(second.manifest.default_events.filter((event) => /push|sub_issues|dependencies/.test(event))).toEqual([
      'push',
    ]);
    await second.comeBack('two');
    const { kept } = JSON.parse((await second.command.done).stdout);
    expect([JSON.parse(readFileSync(kept, 'utf8')), modeOf(kept)]).toMatchObject([
      { webhookSecret: 'hook-one' },
      0o600,
    ]);
    expect(storedWebhookSecret(project.env, 'acme/shop')).toBe('hook-two');
  });
});

describe('github login', () => {
  async function loggedOut() {
    const { project, github } = await newGithubProject();
    delete project.env.GITHUB_TOKEN;
    return { project, github, file: join(project.env.SIGNALBOX_HOME, 'config/github-127.0.0.1.token') };
  }

  test('stores a piped token once GitHub has accepted it', async () => {
    const { project, github, file } = await loggedOut();
    const login = (input) => project.start(['github', 'login', '--with-token', '--json'], { input }).done;
    const wrong = await login('a-wrong-one\n');
    expect([wrong.code, wrong.stderr, existsSync(file)]).toEqual([2, expect.stringMatching('does not accept'), false]);
    const { stdout } = await login(`${github.token}\r\n`);
    expect([JSON.parse(stdout), modeOf(file)]).toMatchObject([{ login: 'operator', file, warning: null }, 0o600]);
    expect(await project.json('issue', 'list')).toEqual([]);
  });

  test.skipIf(lacksScript)('does not show a token that is typed', async () => {
    const { project, github, file } = await loggedOut();
    const line = `'${process.execPath}' '${CLI}' github login --with-token`;
    const child = spawn('script', ['-qec', line, '/dev/null'], { cwd: project.root, env: project.env });
    onTestFinished(() => void child.kill());
    let screen = '';
    child.stdout.on('data', (text) => (screen += text));
    await expect.poll(() => screen).toContain('paste it here');
    child.stdin.write(`${github.token}\r`);
    expect(await once(child, 'close')).toEqual([0, null]);
    expect([screen.includes(github.token), readFileSync(file, 'utf8')]).toEqual([false, `${github.token}\n`]);
  });

  test("goes through gh's browser flow where that is installed, and says what outranks the login", async () => {
    const { project, github, file } = await loggedOut();
    project.write({
      'bin/gh': `#!/bin/sh
case "$GITHUB_TOKEN$*" in
  'auth login --hostname 127.0.0.1 --web') echo 'Your one-time code'; touch "$HOME/in" ;;
  'auth token --hostname 127.0.0.1') test -f "$HOME/in" && echo ${github.token} ;;
  *) exit 1 ;;
esac`,
    });
    const env = { PATH: `${join(project.root, 'bin')}:${project.env.PATH}`, GITHUB_TOKEN: 'an-older-one' };
    const { stdout, stderr } = await project.start(['github', 'login', '--json'], { env }).done;
    expect(JSON.parse(stdout)).toMatchObject({ login: 'operator', warning: expect.stringContaining('GITHUB_TOKEN') });
    expect([stderr, readFileSync(file, 'utf8')]).toEqual(['Your one-time code\n', `${github.token}\n`]);
  });
});

test.skipIf(lacksTestTool('emulate', 'emulate'))("github token mints one that emulate takes as the App's", async () => {
  const { createEmulator } = await import(testTool('emulate/dist/api.js'));
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const url = `http://127.0.0.1:${port}`;
  const installations = [{ installation_id: 100, account: 'acme', repository_selection: 'all' }];
  const app = { slug: 'shop-agents', name: 'Shop agents', permissions: { issues: 'write' }, installations };
  const apps = [
    { ...app, app_id: 12, private_key: appKeys().privateKey },
    { ...app, app_id: 13, slug: 'other', installations: [] },
  ];
  const github = { orgs: [{ login: 'acme' }], repos: [{ owner: 'acme', name: 'shop' }], apps };
  const emulator = await createEmulator({ service: 'github', port, baseUrl: url, seed: { github } });
  onTestFinished(() => emulator.close());

  const project = bareProject({
    config: { project: { repo: 'acme/shop' }, tracker: { type: 'github', api_url: url } },
  });
  project.addRemote();
  writeFileSync(join(project.dir, 'key.pem'), `\uFEFF${appKeys().privateKey.replaceAll('\n', '\r\n')}`);
  Object.assign(project.env, { SIGNALBOX_APP_ID: '12', SIGNALBOX_APP_KEY_FILE: join(project.dir, 'key.pem') });

  const { tracker, forge } = await (await openApi(project)).engine.connect();
  const item = await tracker.create({ title: 'From the App', body: '', labels: [] });
  expect([item.author, (await forge.account()).login]).toEqual(['shop-agents[bot]', 'shop-agents[bot]']);

  const { stdout } = await project.cli('github', 'token', '--env');
  const token = execFileSync('sh', ['-c', `${stdout}printenv GITHUB_TOKEN`], { env: project.env, encoding: 'utf8' });
  const headers = { authorization: `Bearer ${token.trim()}` };
  const posted = await fetch(`${url}/repos/acme/shop/issues`, { method: 'POST', headers, body: '{"title":"Hi"}' });
  expect((await posted.json()).user.login).toBe('shop-agents[bot]');

  project.env.SIGNALBOX_APP_ID = '13';
  expect(await project.inProcess('github', 'token')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('does not accept the App 13'),
  });
});

test("no github command works inside an agent's run", async () => {
  const { project, app } = await appProject();
  project.env.SIGNALBOX_RUN_ID = 'r1';
  for (const name of ['token', 'login', 'setup-app']) {
    const { code, stderr } = await project.inProcess('github', name);
    expect([code, stderr]).toEqual([2, expect.stringContaining("inside an agent's run")]);
  }
  expect(app.tokens).toEqual([]);
});
