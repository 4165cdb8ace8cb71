import { rmSync } from 'node:fs';
import { AxeBuilder } from '@axe-core/playwright';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openEngine } from '../../main/engine/engine.ts';
import { runLink } from '../../main/governance/share.ts';
import { TestProject } from '../support/project.ts';
import { edit, FINDING, gate, result, say, step, tool } from '../support/script.ts';
import { lacksBrowser, openBrowser, PHONE } from './browser.ts';
import { ask, startServe, until } from './serve.ts';

const MARKUP = '<img src=x> {{ 7 * 7 }}';
const AS_TEXT = '&lt;img src=x&gt; {{ 7 * 7 }}';
const KEY = `ghp_${'k'.repeat(36)}`;
const NOT_A_FILE = 'diff --git a/forged b/forged';
const OTHER_TOKEN = 'ab'.repeat(16);

let project, engine, server, done, withheld, live;
const link = (run) => runLink({ ...engine, config: engine.configSource.get() }, run);
/** As a proxy passes it on. */
const shared = (run) => link(run).replace('https://box.test/signalbox', '');
const json = async (path) => JSON.parse((await ask(server, path, server.bearer)).body);

beforeAll(async () => {
  const mentions = { public_url: 'https://box.test/signalbox', share_runs: true };
  project = await new TestProject({ config: { mentions, parallel: { max_workers: 1 } } }).init();
  engine = await openEngine({ dir: project.root, env: project.env });
  server = await startServe(project);
  const run = async (title, script, isThere) => {
    const id = await project.add(title, { labels: [] });
    project.script(id, script);
    await project.json('issue', 'label', id, '--add', 'ready');
    return until(() => {
      const found = engine.store.runs.latestOfItem('local', id);
      expect(isThere(found)).toBe(true);
      return found;
    });
  };
  const told = `${project.root}/a ${project.env.HOME}/b ${server.secret} /run/r9?token=${OTHER_TOKEN} \u001B[31m${KEY}`;
  const chatter = Array.from({ length: 200 }, (_, n) => say(`Line ${n}.`));
  done = await run(
    MARKUP,
    [
      say(`${MARKUP} \`${MARKUP}\``),
      say(KEY.replaceAll(/./g, '$&\0')),
      tool('Bash', { command: MARKUP }, told, true),
      edit('a.txt', `new ${MARKUP}\n\r${NOT_A_FILE}\n\u2028${NOT_A_FILE}\n`),
      step(),
      ...chatter,
      say('All done.'),
      result('All done.'),
    ],
    ({ outcome }) => outcome === 'completed',
  );
  withheld = await run('Leak', [edit('key.txt', `beside ${KEY}\n`), step(), result()], ({ secrets }) => !!secrets);
  live = await run('Wait', [edit('draft.txt'), gate('end'), result()], () => project.reached('end'));
  engine.store.runs.update(done.id, () => ({
    verdict: { verdict: 'NEEDS_CHANGES', head_sha: 'f'.repeat(40), evidence: [], findings: [FINDING] },
    job: { id: 'j1', workflow: 'bug_fix', heard: 1 },
    proof: { base: 'a', head: 'b', tests: [], baseWithTests: null, doubts: [], finding: 'no_test', output: '' },
  }));
});
afterAll(async () => {
  engine.close();
  await project.dispose();
});

test('lists runs a page at a time, behind the secret', async () => {
  for (const path of ['/runs', '/run/r1', '/api/runs', '/api/runs/r1'])
    expect((await ask(server, path)).status).toBe(401);
  const first = await json('/api/runs?limit=2');
  expect(first).toMatchObject({ runs: [{ id: withheld.id }, { id: live.id, outcome: null }], before: withheld.id });
  expect(await json(`/api/runs?before=${first.before}`)).toMatchObject({ runs: [{ costUsd: 0.01 }], before: null });
  expect((await json('/api/runs?limit=200')).runs).toHaveLength(3);
  for (const limit of [0, 201, 1e15]) expect((await json(`/api/runs?limit=${limit}`)).message).toContain('limit');
  expect((await ask(server, '/runs', server.bearer)).body).toContain(AS_TEXT);
  expect((await ask(server, '/run/r99', server.bearer)).status).toBe(404);

  const { headers } = await ask(server, `/run/r1?secret=${server.secret}&after=0`, { host: 'box.test' });
  expect(headers.location).toBe('./r1?after=0');
  expect(headers['set-cookie'][0]).toContain('Path=/signalbox/;');
});

