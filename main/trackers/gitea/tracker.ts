import type { SinceReady } from '../../model/holds.ts';
import type { CloseReason, Comment, Item, LabelChange, NewItem } from '../../model/item.ts';
import { hasLabel, type LabelNames } from '../../model/labels.ts';
import { TrackerError } from '../../model/problem.ts';
import { DAY } from '../../model/time.ts';
import type { Doubts } from '../doubts.ts';
import { hasStatus } from '../github/faults.ts';
import { Lane } from '../github/lane.ts';
import { judgeHistory } from '../marking.ts';
import type { Alongside, EpicQuery, LabelDefinition, Members, Tracker } from '../tracker.ts';
import { authorOf, canWrite, readAccount, requireAdmin } from './access.ts';
import { blockerIds, Blockers, nameOpenBlockers, readBlockers } from './blockers.ts';
import type { Answer } from './client.ts';
import { readHistory } from './history.ts';
import { type Labels, namesOf } from './labels.ts';
import { readMembers } from './members.ts';
import { type BlockerPayload, commentPayload, issuePayload, type IssuePayload, listOf } from './payloads.ts';
import { type Repository, requireTurnedOn } from './repository.ts';

/** Gitea keeps no reason for a close. */
const NOT_PLANNED = { name: 'not-planned', color: '8f949f', description: 'Closed without being done' };

const MAX_TITLE_WIDTH = 255;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

export class GiteaTracker implements Tracker {
  readonly key: string;
  readonly shared = true;
  readonly #repository: Repository;
  readonly #labels: Labels;
  readonly #blockers: Blockers;
  /** Keeps the look for a marker and the post together. */
  readonly #commenting = new Lane();
  readonly #doubts: Doubts;

  constructor(repository: Repository, labels: Labels, key: string, doubts: Doubts) {
    this.#doubts = doubts;
    this.#repository = repository;
    this.#labels = labels;
    this.#blockers = new Blockers(repository);
    this.key = key;
  }

  revision(): null {
    return null;
  }

