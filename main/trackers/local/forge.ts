import { advanceBranch } from '../../git/advance.ts';
import type { Git } from '../../git/git.ts';
import { commitMerge } from '../../git/merge.ts';
import { findBranches, isAncestor, listBranches, resolveCommit } from '../../git/refs.ts';
import type { Remark } from '../../model/feedback.ts';
import type { LabelChange, Pull } from '../../model/item.ts';
import { applyChange } from '../../model/labels.ts';
import { bareInspection, type Inspection } from '../../model/merging.ts';
import { TrackerError } from '../../model/problem.ts';
import type { LocalPull } from '../../store/local.ts';
import type { Store } from '../../store/store.ts';
import { requirePinned } from '../pinned.ts';
import type { Alongside, Forge, MergeAnswer, MergeRequest, NewPull } from '../tracker.ts';
import { findObstacle } from './merging.ts';

/** A pull request here is a branch. Merging it with git merges it, and deleting it closes it. */
export class LocalForge implements Forge {
  readonly remote = null;
  readonly runsChecks = false;
  readonly hasAccounts = false;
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
      const reused = reuse === null ? null : local.pull(reuse);
      const open = reused?.state === 'open' ? reused : local.openPullOn(branch);
      if (open) return this.#update(open.id, () => ({ ...fields, draft: draft && open.draft }));
      return toPull(local.insertPull({ ...fields, draft, state: 'open', labels: [], url: null }));
    });
  }

  async findOpen(branch: string): Promise<Pull | null> {
    const pull = this.#store.local.openPullOn(branch);
    return pull ? toPull(pull) : null;
  }

  async read(ids: string[]): Promise<Pull[]> {
    const pulls = ids.flatMap((id) => this.#store.local.pull(id) ?? []);
    const names = pulls.flatMap(({ state, branch, base }) => (state === 'open' ? [branch, base] : []));
    if (names.length === 0) return pulls.map(toPull);
    const branches = await findBranches(this.#git, [...new Set(names)]);
    // When a base moves, git is asked once about all its pull requests.
    const merged = new Map<string, Map<string, string>>();
    const isAhead = async ({ branch, headSha }: LocalPull, base: string): Promise<boolean> => {
      if (pulls.length === 1) return !(await isAncestor(this.#git, headSha, base));
      if (!merged.has(base)) merged.set(base, await listBranches(this.#git, base));
      return !merged.get(base)?.has(branch);
    };
    const current: Pull[] = [];
    for (const pull of pulls)
      current.push(pull.state === 'open' ? await this.#follow(pull, branches, isAhead) : toPull(pull));
    return current;
  }

  async relabel(id: string, change: LabelChange): Promise<void> {
    this.#update(id, (pull) => ({ labels: applyChange(pull.labels, change) }));
  }

  async markReady(id: string, alongside?: Alongside): Promise<void> {
    const pull = this.#store.local.pull(id);
    if (pull && this.#isTaken(pull) && !(await isAncestor(this.#git, pull.headSha, `refs/heads/${pull.branch}`))) {
      throw new TrackerError(
        'rejected',
        `${pull.branch} was reset by a later run, and no longer holds this draft.`,
        `Restore it with git branch --force ${pull.branch} ${pull.headSha}, or retry the item.`,
      );
    }
    this.#update(id, () => ({ draft: false }), alongside);
  }

  async close(id: string, alongside?: Alongside): Promise<void> {
    this.#update(id, (pull) => (pull.state === 'open' ? { state: 'closed' } : {}), alongside);
  }

  async account(): Promise<null> {
    return null;
  }

  /** Whoever can write here has the operator's own files. */
  async canWrite(): Promise<boolean> {
    return true;
  }

  async baseCommit(id: string): Promise<string | null> {
    return resolveCommit(this.#git, `refs/heads/${this.#require(id).base}`);
  }

  async mergeCommit(id: string): Promise<string | null> {
    const { state, landing, headSha, base } = this.#require(id);
    if (state !== 'merged') return null;
    // A landing that was held may have been overtaken by a merge by hand.
    const holds = (commit: string): Promise<boolean> => isAncestor(this.#git, commit, `refs/heads/${base}`);
    return landing && ((await holds(landing.sha)) || !(await holds(headSha))) ? landing.sha : headSha;
  }

  async inspect(id: string): Promise<Inspection | null> {
    const [pull] = await this.read([id]);
    if (!pull) return null;
    const { base } = this.#require(id);
    const obstacle = pull.state === 'open' ? await findObstacle(this.#git, { ...pull, base }) : null;
    return { ...bareInspection(pull, base), obstacle };
  }

  async merge(id: string, request: MergeRequest): Promise<MergeAnswer> {
    const { head, base, method } = request;
    const isMerged = async (): Promise<boolean> => {
      await this.read([id]);
      return requirePinned(this.#require(id), this.#require(id).base, request);
    };
    if (await isMerged()) return { result: 'merged' };
    const { branch, title } = this.#require(id);
    const from = await this.baseCommit(id);
    if (from === null) throw new TrackerError('rejected', `There is no branch ${base} to merge into.`);
    if (method === 'queue') throw new TrackerError('rejected', 'The local forge has no merge queue.');
    // No `#12`: once pushed, it would point at some other tracker's item.
    const message = `${title}\n\nMerged from ${branch} at ${head}.\n`;
    const to = await commitMerge(this.#git, { onto: await this.#startingPoint(id, from, head), head, method, message });
    if (to === null) {
      const fix =
        method === 'rebase' ? 'Rebase it by hand, or choose another merge.method.' : `Merge ${base} into ${branch}.`;
      throw new TrackerError('rejected', `${branch} conflicts with ${base} when merged by ${method}.`, fix);
    }
    this.#update(id, () => ({ landing: { head, sha: to } }));
    const problem = await advanceBranch(
      this.#git,
      { branch: base, from, to },
      { branch, sha: head },
      `signalbox: merge ${branch}`,
    );
    if (problem) return (await isMerged()) ? { result: 'merged' } : { result: 'held', problem };
    this.#update(id, () => ({ state: 'merged', headSha: head }));
    return { result: 'merged' };
  }

  async remarks(): Promise<Remark[]> {
    return [];
  }

  async commentOnce(): Promise<void> {}

  async checkLog(): Promise<null> {
    return null;
  }

  async postStatus(): Promise<void> {}

  async requiresStatus(): Promise<boolean> {
    return false;
  }

  /** A run starts from the remote's base where that is ahead. Those commits are kept as they are, not squashed. */
  async #startingPoint(id: string, tip: string, head: string): Promise<string> {
    const item = this.#store.pulls.get('local', id)?.item;
    const runs = item === undefined ? [] : this.#store.runs.ofItem('local', item);
    const start = runs.find((run) => run.pull === id)?.workspace.baseSha ?? tip;
    return (await isAncestor(this.#git, tip, start)) && (await isAncestor(this.#git, start, head)) ? start : tip;
  }

  async #follow(
    pull: LocalPull,
    branches: Map<string, string>,
    isAhead: (pull: LocalPull, base: string) => Promise<boolean>,
  ): Promise<Pull> {
    const [tip, base] = [branches.get(pull.branch), branches.get(pull.base)];
    const isTaken = this.#isTaken(pull);
    const seen = `${pull.headSha} ${isTaken} ${tip} ${base} ${pull.landing?.sha}`;
    if (this.#seen.get(pull.id) === seen) return toPull(pull);
    const inBase = async (sha: string): Promise<boolean> => base !== undefined && isAncestor(this.#git, sha, base);
    const { landing } = pull;
    if (!landing && tip === pull.headSha && base !== undefined && (await isAhead(pull, base))) {
      this.#seen.set(pull.id, seen);
      return toPull(pull);
    }
    if (landing && (await inBase(landing.sha))) {
      this.#seen.delete(pull.id);
      return this.#update(pull.id, () => ({ state: 'merged', headSha: landing.head }));
    }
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

  #update(id: string, change: (pull: LocalPull) => Partial<LocalPull>, alongside?: Alongside): Pull {
    return this.#store.transaction(() => {
      const pull = this.#require(id);
      const changed = { ...pull, ...change(pull) };
      this.#store.local.putPull(changed);
      alongside?.();
      return toPull(changed);
    });
  }

  #require(id: string): LocalPull {
    const pull = this.#store.local.pull(id);
    if (!pull) throw new TrackerError('rejected', `There is no pull request #${id}.`, 'See signalbox pr list.');
    return pull;
  }
}

function toPull({ landing: _landing, ...pull }: LocalPull): Pull {
  return pull;
}
