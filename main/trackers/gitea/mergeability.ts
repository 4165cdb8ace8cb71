import type { Git } from '../../git/git.ts';
import { mergeTrees } from '../../git/merge.ts';
import { obtainCommit } from '../../git/obtain.ts';
import type { Obstacle } from '../../model/merging.ts';
import { problemOf, TrackerError } from '../../model/problem.ts';
import { type Clock, type Instant, MINUTE } from '../../model/time.ts';
import type { PullPayload } from './payloads.ts';

export const STILL_COMPUTING = { message: 'Gitea is still working out whether it merges.', fix: null };

const PATIENCE_MS = 2 * MINUTE;

/** Gitea says "not mergeable" alike of a conflict, a draft, and one that it has yet to try. Git tells them apart. */
export class Mergeability {
  readonly #git: Git;
  readonly #remote: string;
  readonly #clock: Clock;
  readonly #tried = new Map<number, { commits: string; conflicts: boolean; at: Instant }>();

  constructor(git: Git, remote: string, clock: Clock) {
    this.#git = git;
    this.#remote = remote;
    this.#clock = clock;
  }

  async obstacleOf({ number, mergeable, draft, base, head }: PullPayload): Promise<Obstacle | null> {
    if (mergeable) {
      this.#tried.delete(number);
      return null;
    }
    const commits = `${base.sha} ${head.sha} ${draft}`;
    let tried = this.#tried.get(number);
    if (tried?.commits !== commits) {
      tried = { commits, conflicts: await this.#conflicts(base.sha, head.sha), at: this.#clock() };
      this.#tried.set(number, tried);
    }
    const fix = updateFrom(base.label, head.label);
    if (tried.conflicts) return { kind: 'lasting', isConflict: true, message: `It conflicts with ${base.label}.`, fix };
    if (draft) return null;
    if (Math.abs(this.#clock() - tried.at) < PATIENCE_MS) return { kind: 'passing', ...STILL_COMPUTING };
    return { kind: 'passing', message: 'Gitea goes on saying that it does not merge, though git merges it.', fix };
  }

  async #conflicts(base: string, head: string): Promise<boolean> {
    try {
      for (const sha of [base, head]) await obtainCommit(this.#git, this.#remote, sha);
      return (await mergeTrees(this.#git, base, head)).conflicts.length > 0;
    } catch (error) {
      const { message, fix } = problemOf(error);
      throw new TrackerError('unavailable', `Whether it conflicts cannot be worked out. ${message}`, fix);
    }
  }
}

export function updateFrom(base: string, branch: string): string {
  return `Merge ${base} into ${branch}, and approve the new head.`;
}
