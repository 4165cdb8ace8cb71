import { BareRepo } from './bare-repo.ts';
import { Feedback } from './feedback.ts';
import { Merging } from './merging.ts';
import { Relations } from './relations.ts';

/** The account that the fake's token belongs to. */
export const VIEWER = 'operator';

export const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();

/** What the fake knows. Issues and pull requests share one sequence of numbers; a pull request has `pull`. */
export class World {
  records = new Map();
  labels = [];
  collaborators = new Map([[VIEWER, 'write']]);
  /** Bots besides those whose name ends in `[bot]`, as Copilot's does not. */
  bots = new Set();
  formerNames = [];
  /** Labellings and edits of titles and bodies, oldest first. */
  history = [];
  merging = new Merging(this);
  feedback = new Feedback(this);
  relations = new Relations(this);
  #lastTime = 0;
  #commentsMade = 0;

  constructor(bareRepo, repo, settings) {
    this.git = new BareRepo(bareRepo);
    this.repo = repo;
    this.settings = settings;
  }

  /** GitHub's times are whole seconds. These never repeat, so that an order by time is one order. */
  now() {
    this.#lastTime = this.nextTime();
    return new Date(this.#lastTime).toISOString().replace('.000', '');
  }

  nextTime() {
    return Math.max(this.#lastTime + 1000, Math.floor(Date.now() / 1000) * 1000);
  }

  /** A replica that has heard of all until now, and hears no more. */
  frozen() {
    const replica = Object.assign(new World(null, this.repo, this.settings), { git: this.git, followPushes() {} });
    const parts = (world) => [
      [world, ['records', 'labels', 'collaborators', 'history']],
      [world.merging, ['checkRuns', 'statuses', 'classic', 'rules']],
      [world.relations, ['events', 'elsewhere']],
    ];
    // In one go, so that what shares a record here shares its copy there.
    const copies = structuredClone(
      parts(this).map(([part, keys]) => Object.fromEntries(keys.map((key) => [key, part[key]]))),
    );
    parts(replica).forEach(([part], index) => Object.assign(part, copies[index]));
    return replica;
  }

  record(number) {
    const record = this.records.get(Number(number));
    if (!record) throw new Error(`The GitHub fake has no issue or pull request ${number}.`);
    return record;
  }

  present() {
    return [...this.records.values()].filter((record) => !record.gone);
  }

  add({ title = 'An issue', body = null, labels = [], author = VIEWER, state = 'open', stateReason = null, pull }) {
    const [number, at] = [this.records.size + 1, this.now()];
    const record = { number, title, body, author, state, stateReason, pull, createdAt: at, updatedAt: at };
    Object.assign(record, {
      labels: [],
      comments: [],
      blockedBy: [],
      subIssues: [],
      closedAt: state === 'closed' ? at : null,
    });
    this.records.set(number, record);
    this.addLabels(record, labels, author);
    return record;
  }

  addPull({ branch, base = this.git.defaultBranch(), draft = false, fork = false, ...fields }) {
    const branches = this.git.branches();
    const [headSha, baseSha] = [branches.get(branch), branches.get(base)];
    if (!headSha || !baseSha) throw new Error(`The bare repository lacks ${branch} or ${base}.`);
    return this.add({
      ...fields,
      pull: { branch, base, draft, ...(fork && { fork }), headSha, baseSha, mergedAt: null, mergeSha: null },
    });
  }

  edit(record, fields) {
    const changed = ['title', 'body'].filter((field) => field in fields && fields[field] !== record[field]);
    Object.assign(record, fields, { updatedAt: this.now() });
    for (const kind of changed) this.history.push({ record, kind, at: record.updatedAt });
  }

  setState(record, state, reason) {
    if (record.state === state) return;
    const closed = state === 'closed';
    const usual = closed ? 'completed' : 'reopened';
    const stateReason = record.pull ? null : reason === undefined ? usual : reason;
    this.edit(record, { state, stateReason, closedAt: closed ? this.now() : null });
    this.relations.note(closed ? 'closed' : 'reopened', record);
  }

  label(name) {
    return this.labels.find((label) => sameName(label.name, name));
  }

  defineLabel({ name, color = 'ededed', description = '' }) {
    this.labels.push({ id: this.labels.length + 1, name, color, description });
    return this.labels.at(-1);
  }

  /** An unknown label is created, and a known one keeps its own spelling. */
  addLabels(record, names, actor = VIEWER) {
    const spelt = names.map((name) => (this.label(name) ?? this.defineLabel({ name })).name);
    const labels = [...new Set([...record.labels, ...spelt])];
    const added = labels.slice(record.labels.length);
    if (added.length > 0) this.edit(record, { labels });
    for (const name of added) this.history.push({ record, kind: 'label', name, actor, at: record.updatedAt });
  }

  removeLabel(record, name) {
    this.edit(record, { labels: record.labels.filter((label) => !sameName(label, name)) });
  }

  addComment(record, body, author = VIEWER) {
    const id = record.number * 100_000 + this.#commentsMade++;
    const comment = { id, body, author, createdAt: this.now() };
    this.edit(record, { comments: [...record.comments, comment] });
    return comment;
  }

  editComment(id, body) {
    const comment = this.present()
      .flatMap(({ comments }) => comments)
      .find((candidate) => candidate.id === Number(id));
    if (!comment) throw new Error(`The GitHub fake has no comment ${id}.`);
    this.edit(comment, { body });
    this.edit(
      this.present().find(({ comments }) => comments.includes(comment)),
      {},
    );
    return comment;
  }

  isBot(login) {
    return login.endsWith('[bot]') || this.bots.has(login);
  }

  /** An open pull request follows its branch: it moves with a push, and ends with a deletion or a merge by git. */
  followPushes() {
    const open = this.present().filter((record) => record.pull && record.state === 'open');
    if (open.length === 0) return;
    const branches = this.git.branches();
    for (const record of open) {
      const { pull } = record;
      const [headSha, baseSha] = [branches.get(pull.branch), branches.get(pull.base)];
      if (headSha === pull.headSha && baseSha === pull.baseSha) continue;
      if (!headSha || !baseSha) this.setState(record, 'closed');
      else if (this.git.commitsBetween(baseSha, headSha) > 0) {
        // A base that moves on is no update of the pull request.
        if (headSha === pull.headSha) pull.baseSha = baseSha;
        else this.edit(record, { pull: { ...pull, headSha, baseSha, queued: false } });
      } else if (headSha === pull.headSha) this.#markMerged(record, baseSha);
      else this.setState(record, 'closed');
    }
  }

  merge(record, method = 'merge') {
    this.followPushes();
    const { pull, number, state } = record;
    if (state !== 'open' || pull.draft) throw new Error(`Pull request ${number} is a draft, or not open.`);
    this.#markMerged(record, this.git.merge(pull.base, pull.headSha, `Merge pull request #${number}`, method));
  }

  #markMerged(record, mergeSha) {
    Object.assign(record.pull, { mergedAt: this.now(), mergeSha, queued: false });
    this.setState(record, 'closed');
    if (record.pull.base !== this.git.defaultBranch()) return;
    for (const [, number] of (record.body ?? '').matchAll(/\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)/gi)) {
      const issue = this.records.get(Number(number));
      if (issue && !issue.pull) this.setState(issue, 'closed');
    }
  }
}