test('shows a run as text with no secret, and a guest no path or other run either', async () => {
  const [own, guest] = [await ask(server, `/run/${done.id}`, server.bearer), await ask(server, shared(done))];
  for (const { body, headers } of [own, guest]) {
    for (const words of [
      `+new ${AS_TEXT}`,
      `${AS_TEXT} <code>${AS_TEXT}</code>`,
      FINDING.summary,
      'Unproven',
      'no test file',
      'Failing test (not announced)',
    ])
      expect(body).toContain(words);
    for (const words of ['<img', server.secret, KEY, '[31m', 'Line 199.', 'k\uFFFDk'])
      expect(body).not.toContain(words);
    expect(body.match(/(?<=<summary><code>).*?(?=<)/g)).toEqual(['a.txt']);
    expect(headers).toMatchObject({ 'referrer-policy': 'no-referrer', 'cache-control': 'no-store' });
    expect(headers.refresh).toBeUndefined();
  }
  expect(own.body).toContain(`${project.root}/a`);
  expect(guest.body).toContain('[project]/a ~/b');
  for (const words of [project.dir, OTHER_TOKEN]) expect(guest.body).not.toContain(words);
  const links = [...guest.body.matchAll(/href="(.*?)"/g)].map(([, href]) => href.replace('&amp;', '&'));
  expect(links).toEqual(['#changes', expect.stringMatching(/^\?token=\w+&after=\d+#transcript$/)]);
  const later = await ask(server, `/run/${done.id}${links[1].split('#')[0]}`);
  expect(later.body.match(/Line 199\.|All done\./g)).toEqual(['Line 199.', 'All done.']);
});

test('a live page refreshes itself, and shows a guest no unpublished diff', async () => {
  const guest = await ask(server, shared(live));
  expect(guest.headers.refresh).toBe('10');
  expect(guest.body).toContain('draft.txt');
  expect(guest.body).not.toContain('+work on');
  expect((await json(`/api/runs/${live.id}`)).changes.patch).toContain('+work on');
  expect((await ask(server, `${shared(live)}&refresh=off`)).headers.refresh).toBeUndefined();
});

test('work with a possible secret is kept from a guest, also once it is denied', async () => {
  const expectHidden = async () => {
    const { body } = await ask(server, shared(withheld));
    expect(body).toContain('may hold a secret');
    expect(body).not.toContain('beside');
  };
  await expectHidden();
  expect((await json(`/api/runs/${withheld.id}`)).changes.patch).toContain('+beside [redacted]');
  await project.json('deny', '--issue', withheld.item);
  await until(() => expect(engine.store.runs.get(withheld.id).outcome).toBe('killed'));
  await expectHidden();
});

test.skipIf(lacksBrowser())('a page is styled, accessible and no wider than a phone', async () => {
  const { page, errors } = await openBrowser(project, { ...PHONE, colorScheme: 'dark' });
  await page.goto(`http://127.0.0.1:${server.port}/runs?secret=${server.secret}`);
  const facts = await page.getByText(`${done.id} · issue`).boundingBox();
  expect(facts.width).toBeGreaterThan(0.8 * PHONE.viewport.width);
  await page.getByRole('link', { name: MARKUP }).click();
  await page.getByRole('heading', { name: 'Verdict' }).waitFor();
  const look = await page.evaluate('[getComputedStyle(document.body).backgroundColor, document.body.scrollWidth]');
  expect([look, errors]).toEqual([['rgb(16, 17, 20)', PHONE.viewport.width], []]);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
});

test('a token opens its own run alone, until sharing is switched off or the secret is replaced', async () => {
  const path = shared(done);
  const [, token] = path.split('=');
  expect(link(done)).toMatch(/^https:\/\/box\.test\/signalbox\/run\/r1\?token=\w{32}$/);
  expect(server.url).toContain('127.0.0.1');
  const answer = async (...args) => ask(server, ...args).then(({ status, body }) => ({ status, body }));
  const refused = await answer(`/run/r99?token=${token}`);
  expect(refused.status).toBe(401);
  for (const other of [`/run/${live.id}?token=${token}`, `${path}0`, '/run/r1?token='])
    expect(await answer(other)).toEqual(refused);
  for (const other of ['/?token=', '/runs?token=', '/api/runs/r1?token=', '/run/r1?secret='])
    expect((await answer(other + token)).status).toBe(401);

  rmSync(done.folder, { recursive: true });
  expect((await answer(path)).body).toContain('pruned');
  project.configure({ mentions: { share_runs: false } });
  expect([link(done), await answer(path)]).toEqual(['https://box.test/signalbox/run/r1', refused]);
  project.configure({ mentions: { share_runs: true } });
  await project.json('serve', '--rotate-secret');
  expect([await answer(path), (await answer(shared(done))).status]).toEqual([refused, 200]);
  project.configure({ mentions: { public_url: undefined } });
  expect(link(done)).toBeNull();
});
