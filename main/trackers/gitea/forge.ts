import type { CommitStatus, Remark } from '../../model/feedback.ts';
import type { LabelChange, Pull } from '../../model/item.ts';
import type { Account, Inspection, ReportedCheck } from '../../model/merging.ts';
import { TrackerError } from '../../model/problem.ts';
import type { Doubts } from '../doubts.ts';
import { hasStatus } from '../github/faults.ts';
import { Lane } from '../github/lane.ts';
import { headMoved, requirePinned } from '../pinned.ts';
import type { Alongside, Forge, MergeAnswer, MergeRequest, NewPull } from '../tracker.ts';
import { canWrite, readAccount, requireAdmin } from './access.ts';
import { isSettled } from './blockers.ts';
import type { Answer } from './client.ts';
import { inspectPull, requiresStatus } from './inspection.ts';
import { type Labels, namesOf } from './labels.ts';
import { readJobLog } from './logs.ts';
import { type Mergeability, STILL_COMPUTING } from './mergeability.ts';
import { commentPayload, listOf, pullPayload, type PullPayload } from './payloads.ts';
import { readRemarks } from './remarks.ts';
import { nothing, type Repository } from './repository.ts';
import { postStatus } from './statuses.ts';

/** Gitea has no draft flag. These are its default prefixes, which it takes in any letter case. */
const DRAFT_PREFIXES = /^(?:\s*(?:WIP:|\[WIP\]))+\s*/i;

export class GiteaForge implements Forge {
  readonly remote: string;
  readonly runsChecks = true;
  readonly hasAccounts = true;
  readonly #repository: Repository;
  readonly #labels: Labels;
  readonly #mergeability: Mergeability;
  /** Keeps the look for a branch's pull request and its creation together. */
  readonly #opening = new Lane();
  /** The same for a comment. */
  readonly #commenting = new Lane();
  readonly #doubts: Doubts;

  constructor(repository: Repository, labels: Labels, mergeability: Mergeability, remote: string, doubts: Doubts) {
    this.#doubts = doubts;
    this.#repository = repository;
    this.#labels = labels;
    this.#mergeability = mergeability;
    this.remote = remote;
  }

  // `reuse` is not needed: a pull request cannot change its branch, so the branch finds it.
  open(pull: NewPull): Promise<Pull> {
    return this.#opening.run(async () => {
      const existing = await this.#findOpen(pull.branch);
      return toPull(await (existing === null ? this.#create(pull) : this.#update(existing.data, pull)));
    });
  }

  async findOpen(branch: string): Promise<Pull | null> {
    const found = await this.#findOpen(branch);
    return found && toPull(found);
  }

  async read(ids: string[]): Promise<Pull[]> {
    const pulls: Pull[] = [];
    for (const id of ids) {
      const found = await this.#find(id);
      if (found !== null) pulls.push(toPull(found));
    }
    return pulls;
  }

  async relabel(id: string, change: LabelChange): Promise<void> {
    await this.#labels.change((await this.#require(id)).data, change);
  }

