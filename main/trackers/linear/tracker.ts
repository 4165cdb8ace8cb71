import type { SinceReady } from '../../model/holds.ts';
import type { CloseReason, Comment, Item, LabelChange, NewItem } from '../../model/item.ts';
import type { LabelNames } from '../../model/labels.ts';
import { TrackerError } from '../../model/problem.ts';
import type { Doubts } from '../doubts.ts';
import { Lane } from '../github/lane.ts';
import { judgeHistory } from '../marking.ts';
import type { Alongside, Claims, EpicQuery, Forge, LabelDefinition, Members, Tracker } from '../tracker.ts';
import { LinearClaims } from './claims.ts';
import { readHistory } from './history.ts';
import { Issues } from './issues.ts';
import { changeFor, isStoodInFor, toItem } from './items.ts';
import { EpicMembers } from './members.ts';
import { OpenIssues } from './open-issues.ts';
import { CLOSED_AS, closedAs, commentPayload, COMMENTS, type Issue } from './payloads.ts';
import type { Workspace } from './workspace.ts';

// Linear stores rich text and writes its Markdown anew. An HTML comment may not come back as it was, and a code span does.
const MARKER = /<!-- [^`\n]{1,200} -->$/;
const SPANNED_MARKER = /`(<!-- [^`\n]{1,200} -->)`\s*$/;

export class LinearTracker implements Tracker {
  readonly key: string;
  readonly shared = true;
  readonly claims: Claims;
  readonly #workspace: Workspace;
  readonly #forge: Forge;
  readonly #names: () => LabelNames;
  readonly #issues: Issues;
  readonly #open: OpenIssues;
  readonly #members: EpicMembers;
  /** Keeps the look for a marker and the post together. */
  readonly #commenting = new Lane();
  readonly #doubts: Doubts;

  constructor(key: string, workspace: Workspace, forge: Forge, names: () => LabelNames, doubts: Doubts) {
    this.#doubts = doubts;
    this.key = key;
    this.#workspace = workspace;
    this.#forge = forge;
    this.#names = names;
    this.#issues = new Issues(workspace.client);
    this.#open = new OpenIssues(workspace, this.#issues);
    this.#members = new EpicMembers(this.#issues);
    this.claims = new LinearClaims(workspace, this.#issues, names);
  }

  revision(): null {
    return null;
  }

  /** It checks the forge too, whose own issues may well be turned off. */
  async verify(): Promise<string> {
    const { key, name } = await this.#workspace.team();
    const { displayName } = await this.#workspace.viewer();
    await this.#workspace.state('started');
    const account = await this.#forge.account();
    if (account && !account.bot && !(await this.#forge.canWrite(account.login))) {
      throw new TrackerError(
        'credentials',
        `${account.login} cannot write to the repository that pull requests go to.`,
        'Use a token that can.',
      );
    }
    const pulls = account ? `opened by ${account.login}` : 'kept on this machine';
    return `the Linear team ${name} (${key}) as ${displayName}, with pull requests ${pulls}`;
  }

  async listOpen(): Promise<Item[]> {
    return this.#toItems(await this.#open.read());
  }

  async listClosed(limit: number): Promise<Item[]> {
    if (limit <= 0) return [];
    const { id } = await this.#workspace.team();
    const filter = { team: { id: { eq: id } }, state: { type: { in: [...CLOSED_AS.keys()] } } };
    return this.#toItems(await this.#issues.whole(await this.#issues.stamps(filter, { limit, orderBy: 'updatedAt' })));
  }

  async get(id: string): Promise<Item | null> {
    const issue = await this.#issues.find(id);
    return issue && this.#toItem(issue);
  }

  async recall(id: string): Promise<Item | null> {
    const issue = this.#issues.recent().find(({ identifier, trashed }) => identifier === id && !trashed);
    return issue ? this.#toItem(issue) : this.get(id);
  }

  async members(epic: EpicQuery, limit: number): Promise<Members> {
    const issues = await this.#members.read(await this.#workspace.team(), epic, limit, this.#open.revision);
    const searched = `the label ${epic.label} or the Linear project ${epic.name}`;
    return { searched, items: issues === 'too_many' ? issues : await this.#toItems(issues) };
  }

  async comments(id: string): Promise<Comment[]> {
    return this.#commentsOn(await this.#issues.require(id));
  }

  hasWriteAccess(user: string): Promise<boolean> {
    return this.#workspace.isMember(user);
  }

  async sinceReady(id: string, names: LabelNames): Promise<SinceReady> {
    const history = await readHistory(this.#workspace.client, await this.#issues.require(id), names);
    return judgeHistory(history, names, (user) => this.hasWriteAccess(user));
  }

  async create({ title, body, labels }: NewItem, alongside?: Alongside<Item>): Promise<Item> {
    const workspace = this.#workspace;
    const {
      addedLabelIds: labelIds,
      priority,
      stateId,
    } = await changeFor(workspace, null, { add: labels, remove: [] }, this.#names());
    const input = { teamId: (await workspace.team()).id, title, description: body, labelIds, priority, stateId };
    const issue = await this.#issues.create(input).catch((error: unknown) => {
      if (!(error instanceof TrackerError) || error.fault !== 'unavailable') throw error;
      throw new TrackerError('unavailable', error.message, 'Look in Linear before adding it again: it may be there.');
    });
    const item = await this.#toItem(issue);
    alongside?.(item);
    return item;
  }

  async relabel(id: string, change: LabelChange, alongside?: Alongside): Promise<void> {
    const issue = await this.#requireOurs(id);
    await this.#issues.update(issue, await changeFor(this.#workspace, issue, change, this.#names()));
    alongside?.();
  }

  commentOnce(id: string, body: string, marker: string): Promise<void> {
    return this.#commenting.run(async () => {
      const issue = await this.#issues.require(id);
      if ((await this.#commentsOn(issue)).some((comment) => comment.body.includes(marker))) return;
      const input = { issueId: issue.id, body: body.replace(MARKER, '`$&`') };
      await this.#doubts.post(id, marker, () =>
        this.#workspace.client.change('$input: CommentCreateInput!', 'commentCreate(input: $input)', { input }),
      );
    });
  }

  async close(id: string, reason: CloseReason, alongside?: Alongside): Promise<void> {
    const issue = await this.#requireOurs(id);
    if (closedAs(issue) === null) {
      const stateId = await this.#workspace.state(reason === 'completed' ? 'completed' : 'canceled');
      await this.#issues.update(issue, { stateId });
    }
    alongside?.();
  }

  async ensureLabels(labels: LabelDefinition[]): Promise<string[]> {
    const names = this.#names();
    const wanted = labels.filter(({ name }) => !isStoodInFor(name, names) && name !== names.agent_pr);
    return (await this.#workspace.labels(wanted)).flatMap(({ name, isNew }) => (isNew ? name : []));
  }

  async linkPull(id: string, { title, url }: { title: string; url: string }): Promise<void> {
    const issue = await this.#issues.find(id);
    if (!issue || issue.archivedAt !== null) return;
    const input = { issueId: issue.id, title, url };
    await this.#workspace.client.change('$input: AttachmentCreateInput!', 'attachmentCreate(input: $input)', { input });
  }

  async #commentsOn({ id }: Issue): Promise<Comment[]> {
    const comments = await this.#issues.list(id, 'comments', COMMENTS, commentPayload);
    return comments
      .map((comment) => ({ ...comment, body: comment.body.replace(SPANNED_MARKER, '$1') }))
      .sort((a, b) => a.createdAt - b.createdAt);
  }

  /** Another team has states and labels of its own. */
  async #requireOurs(id: string): Promise<Issue> {
    const [team, issue] = [await this.#workspace.team(), await this.#issues.require(id)];
    if (issue.team.id === team.id) return issue;
    throw new TrackerError(
      'rejected',
      `${id} belongs to the team ${issue.team.key}, not ${team.key}.`,
      'Change it in Linear.',
    );
  }

  async #toItem(issue: Issue): Promise<Item> {
    return toItem(issue, await this.#workspace.team(), this.#names());
  }

  async #toItems(issues: Issue[]): Promise<Item[]> {
    const [team, names] = [await this.#workspace.team(), this.#names()];
    return issues.map((issue) => toItem(issue, team, names));
  }
}
