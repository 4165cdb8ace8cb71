import type { CommitStatus, Remark } from '../../model/feedback.ts';
import type { LabelChange, Pull } from '../../model/item.ts';
import type { Account, Inspection, ReportedCheck } from '../../model/merging.ts';
import type { Instant } from '../../model/time.ts';
import { Doubts } from '../doubts.ts';
import { requirePinned } from '../pinned.ts';
import type { Alongside, Forge, ForgeApp, MergeAnswer, MergeRequest, NewPull } from '../tracker.ts';
import { diagnoseApp, gitLoginOf } from './app-access.ts';
import { hasStatus } from './faults.ts';
import { changeLabels, isNumber, missing, requireFits } from './issues.ts';
import { Lane } from './lane.ts';
import { readJobLog } from './logs.ts';
import { fullPullPayload, type FullPullPayload } from './merge-payloads.ts';
import { inspectPull, mergePull } from './merging.ts';
import { account, commentPayload, pullPayload, type PullPayload, readyPayload, viewerPayload } from './payloads.ts';
import { requiresStatus } from './protection.ts';
import { readRemarks } from './remarks.ts';
import { PAGE_SIZE, type Repository } from './repository.ts';
import { findCurrent, takeIfCurrent } from './sightings.ts';
import { postStatus } from './statuses.ts';

/** Stands in for the draft flag where a repository's plan has no drafts. No ordinary title starts this way. */
const DRAFT_PREFIX = '[Draft, not ready] ';
const MAX_TITLE_CHARACTERS = 256;

const MARK_READY = `mutation MarkReady($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { isDraft } }
}`;

export class GithubForge implements Forge {
  readonly remote: string;
  readonly runsChecks = true;
  readonly hasAccounts = true;
  readonly app: ForgeApp;
  readonly #repository: Repository;
  /** Keeps the look for a branch's pull request and its creation together. */
  readonly #opening = new Lane();
  /** The same for a comment. */
  readonly #commenting = new Lane();

  constructor(repository: Repository, remote: string) {
    this.#repository = repository;
    this.remote = remote;
    this.app = { gitLogin: () => gitLoginOf(repository), diagnose: () => diagnoseApp(repository) };
  }

  // `reuse` is not needed: a pull request on GitHub cannot change its branch, so the branch finds it.
  async open(pull: NewPull): Promise<Pull> {
    requireFits(pull.body);
    return this.#opening.run(async () => {
      const existing = await this.#findOpen(pull.branch);
      return toPull(await (existing === undefined ? this.#create(pull) : this.#update(existing, pull)));
    });
  }

  async findOpen(branch: string): Promise<Pull | null> {
    const pull = await this.#findOpen(branch);
    return pull ? toPull(pull) : null;
  }