  async markReady(id: string, alongside?: Alongside): Promise<void> {
    const { data: pull } = await this.#require(id);
    if (isDraft(pull) && isDraft((await this.#patch(pull, { title: titled(pull.title, false) })).data)) {
      const message = `Gitea takes #${id} for a draft, by a prefix of its title that this server has set.`;
      throw new TrackerError('rejected', message, 'Take the prefix off on Gitea.');
    }
    alongside?.();
  }

  async close(id: string, alongside?: Alongside): Promise<void> {
    const { data: pull } = await this.#require(id);
    if (pull.state === 'open') await this.#patch(pull, { state: 'closed' });
    alongside?.();
  }

  /** It is all that another tracker asks of its forge, so it also checks that the account will do. */
  async account(): Promise<Account> {
    await requireAdmin(this.#repository);
    return readAccount(this.#repository);
  }

  canWrite(login: string): Promise<boolean> {
    return canWrite(this.#repository, login);
  }

  async baseCommit(id: string): Promise<string | null> {
    return (await this.#require(id)).data.base.sha || null;
  }

  async mergeCommit(id: string): Promise<string | null> {
    const { data: pull } = await this.#require(id);
    return (pull.merged && pull.merge_commit_sha) || null;
  }

  async inspect(id: string): Promise<Inspection | null> {
    const found = await this.#find(id);
    return found && inspectPull(this.#repository, this.#mergeability, found.data, toPull(found));
  }

  async merge(id: string, request: MergeRequest): Promise<MergeAnswer> {
    const found = await this.#require(id);
    const { head, base, method } = request;
    if (requirePinned(toPull(found), found.data.base.label, request)) return { result: 'merged' };
    try {
      await this.#repository.send('POST', `/pulls/${id}/merge`, nothing, { Do: method, head_commit_id: head });
      return { result: 'merged' };
    } catch (error) {
      if (!hasStatus(error, 405, 409)) throw error;
      if (/head out of date/.test(error.message)) throw headMoved(found.data.head.label, head);
      if (/try again later/.test(error.message)) return { result: 'held', problem: STILL_COMPUTING };
      if (/push out of date/.test(error.message))
        return { result: 'held', problem: { message: `${base} moved during the merge.`, fix: null } };
      // A conflict that only the merge itself meets comes with no message.
      if (!/HTTP 409/.test(error.message)) throw error;
      const fix = `Merge ${base} into ${found.data.head.label} and approve the new head, or try another merge.method.`;
      throw new TrackerError('rejected', `Gitea's ${method} of #${id} conflicts with ${base}.`, fix);
    }
  }

  async remarks(id: string): Promise<Remark[]> {
    return readRemarks(this.#repository, (await this.#require(id)).data.number);
  }

  commentOnce(id: string, body: string, marker: string): Promise<void> {
    return this.#commenting.run(async () => {
      const path = `/issues/${(await this.#require(id)).data.number}/comments`;
      const comments = await this.#repository.get(path, listOf(commentPayload));
      if (comments.some((comment) => comment.body.includes(marker))) return;
      await this.#doubts.post(id, marker, () => this.#repository.send('POST', path, commentPayload, { body }));
    });
  }

  checkLog(head: string, check: ReportedCheck): Promise<string | null> {
    return readJobLog(this.#repository, head, check);
  }

  postStatus(status: CommitStatus): Promise<void> {
    return postStatus(this.#repository, status);
  }

  requiresStatus(base: string, context: string): Promise<boolean | null> {
    return requiresStatus(this.#repository, base, context);
  }

  async #create(pull: NewPull): Promise<Answer<PullPayload>> {
    const { branch: head, base, body } = pull;
    try {
      const fields = { head, base, body, title: titled(pull.title, pull.draft) };
      return await this.#repository.send('POST', '/pulls', pullPayload, fields);
    } catch (error) {
      if (hasStatus(error, 404)) {
        const message = `${this.#repository.name} cannot take a pull request from ${head} into ${base}.`;
        throw new TrackerError('rejected', message, 'Check that both are there, and that pull requests are turned on.');
      }
      const existing = hasStatus(error, 409) ? await this.#findOpen(head) : null;
      if (existing === null) throw error;
      return this.#update(existing.data, pull);
    }
  }

  #update(existing: PullPayload, { title, body, draft }: NewPull): Promise<Answer<PullPayload>> {
    return this.#patch(existing, { title: titled(title, draft && isDraft(existing)), body });
  }

  // The list has no filter by head, and `pulls/{base}/{head}` gives the oldest, even where that is closed.
  async #findOpen(branch: string): Promise<Answer<PullPayload> | null> {
    const list = await this.#repository.all('/pulls', { state: 'open' }, listOf(pullPayload));
    const match = list.data.find(({ head, base }) => head.label === branch && head.repo_id === base.repo_id);
    // The list's head lags behind a push.
    const found = match ? await this.#find(String(match.number)) : null;
    return found && stateOf(found.data) === 'open' ? found : null;
  }

  #find(id: string): Promise<Answer<PullPayload> | null> {
    return this.#repository.findNumbered('pulls', id, pullPayload);
  }

  async #require(id: string): Promise<Answer<PullPayload>> {
    const found = await this.#find(id);
    if (found === null) throw this.#repository.missing('pull request', id);
    return found;
  }

  #patch({ number }: PullPayload, fields: object): Promise<Answer<PullPayload>> {
    return this.#repository.send('PATCH', `/pulls/${number}`, pullPayload, fields);
  }
}

function toPull({ data: pull, at }: Answer<PullPayload>): Pull {
  return {
    id: String(pull.number),
    branch: pull.head.label,
    base: pull.base.ref,
    headSha: pull.head.sha,
    title: titled(pull.title, false),
    body: pull.body,
    draft: isDraft(pull),
    state: stateOf(pull),
    labels: namesOf(pull.labels),
    url: pull.html_url,
    ...(isSettled(pull.updated_at, at) && { updatedAt: pull.updated_at }),
  };
}

/** Gitea may leave one open after its branch is deleted, though it can no longer be merged. */
function stateOf({ merged, state, head }: PullPayload): Pull['state'] {
  return merged ? 'merged' : head.label !== '' && head.ref !== head.label ? 'closed' : state;
}

function isDraft({ draft, title }: PullPayload): boolean {
  return draft || DRAFT_PREFIXES.test(title);
}

function titled(title: string, draft: boolean): string {
  return (draft ? 'WIP: ' : '') + (title.replace(DRAFT_PREFIXES, '') || 'Untitled');
}
