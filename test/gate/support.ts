import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished } from 'vitest';
import { bareProject, openApi } from '../support/fixtures.ts';
import { startGithubFake } from '../support/github-fake/index.ts';

export const BRANCH = 'agent/issue-1';

/** An item with an open pull request on the local forge, as a finished run leaves them. */
export function localPull({ config = {}, files = {}, ...options } = {}) {
  return openPull(bareProject({ config, files }), options);
}

/** The same on the GitHub fake. `ana` can push, and the token's account, `operator`, is the author. */
export async function githubPull({ config = {}, ...options } = {}) {
  const project = bareProject({ config });
  const bare = project.addRemote();
  const github = await startGithubFake({ bareRepo: bare });
  onTestFinished(() => github.close());
  github.setCollaborator('ana', 'write');
  project.env.GITHUB_TOKEN = github.token;
  project.configure({
    project: { repo: github.repo },
    tracker: { type: 'github', api_url: github.url, poll_seconds: 0.1 },
  });
  return { ...(await openPull(project, { ...options, bare })), github };
}

async function openPull(project, { work = { 'work.txt': 'work\n' }, draft = false, bare = null, clock = Date.now }) {
  const { engine, api } = await openApi(project, { clock });
  engine.store.settings.set('trusted', true);
  const { tracker, forge } = await engine.connect();
  const gitIn =
    (dir) =>
    (...args) =>
      execFileSync('git', ['-C', dir, ...args], { env: project.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  // On GitHub the work is in a clone of its own, so that the project has to fetch it.
  const dir = join(project.dir, 'work');
  if (bare) project.git('clone', '--quiet', bare, dir);
  else project.git('worktree', 'add', '--quiet', '--detach', dir);
  const [inWork, onForge] = [gitIn(dir), gitIn(bare ?? project.root)];
  inWork('switch', '--quiet', '--create', BRANCH);
  const push = (files = { 'more.txt': 'more\n' }, message = 'Work') => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), content);
    }
    inWork('add', '--all', '--force');
    inWork('commit', '--quiet', '--author=Agent <agent@example.com>', `--message=${message}`);
    if (bare) inWork('push', '--quiet', 'origin', BRANCH);
    return inWork('rev-parse', 'HEAD');
  };
  const head = push(work);
  const item = (await tracker.create({ title: 'Mend the cart', body: '', labels: [] })).id;
  const pull = await forge.open({ branch: BRANCH, base: 'main', title: 'Mend the cart', body: '', draft, reuse: null });
  engine.store.pulls.put(tracker.key, { ...pull, item });
  const { id } = pull;
  const main = () => onForge('rev-parse', 'main');

  return {
    project,
    engine,
    api,
    tracker,
    forge,
    id,
    item,
    head,
    push,
    inWork,
    onForge,
    main,
    drive: () => engine.drive({ scope: 'named', command: 'test' }),
    merge: (terms = {}) => api.pulls.merge({ id, ...terms }),
    stored: () => engine.store.pulls.get(tracker.key, id),
    decisions: () => engine.store.pulls.decisions(tracker.key, id),
    audit: () => auditOf(project),
    /** Expects a refusal that leaves the base, the pull request and the item's order as they were. Returns its words. */
    refusal: async (terms = {}) => {
      const before = main();
      const error = await api.pulls.merge({ id, ...terms }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(Error);
      expect(main()).toBe(before);
      expect(engine.store.pulls.decisions(tracker.key, id).order).toBeNull();
      expect(auditOf(project).at(-1)).toMatchObject({ event: 'merge.refused', actor: 'ana via console', pull: id });
      return `${error.message}\n${error.data.fix}`;
    },
  };
}

function auditOf(project) {
  const db = new Database(join(project.stateDir, 'signalbox.db'), { readonly: true });
  const rows = db.prepare('SELECT actor, event, payload FROM audit_events ORDER BY id').all();
  db.close();
  return rows.map(({ payload, ...row }) => ({ ...JSON.parse(payload), ...row }));
}