  async read(ids: string[]): Promise<Pull[]> {
    const open = ids.length > 1 ? await this.#listOpenAmong(new Set(ids)) : null;
    const pulls: Pull[] = [];
    for (const id of ids) {
      const listed = open?.get(id);
      const pull = listed && (await takeIfCurrent(this.#repository, 'pulls', listed)) ? listed : await this.#find(id);
      if (pull !== null) pulls.push(toPull(pull));
    }
    return pulls;
  }

  async relabel(id: string, change: LabelChange): Promise<void> {
    await changeLabels(this.#repository, 'pulls', await this.#require(id), change);
  }

  async markReady(id: string, alongside?: Alongside): Promise<void> {
    const pull = await this.#require(id);
    if (pull.draft) await this.#leaveDraft(pull);
    if (hasPrefix(pull)) await this.#patch(pull, { title: plainTitle(pull) });
    alongside?.();
  }

  async close(id: string, alongside?: Alongside): Promise<void> {
    const pull = await this.#require(id);
    if (pull.state === 'open') await this.#patch(pull, { state: 'closed' });
    alongside?.();
  }

  async account(): Promise<Account> {
    const { client } = this.#repository;
    const grant = await (await client.credentials.app())?.grant();
    if (grant !== undefined) return { login: `${grant.installation.app_slug}[bot]`, bot: true };
    try {
      return (await client.get('/user', account)).data;
    } catch (error) {
      // An installation token that was minted elsewhere is no user's, and only GraphQL says whose it is.
      if (!hasStatus(error, 403) || !/by integration/i.test(error.message)) throw error;
      return { login: (await client.query('{ viewer { login } }', {}, viewerPayload)).data.viewer.login, bot: true };
    }
  }

  canWrite(login: string): Promise<boolean> {
    return this.#repository.canWrite(login);
  }

  async baseCommit(id: string): Promise<string> {
    return (await this.#require(id)).base.sha;
  }

  async mergeCommit(id: string): Promise<string | null> {
    const pull = await this.#require(id);
    // Until it is merged, the field holds a trial merge that is on no branch.
    return pull.merged_at === null ? null : (pull.merge_commit_sha ?? null);
  }

  async inspect(id: string): Promise<Inspection | null> {
    const pull = await this.#find(id);
    return pull && inspectPull(this.#repository, pull, toPull(pull));
  }

  time(): Instant | undefined {
    return this.#repository.client.time;
  }

  async merge(id: string, request: MergeRequest): Promise<MergeAnswer> {
    const pull = await this.#require(id);
    const isMerged = requirePinned(toPull(pull), pull.base.ref, request);
    return isMerged ? { result: 'merged' } : mergePull(this.#repository, pull, request);
  }

  async remarks(id: string): Promise<Remark[]> {
    return readRemarks(this.#repository, await this.#require(id));
  }

  async commentOnce(id: string, body: string, marker: string): Promise<void> {
    requireFits(body);
    await this.#commenting.run(async () => {
      const path = `/issues/${(await this.#require(id)).number}/comments`;
      const comments = await this.#repository.all(path, {}, commentPayload);
      if (comments.some((comment) => comment.body.includes(marker))) return;
      await new Doubts(this.#repository).post(id, marker, () =>
        this.#repository.write('POST', path, { body }, commentPayload),
      );
    });
  }

  async checkLog(_head: string, { job }: ReportedCheck): Promise<string | null> {
    return job === undefined ? null : readJobLog(this.#repository, job);
  }

  postStatus(status: CommitStatus): Promise<void> {
    return postStatus(this.#repository, status);
  }

  requiresStatus(base: string, context: string): Promise<boolean | null> {
    return requiresStatus(this.#repository, base, context);
  }

  async #create(pull: NewPull, prefix = ''): Promise<PullPayload> {
    const { branch: head, base, body } = pull;
    const draft = pull.draft && prefix === '';
    try {
      const fields = { head, base, body, draft, title: fitTitle(prefix + pull.title) };
      return await this.#write('POST', '/pulls', fields);
    } catch (error) {
      if (!hasStatus(error, 422)) throw error;
      if (draft && /draft pull requests are not supported/i.test(error.message)) {
        return this.#create(pull, DRAFT_PREFIX);
      }
      const existing = /already exists/i.test(error.message) ? await this.#findOpen(head) : undefined;
      if (existing === undefined) throw error;
      return this.#update(existing, pull);
    }
  }

  async #update(existing: PullPayload, { title, body, draft }: NewPull): Promise<PullPayload> {
    const prefix = draft && hasPrefix(existing) ? DRAFT_PREFIX : '';
    const updated = await this.#patch(existing, { title: fitTitle(prefix + title), body });
    if (draft || !updated.draft) return updated;
    await this.#leaveDraft(updated);
    return { ...updated, draft: false };
  }

  async #findOpen(branch: string): Promise<PullPayload | undefined> {
    // The filter needs the present owner, which a transfer changes.
    const owner = (await this.#repository.describe()).full_name.split('/')[0];
    const pulls = await this.#repository.all('/pulls', { state: 'open', head: `${owner}:${branch}` }, pullPayload);
    return pulls.find(({ head, base }) => head.ref === branch && head.repo?.id === base.repo?.id);
  }

  /** It gives up where the list would take more requests than reading each of those that are left. */
  async #listOpenAmong(ids: Set<string>): Promise<Map<string, PullPayload>> {
    const found = new Map<string, PullPayload>();
    let passed = 0;
    const newestFirst = { state: 'open', sort: 'created', direction: 'desc' };
    for await (const pull of this.#repository.each('/pulls', newestFirst, pullPayload)) {
      if (ids.has(String(pull.number))) found.set(String(pull.number), pull);
      else passed++;
      if (passed >= (ids.size - found.size) * PAGE_SIZE) break;
    }
    return found;
  }

  async #find(id: string): Promise<FullPullPayload | null> {
    return isNumber(id) ? findCurrent(this.#repository, 'pulls', id, fullPullPayload) : null;
  }

  async #require(id: string): Promise<FullPullPayload> {
    const pull = await this.#find(id);
    if (pull === null) throw missing(this.#repository, 'pull request', id);
    return pull;
  }

  #patch({ number }: PullPayload, fields: object): Promise<PullPayload> {
    return this.#write('PATCH', `/pulls/${number}`, fields);
  }

  async #write(method: 'POST' | 'PATCH', path: string, fields: object): Promise<PullPayload> {
    const pull = await this.#repository.write(method, path, fields, pullPayload);
    await takeIfCurrent(this.#repository, 'pulls', pull);
    return pull;
  }

  async #leaveDraft(pull: PullPayload): Promise<void> {
    await this.#repository.client.mutate(MARK_READY, { id: pull.node_id }, readyPayload);
  }
}

function toPull(pull: PullPayload): Pull {
  return {
    id: String(pull.number),
    branch: pull.head.ref,
    base: pull.base.ref,
    headSha: pull.head.sha,
    title: plainTitle(pull),
    body: pull.body,
    draft: pull.draft || hasPrefix(pull),
    state: pull.merged_at === null ? pull.state : 'merged',
    labels: [...pull.labels],
    url: pull.html_url,
    updatedAt: pull.updated_at,
  };
}

function hasPrefix({ title }: PullPayload): boolean {
  return title.startsWith(DRAFT_PREFIX);
}

function plainTitle(pull: PullPayload): string {
  return hasPrefix(pull) ? pull.title.slice(DRAFT_PREFIX.length) : pull.title;
}

function fitTitle(title: string): string {
  const characters = Array.from(title);
  return characters.length > MAX_TITLE_CHARACTERS
    ? `${characters.slice(0, MAX_TITLE_CHARACTERS - 1).join('')}…`
    : title;
}
