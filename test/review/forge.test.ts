// What a remote forge can do to a review.
import { expect, test } from 'vitest';
import { newGithubProject } from '../support/github.ts';
import { REVIEWING, withReview } from './support.ts';

/** Pull request 2 is open, and has yet to be reviewed. */
async function opened(review = {}, beforehand = () => {}) {
  const site = await newGithubProject({ config: { review: { ...REVIEWING, ...review } } });
  const tools = await withReview(site.project);
  beforehand(site.github);
  await tools.api.work.dispatch({ id: site.addReady() });
  return { ...site, ...tools };
}

test('a READY holds only for the base that it was given against, and not after a restore', async () => {
  const { project, github, remote, api, drain, view } = await opened();
  await drain();
  remote('branch', 'other', 'main');
  github.retarget(2, 'other');
  await api.pulls.list();
  expect(await view('2')).toMatchObject({ state: 'reviewing', text: expect.stringContaining('now goes into other') });
  await drain();
  expect(github.statuses().map(({ state }) => state)).toEqual(['pending', 'success', 'pending', 'success']);

  await project.json('backup', `${project.dir}/backup`);
  await project.json('restore', `${project.dir}/backup`);
  expect((await project.json('pr', 'show', '2')).review.state).toBe('reviewing');
});

test('an approval that a lagging list hid at the verdict is still older than the verdict', async () => {
  const { github, api, drain, view } = await opened();
  github.setCollaborator('ana', 'write');
  github.setCheck(2, 'test');
  const lag = github.lag(() => github.requests.at(-1).path.endsWith('/reviews'));
  github.review(2, 'ana');
  await drain();
  lag.end();
  expect([(await view('2')).state, lag.lies() > 0]).toEqual(['ready', true]);
  await expect(api.pulls.merge({ id: '2' })).rejects.toThrow('re-approve');
  github.review(2, 'ana');
  expect(await api.pulls.merge({ id: '2' })).toMatchObject({ result: 'merged' });
});

test('a status that the token may not post holds up no other write, and is reported', async () => {
  const { project, api, drain, view } = await opened({ blocking: false }, (github) =>
    github.failNext(/POST .*statuses/, { status: 403, message: 'Resource not accessible', times: 99 }),
  );
  await drain();
  expect([(await view('2')).state, (await project.item('1')).labels]).toEqual(['ready', ['pr-pending-review']]);
  expect(JSON.stringify(await api.fleet.overview())).toMatch(/Tracker writes are waiting|Set the status/);
});

test('a tracker that cannot be read is no crash of the reviewer', async () => {
  const { github, drive, until, results, project } = await opened();
  // Each read is tried four times.
  github.failNext(/GET .*issues\/1\/comments/, { status: 503, times: 8 });
  drive();
  await until({ state: 'ready' }, '2');
  expect([await results('2'), (await project.runs()).map(({ outcome }) => outcome)]).toEqual([
    ['READY'],
    ['completed', 'refused', 'refused', 'completed'],
  ]);
});
