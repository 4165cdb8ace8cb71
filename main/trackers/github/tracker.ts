import { z } from 'zod';
import type { SinceReady } from '../../model/holds.ts';
import type { CloseReason, Comment, Item, LabelChange, NewItem } from '../../model/item.ts';
import { hasLabel, type LabelNames } from '../../model/labels.ts';
import { TrackerError } from '../../model/problem.ts';
import { Doubts } from '../doubts.ts';
import { judgeHistory } from '../marking.ts';
import type { Alongside, EpicQuery, LabelDefinition, Members, Tracker } from '../tracker.ts';
import { hasStatus } from './faults.ts';
import { readHistory } from './history.ts';
import { changeLabels, findIssue, missing, requireFits } from './issues.ts';
import { Items } from './items.ts';
import { Lane } from './lane.ts';
import { findMembers } from './members.ts';
import { commentPayload, issuePayload, type IssuePayload, labelName } from './payloads.ts';
import type { Repository } from './repository.ts';
import { takeIfCurrent } from './sightings.ts';

export class GithubTracker implements Tracker {
  readonly key: string;
  readonly shared = true;
  readonly #repository: Repository;
  readonly #items: Items;
  /** Keeps the look for a marker and the post together. */
  readonly #commenting = new Lane();

  constructor(repository: Repository, key: string) {
    this.#repository = repository;
    this.#items = new Items(repository);
    this.key = key;
  }

  revision(): null {
    return null;
  }

  async verify(): Promise<string> {
    const { full_name: name, has_issues: hasIssues } = await this.#repository.requireWriteAccess();
    if (!hasIssues) {
      throw new TrackerError('rejected', `Issues are turned off in ${name}.`, 'Turn them on in its settings.');
    }
    return `${name} on ${this.#repository.client.site.hostname}`;
  }

  listOpen(): Promise<Item[]> {
    return this.#list({ state: 'open', sort: 'created', direction: 'asc' }, Infinity);
  }

  async listClosed(limit: number): Promise<Item[]> {
    return limit > 0 ? this.#list({ state: 'closed', sort: 'updated', direction: 'desc' }, limit) : [];
  }

  async get(id: string): Promise<Item | null> {
    const issue = await findIssue(this.#repository, id);
    return issue === null || issue.pull_request ? null : this.#items.afresh(issue);
  }

  async members(epic: EpicQuery, limit: number): Promise<Members> {
    const { searched, issues, unseen } = await findMembers(this.#repository, epic, limit);
    return { searched, items: issues === 'too_many' ? issues : [...(await this.#items.gathered(issues)), ...unseen] };
  }

  async comments(id: string): Promise<Comment[]> {
    await this.#require(id);
    const comments = await this.#repository.all(`/issues/${id}/comments`, {}, commentPayload);
    return comments.map((comment) => ({
      id: String(comment.id),
      author: comment.user.login,
      bot: comment.user.bot,
      edited: comment.updated_at > comment.created_at,
      body: comment.body,
      createdAt: comment.created_at,
    }));
  }

  hasWriteAccess(user: string): Promise<boolean> {
    return this.#repository.canWrite(user);
  }

  async sinceReady(id: string, names: LabelNames): Promise<SinceReady> {
    const history = await readHistory(this.#repository, await this.#require(id));
    return history ? judgeHistory(history, names, (user) => this.hasWriteAccess(user)) : 'unknown';
  }

  async create({ title, body, labels }: NewItem, alongside?: Alongside<Item>): Promise<Item> {
    requireFits(body);
    // Without write access GitHub would make the issue and silently drop its labels.
    await this.#repository.requireWriteAccess();
    try {
      const item = await this.#items.afresh(await this.#write('POST', '/issues', { title, body, labels }));
      alongside?.(item);
      return item;
    } catch (error) {
      if (!(error instanceof TrackerError) || error.fault !== 'unavailable') throw error;
      const fix = `${error.fix} The issue may have been created all the same, so look before adding it again.`;
      throw new TrackerError('unavailable', error.message, fix);
    }
  }

  async relabel(id: string, change: LabelChange, alongside?: Alongside): Promise<void> {
    await changeLabels(this.#repository, 'issues', await this.#require(id), change);
    alongside?.();
  }

  async commentOnce(id: string, body: string, marker: string): Promise<void> {
    requireFits(body);
    await this.#commenting.run(async () => {
      if ((await this.comments(id)).some((comment) => comment.body.includes(marker))) return;
      await new Doubts(this.#repository).post(id, marker, () =>
        this.#repository.write('POST', `/issues/${id}/comments`, { body }, commentPayload),
      );
    });
  }

  async close(id: string, reason: CloseReason, alongside?: Alongside): Promise<void> {
    if ((await this.#require(id)).state === 'open')
      await this.#write('PATCH', `/issues/${id}`, { state: 'closed', state_reason: reason });
    alongside?.();
  }

  async ensureLabels(labels: LabelDefinition[]): Promise<string[]> {
    const existing = await this.#repository.all('/labels', {}, labelName);
    const created: string[] = [];
    for (const { name, color, description } of labels) {
      if (hasLabel([...existing, ...created], name)) continue;
      try {
        await this.#repository.write('POST', '/labels', { name, color, description }, z.unknown());
        created.push(name);
      } catch (error) {
        if (!hasStatus(error, 422) || !error.message.includes('already_exists')) throw error;
      }
    }
    return created;
  }

  async #write(method: 'POST' | 'PATCH', path: string, fields: object): Promise<IssuePayload> {
    const issue = await this.#repository.write(method, path, fields, issuePayload);
    await takeIfCurrent(this.#repository, 'issues', issue);
    return issue;
  }

  async #require(id: string): Promise<IssuePayload> {
    const issue = await findIssue(this.#repository, id);
    if (issue === null || issue.pull_request) throw missing(this.#repository, 'issue', id);
    return issue;
  }

  async #list(filter: Record<string, string>, limit: number): Promise<Item[]> {
    // By number, since an issue that shifts between two reads is on both pages.
    const issues = new Map<number, IssuePayload>();
    for await (const issue of this.#repository.each('/issues', filter, issuePayload)) {
      if (!issue.pull_request) issues.set(issue.number, issue);
      if (issues.size >= limit) break;
    }
    return this.#items.listed([...issues.values()]);
  }
}
