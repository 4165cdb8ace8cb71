import { spawnSync } from 'node:child_process';
import { CLI } from '../support/project.ts';
import { launchesIn } from './diary.ts';
import { withApi } from './operator.ts';

/** What the forge and the agents show at this moment. */
export function lookAround({ github, diary }) {
  const entries = diary.read();
  return { entries, launches: launchesIn(entries), issues: github.issues(), pulls: github.pulls() };
}

/** What the product has begun and not finished. */
export async function unsettledIn(site) {
  const claims = site.git(site.bare, 'for-each-ref', '--format=the claim %(refname)', 'refs/signalbox/claims');
  return withApi(site, (_, store) => {
    const tracker = store.runs.list({ limit: 1 })[0]?.tracker ?? '';
    return [
      ...store.runs.live().map(({ id, phase }) => `run ${id}, ${phase}`),
      ...store.runs.dueForPruning(Date.now() + site.offsetMs).map(({ id }) => `the worktree of ${id}`),
      ...store.checks.running().map(({ id }) => `check ${id}`),
      ...store.outbox.all(tracker).map(({ item, write, error }) => `a ${write.kind} for #${item} (${error})`),
      ...[...store.jobs.live(tracker), ...store.jobs.untold(tracker)].map(({ id }) => `job ${id}`),
      ...store.pulls
        .open(tracker)
        .filter(({ id }) => site.github.pull(id).state !== 'open')
        .map(({ id }) => `the end of pull request #${id}`),
      ...Object.entries(store.settings.get('driverProblems') ?? {}).map(([task, { message }]) => `${task}: ${message}`),
      ...claims.split('\n').filter(Boolean),
    ];
  });
}

/** Git's objects, and the product's books, which are to be held against the rest. */
export async function readBooks(site) {
  const { root, bare, env, git } = site;
  const json = (...args) =>
    JSON.parse(
      spawnSync(process.execPath, [CLI, ...args, '--json'], {
        cwd: root,
        env: { ...env, ...site.clockEnv },
        encoding: 'utf8',
      }).stdout,
    );
  const reachable = (cwd) => git(cwd, 'rev-list', '--objects', '--no-object-names', '--glob=refs/*').split('\n');
  return {
    objects: new Set([...reachable(root), ...reachable(bare)]),
    commitsOnMain: Number(git(bare, 'rev-list', '--count', '--first-parent', 'main')) - 1,
    verified: json('audit', 'verify'),
    report: json('report'),
    ...(await withApi(site, (_, store) => ({
      runs: store.runs.list({ limit: 1e6 }),
      audit: store.audit.after(0, 1e6),
    }))),
  };
}
