import { expect, test } from 'vitest';
import { openApi } from '../support/fixtures.ts';
import { newGithubProject } from '../support/github.ts';
import { outwaitLag } from '../trackers/backends.ts';

const LABELLING = /^POST .*\/1\/labels$/;

async function askForLoop(arrange) {
  const { project, github } = await newGithubProject({ config: { commands: { verify_loop: 'true' } } });
  github.addIssue({ title: 'Work' });
  const { api } = await openApi(project);
  arrange(github);
  await expect(api.loops.start({ id: '1', budgetUsd: 0.5 })).rejects.toThrow(/cannot be reached|refused the request/);
  return { project, api };
}

test('an item that was queued, though the reply was lost, runs with the cap and the gate that were asked for', async () => {
  const { project, api } = await askForLoop((github) => github.dropNextReply(LABELLING));
  await project.json('run', '--drain');
  expect(await api.runs.get({ id: 'r1' })).toMatchObject({ loop: { id: 'l1' }, caps: { budgetMicros: 500_000 } });
});

test('choices that the tracker refused to queue do not come back with a later label', async () => {
  const { project, api } = await askForLoop((github) => github.failNext(LABELLING, { status: 422 }));
  await api.items.label({ id: '1', add: ['ready'] });
  await project.json('run', '--drain');
  expect(await api.runs.get({ id: 'r1' })).toMatchObject({ purpose: 'issue', caps: { budgetMicros: 10_000_000 } });
});

test("an operator's command waits out the doubt over a comment that never arrived", async () => {
  const { project, github } = await newGithubProject();
  github.addIssue({ title: 'Work', labels: ['agent-failed'] });
  const { api, engine } = await openApi(project);
  const { tracker, store } = await engine.connect();
  github.failNext(/^POST .*comments$/, { status: 502 });
  await expect(tracker.commentOnce('1', 'Failed.', 'Failed')).rejects.toThrow('is failing');
  store.outbox.add(tracker.key, '1', { kind: 'comment', body: 'Failed.', marker: 'Failed' });
  const retrying = api.items.retry({ ids: ['1'], mode: 'scratch' });
  await expect.poll(() => store.outbox.all(tracker.key)[0]?.error).toContain('not known yet');
  outwaitLag();
  await retrying;
  expect([github.issue(1).labels, github.comments(1).length]).toEqual([['ready'], 1]);
});
