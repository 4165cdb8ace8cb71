import { randomBytes } from 'node:crypto';
import { existsSync, statfsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { defaultConfig } from '../config/layers.ts';
import { dataDir } from '../config/user-dirs.ts';
import { projectKey } from '../executors/markers.ts';
import { DAY, type Instant } from '../model/time.ts';
import type { Context, Project } from './project.ts';

type Site = Pick<Context, 'config' | 'env' | 'root' | 'store'>;

/** Where one run or check keeps its logs and its worktree. The random part keeps a new store clear of an old one's. */
export function placesFor(
  context: Context,
  id: string,
  name: string,
  isOutside = false,
): { folder: string; worktree: string } {
  const { config, store } = context;
  const unique = `${id}-${randomBytes(3).toString('hex')}`;
  const logs = config.logging.dir === undefined ? join(store.dir, 'runs') : fromRoot(context, config.logging.dir);
  return { folder: join(logs, unique), worktree: join(worktreesDir(context, isOutside), `${name}-${unique}`) };
}

/** When a worktree that is kept from now on is due to be removed. */
export function keptUntil({ configSource, clock }: Project): Instant {
  return Math.round(clock() + (configSource.peek().config ?? defaultConfig()).branches.keep_failed_days * DAY);
}

/** What is wrong, if the disk is too full for another worktree. */
export function diskShortage(context: Site): string | null {
  const wantedGb = context.config.branches.min_free_gb;
  let dir = worktreesDir(context);
  while (!existsSync(dir)) dir = dirname(dir);
  const { bavail, bsize } = statfsSync(dir);
  const freeGb = (bavail * bsize) / 1e9;
  return freeGb < wantedGb ? `Only ${freeGb.toFixed(1)} GB of disk is free; branches.min_free_gb is ${wantedGb}` : null;
}

/** Spare worktrees give way when the disk is short. */
export function sparesAllowed(project: Project): number {
  const config = project.configSource.peek().config ?? defaultConfig();
  return diskShortage({ ...project, config }) === null ? config.branches.spare_worktrees : 0;
}

/** A folder of this project's own, even where several share one base. The configured base may be inside the repository. */
export function worktreesDir(context: Site, isOutside = false): string {
  const { config, env, root, store } = context;
  const { worktree_base } = config.branches;
  const base =
    worktree_base === undefined || isOutside ? join(dataDir(env), 'worktrees') : fromRoot(context, worktree_base);
  return join(base, `${basename(root)}${suffixOf(store.dir)}`);
}

/** A store that was copied or restored from another clone names that clone's folders, which are not ours to delete. */
export function isOwnWorktree(stateDir: string, worktree: string): boolean {
  return dirname(worktree).endsWith(suffixOf(stateDir));
}

function suffixOf(stateDir: string): string {
  return `-${projectKey(stateDir).slice(0, 6)}`;
}

export function fromRoot({ root, env }: Site, path: string): string {
  return resolve(
    root,
    path.replace(/^~(?=$|[/\\])/, () => env.HOME ?? homedir()),
  );
}
