import type { Git } from '../../git/git.ts';
import { isAncestor, listBranches, resolveCommit } from '../../git/refs.ts';
import type { LabelChange, Pull } from '../../model/item.ts';
import { applyChange } from '../../model/labels.ts';
import { TrackerError } from '../../model/problem.ts';
import type { LocalPull } from '../../store/local.ts';
import type { Store } from '../../store/store.ts';
import type { Forge, NewPull } from '../tracker.ts';

/** A pull request here is a branch. Merging it with git merges it, and deleting it closes it. */
export class LocalForge implements Forge {
  readonly remote = null;
  readonly runsChecks = false;
  readonly #store: Store;
  readonly #git: Git;
  /** The commits at which each pull request was last looked at, so that an idle poll runs git once. */
  readonly #seen = new Map<string, string>();

  constructor(store: Store, git: Git) {
    this.#store = store;
    this.#git = git;
  }

  async open({ branch, base, title, body, draft, reuse }: NewPull): Promise<Pull> {
    const headSha = await resolveCommit(this.#git, `refs/heads/${branch}`);
    if (headSha === null)
      throw new TrackerError('rejected', `There is no branch ${branch} to open a pull request for.`);
    const { local } = this.#store;
    const fields = { branch, base, headSha, title, body };
    return this.#store.transaction(() => {
      const open = local.openPulls().find((pull) => pull.id === reuse || pull.branch === branch);
      if (open) return this.#update(open.id, () => ({ ...fields, draft: draft && open.draft }));
      return withoutBase(local.insertPull({ ...fields, draft, state: 'open', labels: [], url: null }));
    });
  }

  async findOpen(branch: string): Promise<Pull | null> {
    const pull = this.#store.local.openPulls().find((open) => open.branch === branch);
    return pull ? withoutBase(pull) : null;
  }

  async read(ids: string[]): Promise<Pull[]> {
    const pulls = ids.flatMap((id) => this.#store.local.pull(id) ?? []);
    const branches = pulls.some((pull) => pull.state === 'open')
      ? await listBranches(this.#git)
      : new Map<string, string>();
    const current: Pull[] = [];
    for (const pull of pulls)
      current.push(pull.state === 'open' ? await this.#follow(pull, branches) : withoutBase(pull));
    return current;
  }

  async relabel(id: string, change: LabelChange): Promise<void> {
    this.#update(id, (pull) => ({ labels: applyChange(pull.labels, change) }));
  }

  async markReady(id: string): Promise<void> {
    const pull = this.#store.local.pull(id);
    if (pull && this.#isTaken(pull) && !(await isAncestor(this.#git, pull.headSha, `refs/heads/${pull.branch}`))) {
      throw new TrackerError(
        'rejected',
        `${pull.branch} was reset by a later run, and no longer holds this draft.`,
        `Restore it with git branch --force ${pull.branch} ${pull.headSha}, or retry the item.`,
      );
    }
    this.#update(id, () => ({ draft: false }));
  }

  async close(id: string): Promise<void> {
    this.#update(id, (pull) => (pull.state === 'open' ? { state: 'closed' } : {}));
  }

  async #follow(pull: LocalPull, branches: Map<string, string>): Promise<Pull> {
    const [tip, base] = [branches.get(pull.branch), branches.get(pull.base)];
    const isTaken = this.#isTaken(pull);
    const seen = `${pull.headSha} ${isTaken} ${tip} ${base}`;
    if (this.#seen.get(pull.id) === seen) return withoutBase(pull);
    const inBase = async (sha: string): Promise<boolean> => base !== undefined && isAncestor(this.#git, sha, base);
    // A reset to the base is neither a new head nor a merge.
    const wasReset = tip !== undefined && (await inBase(tip)) && !(await isAncestor(this.#git, pull.headSha, tip));
    const headSha = tip === undefined || isTaken || wasReset ? pull.headSha : tip;
    const state = (await inBase(headSha)) ? 'merged' : tip === undefined ? 'closed' : 'open';
    if (state === 'open') this.#seen.set(pull.id, seen);
    else this.#seen.delete(pull.id);
    return this.#update(pull.id, (now) =>
      now.headSha === pull.headSha && now.state === 'open' ? { headSha, state } : {},
    );
  }

  /** A draft's branch is where its item's next run works. What that leaves there unpublished is not the draft's. */
  #isTaken({ id, draft }: LocalPull): boolean {
    const item = draft ? this.#store.pulls.get('local', id)?.item : undefined;
    return item !== undefined && this.#store.runs.latestOfItem('local', item)?.pull !== id;
  }

  #update(id: string, change: (pull: LocalPull) => Partial<LocalPull>): Pull {
    return this.#store.transaction(() => {
      const pull = this.#store.local.pull(id);
      if (!pull) throw new TrackerError('rejected', `There is no pull request #${id}.`, 'See signalbox pr list.');
      const changed = { ...pull, ...change(pull) };
      this.#store.local.putPull(changed);
      return withoutBase(changed);
    });
  }
}

function withoutBase({ base: _base, ...pull }: LocalPull): Pull {
  return pull;
}
