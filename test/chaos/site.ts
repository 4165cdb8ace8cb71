import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { stringify } from 'smol-toml';
import { shellQuote } from '../../main/model/text.ts';
import { startGithubFake } from '../support/github-fake/index.ts';
import { cleanEnvironment } from '../support/project.ts';
import { Diary } from './diary.ts';

export const CAPS = { micros: 1_000_000, steps: 12 };

/** The words that start a program in a mount namespace of its own. Null where this machine allows none. */
export function ownNamespace(dir) {
  const ways = [['--mount'], ['--mount', '--user', '--map-root-user']].map((flags) => ['unshare', ...flags]);
  const works = ([file, ...flags]) => spawnSync(file, [...flags, 'mount', '-t', 'tmpfs', 'chaos', dir]).status === 0;
  return ways.find(works) ?? null;
}

/**
 * One episode's project. The clone, its store, its worktrees and its temporary files are under `disk`, which with
 * `hasOwnDisk` is a small file system. The remote and the diary are beside that.
 */
export async function buildSite({ dir, hasOwnDisk, isSlice }, random) {
  const [disk, bare] = [join(dir, 'disk'), join(dir, 'origin.git')];
  const root = join(disk, 'the shop');
  mkdirSync(disk);
  if (hasOwnDisk) execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=64m', 'chaos', disk]);
  for (const folder of [join(root, 'work'), join(disk, 'tmp')]) mkdirSync(folder, { recursive: true });
  const github = await startGithubFake({ bareRepo: bare });
  github.setCollaborator('ana', 'write');
  const env = { ...cleanEnvironment(disk), TMPDIR: join(disk, 'tmp'), GITHUB_TOKEN: github.token };
  const git = (cwd, ...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  writeFileSync(join(root, 'signalbox.toml'), stringify(configFor(dir, github, random)));
  writeFileSync(join(root, 'work/README'), 'Each turn adds a file here.\n');
  git(root, 'init', '--quiet', '--initial-branch=main');
  git(root, 'add', '--all');
  git(root, 'commit', '--quiet', '--message=Open the shop');
  git(root, 'clone', '--quiet', '--bare', root, bare);
  git(root, 'remote', 'add', 'origin', bare);

  const site = {
    dir,
    disk,
    root,
    bare,
    env,
    git,
    github,
    hasOwnDisk,
    isSlice,
    diary: new Diary(dir),
    offsetMs: 0,
    latestOffsetMs: 0,
    /** For the product's processes, which then live by the clock that `setClock` moves. */
    clockEnv: {
      NODE_OPTIONS: `--import=${pathToFileURL(join(import.meta.dirname, 'clock.mjs')).href}`,
      CHAOS_CLOCK: join(dir, 'clock'),
    },
    setClock(offsetMs) {
      Object.assign(site, { offsetMs, latestOffsetMs: Math.max(site.latestOffsetMs, offsetMs) });
      writeFileSync(join(dir, 'clock.new'), String(offsetMs));
      renameSync(join(dir, 'clock.new'), join(dir, 'clock'));
    },
    /** Those that name the episode's folder, as every keeper, agent, agent's child and git of this project does. */
    async processes() {
      const { stdout } = await promisify(execFile)('ps', ['-axww', '-o', 'pid=,stat=,args='], { maxBuffer: Infinity });
      return [...stdout.matchAll(/^ *(\d+) +[^Z ]\S* +(.*)$/gm)]
        .map(([, pid, command]) => ({ pid: Number(pid), command }))
        .filter(({ pid, command }) => `${command}/`.includes(`${dir}/`) && pid !== process.pid);
    },
    /** The small disk goes with this process, so what is on it is copied to the same place outside. */
    keepDisk() {
      if (!hasOwnDisk) return;
      cpSync(disk, `${disk}.kept`, { recursive: true });
      execFileSync('umount', ['--lazy', disk]);
      rmdirSync(disk);
      renameSync(`${disk}.kept`, disk);
    },
  };
  site.setClock(0);
  return site;
}

function configFor(dir, github, random) {
  const agent = [process.execPath, join(import.meta.dirname, 'agent.mjs'), dir];
  return {
    project: { repo: github.repo },
    tracker: { type: 'github', api_url: github.url, poll_seconds: 1 },
    agent: {
      runner: 'command',
      command: { argv: agent },
      max_budget_usd: CAPS.micros / 1e6,
      max_steps: CAPS.steps,
      stop_grace_seconds: 0.3,
      pass_env: ['NODE_OPTIONS', 'CHAOS_CLOCK'],
    },
    parallel: { max_workers: 5 },
    // The caps are under test. Nothing else is to hold work back.
    budget: { per_issue_usd: 1000, daily_usd: 10_000, weekly_usd: 10_000 },
    breaker: { cost_anomaly_factor: 0 },
    retry: { backoff_base_seconds: 0.3 },
    // With no reserve, work is begun on a disk that is full already.
    branches: { min_free_gb: random.pick([0, 0.002]) },
    commands: { verify_loop: agent.map(shellQuote).join(' ') },
    review: { adversarial: true, scope: 'all', max_rounds: 1, max_review_usd: 1000 },
    mentions: { enabled: true },
  };
}