  async verify(): Promise<string> {
    const settings = await requireAdmin(this.#repository);
    requireTurnedOn(settings, 'issues');
    requireTurnedOn(settings, 'pulls');
    // These two need the token's other scopes.
    await this.#labels.defined();
    const { login } = await readAccount(this.#repository);
    return `${settings.full_name} on ${this.#repository.client.host}, as its admin ${login}`;
  }

  async listOpen(): Promise<Item[]> {
    const items = await this.#toItems(await this.#list({ state: 'open' }));
    return items.sort((a, b) => a.createdAt - b.createdAt || Number(a.id) - Number(b.id));
  }

  // Gitea sorts only by creation, so ever longer spans of changes are read until one holds enough.
  async listClosed(limit: number): Promise<Item[]> {
    for (const span of limit > 0 ? [DAY, 30 * DAY, null] : []) {
      const since = span !== null && { since: new Date(Date.now() - span).toISOString() };
      const list = await this.#list({ state: 'closed', ...since });
      if (since && list.data.length < limit) continue;
      return this.#toItems({ ...list, data: list.data.sort((a, b) => b.updated_at - a.updated_at).slice(0, limit) });
    }
    return [];
  }

  async get(id: string): Promise<Item | null> {
    const issue = await this.#find(id);
    return issue && toItem(issue, await readBlockers(this.#repository, issue.number));
  }

  async members({ label }: EpicQuery, limit: number): Promise<Members> {
    const found = await readMembers(this.#repository, this.#labels, label, limit);
    return { searched: `the label ${label}`, items: found === 'too_many' ? found : await this.#toItems(found) };
  }

  async comments(id: string): Promise<Comment[]> {
    await this.#require(id);
    // This list has no pages.
    return (await this.#repository.get(`/issues/${id}/comments`, listOf(commentPayload))).map((comment) => ({
      id: String(comment.id),
      author: authorOf(comment),
      bot: comment.user.bot,
      edited: comment.updated_at > comment.created_at,
      body: comment.body,
      createdAt: comment.created_at,
    }));
  }

  hasWriteAccess(user: string): Promise<boolean> {
    return canWrite(this.#repository, user);
  }

  async sinceReady(id: string, names: LabelNames): Promise<SinceReady> {
    const history = await readHistory(this.#repository, (await this.#require(id)).number);
    return judgeHistory(history, names, (user) => this.hasWriteAccess(user));
  }

  async create({ title, body, labels }: NewItem, alongside?: Alongside<Item>): Promise<Item> {
    if (Array.from(title.replace(WIDE, '..')).length > MAX_TITLE_WIDTH) {
      const message = `Gitea would cut the title: it takes ${MAX_TITLE_WIDTH} characters, and a wide one counts as two.`;
      throw new TrackerError('rejected', message, 'Shorten it.');
    }
    // For a reader, Gitea would make the issue and silently drop its labels.
    await requireAdmin(this.#repository);
    const fields = { title, body, labels: await this.#labels.idsOf(labels) };
    const { data } = await this.#repository.send('POST', '/issues', issuePayload, fields).catch((error: unknown) => {
      if (!(error instanceof TrackerError) || error.fault !== 'unavailable') throw error;
      throw new TrackerError('unavailable', error.message, `${error.fix} Look for the issue first: it may exist.`);
    });
    const item = toItem(data, []);
    alongside?.(item);
    return item;
  }

  async relabel(id: string, change: LabelChange, alongside?: Alongside): Promise<void> {
    await this.#labels.change(await this.#require(id), change);
    alongside?.();
  }

  commentOnce(id: string, body: string, marker: string): Promise<void> {
    return this.#commenting.run(async () => {
      if ((await this.comments(id)).some((comment) => comment.body.includes(marker))) return;
      await this.#doubts.post(id, marker, () =>
        this.#repository.send('POST', `/issues/${id}/comments`, commentPayload, { body }),
      );
    });
  }

  async close(id: string, reason: CloseReason, alongside?: Alongside): Promise<void> {
    const issue = await this.#require(id);
    if (issue.state === 'open') {
      // The label goes first, since closed without it satisfies a dependent.
      await this.#labels.change(issue, markedNotPlanned(reason === 'not_planned'));
      try {
        await this.#repository.send('PATCH', `/issues/${id}`, issuePayload, { state: 'closed' });
      } catch (error) {
        if (!hasStatus(error, 412)) throw error;
        await this.relabel(id, markedNotPlanned(isNotPlanned(issue)));
        const blockers = await nameOpenBlockers(this.#repository, issue.number, issue.repository.id);
        throw new TrackerError(
          'rejected',
          `Gitea does not close #${id} while it is blocked by ${blockers || 'an open issue'}.`,
          'Close what blocks it, or remove the dependency on Gitea, and then close it.',
        );
      }
    }
    alongside?.();
  }

  async ensureLabels(labels: LabelDefinition[]): Promise<string[]> {
    return (await this.#labels.ensure([...labels, NOT_PLANNED])).created;
  }

  async #find(id: string): Promise<IssuePayload | null> {
    const issue = (await this.#repository.findNumbered('issues', id, issuePayload))?.data;
    return issue === undefined || issue.pull_request ? null : issue;
  }

  async #require(id: string): Promise<IssuePayload> {
    const issue = await this.#find(id);
    if (issue === null) throw this.#repository.missing('issue', id);
    return issue;
  }

  #list(filter: Record<string, string>): Promise<Answer<IssuePayload[]>> {
    return this.#repository.all('/issues', { ...filter, type: 'issues' }, listOf(issuePayload));
  }

  async #toItems({ data: issues, at }: Answer<IssuePayload[]>): Promise<Item[]> {
    const blockers = await this.#blockers.ofList(issues, at);
    return issues.map((issue) => toItem(issue, blockers.get(issue.number) ?? null));
  }
}

function toItem(issue: IssuePayload, blockers: BlockerPayload[] | null): Item {
  return {
    id: String(issue.number),
    title: issue.title,
    body: issue.body,
    state: issue.state,
    closedAs: issue.state === 'open' ? null : isNotPlanned(issue) ? 'not_planned' : 'completed',
    labels: namesOf(issue.labels),
    author: authorOf(issue),
    blockedBy: blockerIds(blockers ?? [], issue.repository.id),
    createdAt: issue.created_at,
    updatedAt: issue.updated_at,
    url: issue.html_url,
  };
}

function isNotPlanned({ labels }: IssuePayload): boolean {
  return hasLabel(namesOf(labels), NOT_PLANNED.name);
}

function markedNotPlanned(isMarked: boolean): LabelChange {
  return { add: isMarked ? [NOT_PLANNED.name] : [], remove: [NOT_PLANNED.name] };
}
