import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { containerUser, type Mounts } from '../executors/mounts.ts';
import type { Cargo } from '../model/pod.ts';
import { hasCode } from '../model/problem.ts';
import type { Terms } from './terms.ts';

/** What a clone was found to hold that a worktree cannot show. */
export interface Findings {
  /** Why its state cannot be published as it is. */
  flaw: string | null;
  /** Submodules and other repositories inside it that hold work. */
  nested: string[];
  /** The refs to which work on other branches and in stashes was saved. */
  strays: string[];
}

export interface BoxState extends Findings {
  terms: Terms;
  /** What the worktree held when it and the clone were last alike. */
  head: string;
  tree: string;
  /** The clone may hold work that the worktree does not. */
  isAhead: boolean;
}

/**
 * The folder beside a confined run's worktree. It holds what its containers mount, and a state that they cannot see.
 * Once a container has had the clone, no program of this machine is run in it.
 */
export class Box {
  readonly dir: string;
  readonly mounts: Mounts;

  constructor(worktree: string) {
    this.dir = `${worktree}.sandbox`;
    this.mounts = { workspace: join(this.dir, 'clone'), home: join(this.dir, 'home'), kit: join(this.dir, 'kit') };
  }

  /** Makes it anew. Only the home that a pod has left is kept. */
  async reset(): Promise<void> {
    await rm(join(this.dir, 'state.json'), { force: true });
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.dir))
      if (name !== ('home.tar.gz' satisfies Cargo)) await removeFolder(join(this.dir, name));
    mkdirSync(this.mounts.home);
  }

  /** For a clone that has been packed for a pod. */
  async emptyClone(): Promise<void> {
    for (const name of readdirSync(this.mounts.workspace)) await removeFolder(join(this.mounts.workspace, name));
  }

  /** Null until the clone is whole, and once it has been removed. */
  state(): BoxState | null {
    const path = join(this.dir, 'state.json');
    return existsSync(path) && existsSync(this.mounts.workspace)
      ? (JSON.parse(readFileSync(path, 'utf8')) as BoxState)
      : null;
  }

  setState(state: BoxState): void {
    writeFileSync(join(this.dir, 'state.tmp'), JSON.stringify(state), { flush: true });
    renameSync(join(this.dir, 'state.tmp'), join(this.dir, 'state.json'));
  }

  /** Deletes it without a look. No container may have it. */
  async remove(): Promise<void> {
    await rm(join(this.dir, 'state.json'), { force: true });
    await removeFolder(this.dir);
  }
}

/** Gives folders that no container has had yet to the containers' user, where that is not the operator. */
export async function handOver(...folders: string[]): Promise<void> {
  const { uid, gid } = containerUser();
  if (process.getuid?.() === 0) await execa('chown', ['-hR', `${uid}:${gid}`, ...folders]);
}

/** Neither step follows a link. Tools leave read-only folders, such as Go's cache of modules. */
export async function removeFolder(dir: string): Promise<void> {
  try {
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    await execa('chmod', ['-R', 'u+rwX', dir], { reject: false });
    await rm(dir, { recursive: true, force: true });
  }
}
