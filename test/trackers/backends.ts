import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import os, { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { Git } from '../../main/git/git.ts';
import { TrackerError } from '../../main/model/problem.ts';
import { openStore } from '../../main/store/store.ts';
import { openGithub } from '../../main/trackers/github/index.ts';
import { openLocal } from '../../main/trackers/local/index.ts';
import { lacksGitea } from '../support/gitea.ts';
import { startGithubFake } from '../support/github-fake/index.ts';
import { lacksLinearSchema, startLinear } from '../support/linear.ts';
import { startGitea } from './gitea/backend.ts';

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.invalid',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.invalid',
};

/**
 * Each gives `tracker`, `forge`, `commit(branch)`, `deleteBranch(branch)`, `merge(pull)` and `tip()` of main, for one
 * test. One with accounts also gives `website`, to act as `reviewer` would there.
 * `missing` is an id of its own form that no item has, and `grainMs` is how finely it keeps times.
 */
export const BACKENDS = [
  { name: 'local', start: startLocal },
  { name: 'GitHub', start: () => startGithub(), feedback: true },
  { name: 'GitHub Enterprise Server', start: () => startGithub({ enterprise: true }) },
  { name: 'GitHub without drafts', start: () => startGithub({ settings: { drafts: false } }), forgeOnly: true },
  { name: 'Gitea', start: () => startGitea(), skip: lacksGitea, grainMs: 1000, pageSize: 50, feedback: true },
  {
    name: 'Linear',
    start: () => startLinear('local'),
    skip: lacksLinearSchema,
    trackerOnly: true,
    missing: 'SFD-7777',
  },
];

export const newItem = (fields = {}) => ({ title: 'Mend the cart', body: 'It leaks.', labels: [], ...fields });

export const newPull = (fields = {}) => ({
  branch: 'agent/issue-1',
  base: 'main',
  title: 'Mend the cart',
  body: 'The report.',
  draft: false,
  reuse: null,
  ...fields,
});

/** The `TrackerError` that a call fails with. */
export async function failureOf(call) {
  const error = await call.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TrackerError);
  return error;
}

async function startLocal() {
  const { dir, git, ...branches } = makeRepository();
  const store = openStore(join(dir, 'state'));
  onTestFinished(() => store.close());
  // Every reading differs, so that an order by time is one order.
  let now = Date.now();
  const backend = openLocal({ store, git: new Git(dir, GIT_ENV), clock: () => now++ });
  return { ...backend, ...branches, git, merge: (pull) => git('update-ref', 'refs/heads/main', pull.headSha) };
}

export async function startGithub({ enterprise = false, settings = {}, ...options } = {}) {
  const { dir, ...repository } = makeRepository();
  const fake = await startGithubFake({ bareRepo: dir, enterprise });
  onTestFinished(() => fake.close());
  Object.assign(fake.settings, settings);
  // These two keep the machine's own gh and stored login out of reach.
  const env = { PATH: join(dir, 'bin'), SIGNALBOX_HOME: join(dir, 'home'), GITHUB_TOKEN: fake.token };
  const open = (more = {}) => openGithub({ repo: fake.repo, apiUrl: fake.url, remote: 'origin', env, ...more });
  /** The requests that `act` causes. */
  const during = async (act) => {
    const start = fake.requests.length;
    await act();
    return fake.requests.slice(start);
  };
  const writes = () => fake.requests.filter(({ method }) => method !== 'GET');
  const website = {
    comment: (id, body) => fake.addComment(id, body, 'reviewer'),
    review: (id, verdict, body) => fake.review(id, 'reviewer', verdict, body),
    addThread: (id, body, path) => fake.addThread(id, body, { path }),
    replyToThread: fake.replyToThread,
    resolveThread: fake.resolveThread,
    requireStatus: (context) => fake.requireChecks([context]),
    countStatuses: (head) => fake.statuses(head).length,
  };
  return {
    ...open(options),
    ...repository,
    website,
    fake,
    env,
    open,
    during,
    writes,
    merge: ({ id }) => fake.mergePull(id),
  };
}

function makeRepository() {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-trackers-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const git = (...args) => execFileSync('git', ['-C', dir, ...args], { env: GIT_ENV, encoding: 'utf8' }).trim();
  git('init', '--quiet', '--bare', '--template=', '--initial-branch=main');
  const tree = git('mktree');
  const tips = new Map();
  const commit = (branch = 'agent/issue-1') => {
    const parent = tips.get(branch) ?? tips.get('main');
    const sha = git('commit-tree', tree, ...(parent ? ['-p', parent] : []), '-m', `Change ${branch}`);
    git('update-ref', `refs/heads/${branch}`, sha);
    tips.set(branch, sha);
    return sha;
  };
  commit('main');
  const tip = () => git('rev-parse', 'main');
  return { dir, git, commit, tip, deleteBranch: (branch) => git('update-ref', '-d', `refs/heads/${branch}`) };
}

/** For the rest of the test, all that has happened so far is too long ago for a forge's reads to lag behind it. */
export function outwaitLag() {
  const uptime = os.uptime;
  const later = vi.spyOn(os, 'uptime').mockImplementation(() => uptime() + 60);
  onTestFinished(() => later.mockRestore());
}
