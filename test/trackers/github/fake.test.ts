import { describe, expect, test } from 'vitest';
import { OPENAPI_FILE } from '../../support/github-fake/openapi.ts';
import { lacksTestTool } from '../../support/outside.ts';
import { newPull, startGithub } from '../backends.ts';

async function startRaw() {
  const github = await startGithub();
  const { url, token } = github.fake;
  const send = async (method, path, body) => {
    const headers = { authorization: `Bearer ${token}`, 'x-github-api-version': '2022-11-28' };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    return { status: response.status, link: response.headers.get('link'), body: await response.json() };
  };
  return { ...github, send, takeViolations: () => github.fake.violations.splice(0).join('\n') };
}

describe.skipIf(lacksTestTool("GitHub's OpenAPI description", OPENAPI_FILE))('the OpenAPI check', () => {
  test('catches a wrong response, and closing the fake then throws', async () => {
    const { fake, send, takeViolations } = await startRaw();
    fake.addIssue();
    const { body } = await send('GET', '/repos/acme/shop/issues/1');
    expect(fake.violations).toEqual([]);
    const wrong = { ...body, title: undefined, state_reason: 'bored', user: { ...body.user, id: 'one' } };
    fake.failNext(/^GET/, { status: 200, body: wrong });
    await send('GET', '/repos/acme/shop/issues/1');
    await expect(fake.close()).rejects.toThrow("required property 'title'");
    const violations = takeViolations();
    expect(violations).toContain('response/state_reason must be equal to one of the allowed values');
    expect(violations).toContain('response/user/id must be integer');
  });

  test('catches a wrong request', async () => {
    const { fake, send, takeViolations } = await startRaw();
    fake.addIssue();
    await send('PATCH', '/repos/acme/shop/issues/1', { state: 'shut', stateReason: 'completed' });
    await send('GET', '/repos/acme/shop/issues?direction=up&limit=5');
    const violations = takeViolations();
    for (const problem of ['request/state', 'unknown field stateReason', 'parameter direction', 'parameter limit']) {
      expect(violations).toContain(problem);
    }
  });
});

test('the GraphQL check catches an unknown field', async () => {
  const { send, takeViolations } = await startRaw();
  const query = 'mutation { markPullRequestReadyForReview(input: { pullRequestId: "x" }) { pullRequest { draft } } }';
  await send('POST', '/graphql', { query });
  expect(takeViolations()).toContain('Cannot query field "draft"');
});

test("the fake keeps the rules of GitHub's that the client steers round", async () => {
  const { fake, send, commit } = await startRaw();
  const root = '/repos/acme/shop';
  for (let count = 0; count < 30; count++) fake.addIssue();
  commit();
  const openPull = () => send('POST', `${root}/pulls`, { title: 'Mend', head: 'agent/issue-1', base: 'main' });
  expect([(await openPull()).status, (await openPull()).status]).toEqual([201, 422]);
  const list = await send('GET', `${root}/issues`);
  expect([list.body.length, 'pull_request' in list.body[0]]).toEqual([30, true]);
  expect(list.link).toContain('page=2>; rel="next"');
  expect((await send('DELETE', `${root}/issues/1/labels/ready`)).status).toBe(404);
  expect((await send('POST', `${root}/issues/1/comments`, { body: 'x'.repeat(65_537) })).status).toBe(422);
});

test('a merge in the fake is a real one, and closes the issue that the body names', async () => {
  const { fake, forge, commit, git } = await startGithub();
  fake.addIssue();
  const headSha = commit();
  fake.mergePull((await forge.open(newPull({ body: 'Closes #1' }))).id);
  expect(git('rev-parse', 'main^2')).toBe(headSha);
  expect(fake.issue(1)).toMatchObject({ state: 'closed', stateReason: 'completed' });
});
