import type { GitLogin } from '../git/git.ts';
import type { CommitStatus, Remark } from '../model/feedback.ts';
import type { Finding } from '../model/finding.ts';
import type { SinceReady } from '../model/holds.ts';
import type { CloseReason, Comment, Item, LabelChange, NewItem, Pull } from '../model/item.ts';
import type { LabelNames } from '../model/labels.ts';
import type { Account, Inspection, MergeMethod, ReportedCheck } from '../model/merging.ts';
import type { Post, Subject } from '../model/post.ts';
import type { Problem } from '../model/problem.ts';
import type { Instant } from '../model/time.ts';
import type { Claim } from '../model/writes.ts';

/** Runs once a write has been made: in its transaction where the tracker is in the store, else straight after it. */
export type Alongside<Written = void> = (written: Written) => void;

/**
 * Where items live. Every method throws `TrackerError` when it cannot do its job; none turns a failure into an
 * empty answer. Label names match in any letter case. Every write but `create` is harmless when repeated.
 */
export interface Tracker {
  /** Names this tracker in the store, so that ids from two trackers never meet: `local`, `github:owner/name`. */
  readonly key: string;
  /** Whether other people see its writes. Nothing is replayed on such a tracker. */
  readonly shared: boolean;
  /** A value that changes with every write, or null where the tracker has to be polled. */
  revision(): string | null;
  /** Checks the credential and its right to write, and says in a few words what it reached. */
  verify(): Promise<string>;
  /** Every open item, oldest first, and no pull request. */
  listOpen(): Promise<Item[]>;
  /** The most recently changed closed items, newest first. */
  listClosed(limit: number): Promise<Item[]>;
  /** Reads afresh. Null where there is no such item, or the id is a pull request's or another repository's. */
  get(id: string): Promise<Item | null>;
  /** An epic's items, open and closed, in any order. It reads no more than it takes to know that there are over `limit`. */
  members(epic: EpicQuery, limit: number): Promise<Members>;
  /** Oldest first. */
  comments(id: string): Promise<Comment[]>;
  hasWriteAccess(user: string): Promise<boolean>;
  /** By the tracker's own record, read afresh: whether the title or body has changed since a writer marked it ready. */
  sinceReady(id: string, names: LabelNames): Promise<SinceReady>;
  create(item: NewItem, alongside?: Alongside<Item>): Promise<Item>;
  /** Leaves all other labels alone. Adding one that is there, or removing one that is not, is no error. */
  relabel(id: string, change: LabelChange, alongside?: Alongside): Promise<void>;
  /** Posts `body`, unless a comment already contains `marker`. The caller puts the marker in the body. */
  commentOnce(id: string, body: string, marker: string): Promise<void>;
  close(id: string, reason: CloseReason, alongside?: Alongside): Promise<void>;
  /** Creates those that are missing and returns their names. */
  ensureLabels(labels: LabelDefinition[]): Promise<string[]>;
  /** The items, open or closed, that have changed since `revision` gave this value. */
  changedSince?(revision: string): Promise<Item[]>;
  /** As `get`, but no fresher than the last `listOpen`, where asking for each item on each poll costs too much. */
  recall?(id: string): Promise<Item | null>;
  /** Shows a pull request on its item, where the two live apart. */
  linkPull?(id: string, pull: { title: string; url: string }): Promise<void>;
  /** Where to claim an item is to be assigned it. Elsewhere a claim is a change of labels. */
  readonly claims?: Claims;
}

export interface Claims {
  /**
   * Assigns the item and starts it, or says why it must not be taken. `keep` is given what undoes that before anything
   * is written, and calls the claim off by returning false. A second try is given what the first one kept.
   */
  take(id: string, kept: Claim | undefined, keep: (claim: Claim) => boolean): Promise<{ objection: string } | null>;
  /** Puts the item back as it was, unless someone has reassigned or moved it since. */
  undo(id: string, claim: Claim): Promise<void>;
}

/** An epic is the items with `label`, and those that the tracker itself groups under `name`: a parent, or a project. */
export interface EpicQuery {
  name: string;
  label: string;
  /** The tracker has grouped members under that name before, so a parent that is gone is a fault. */
  wasGrouped?: boolean | undefined;
  /** It comes straight after `listOpen` on every poll. If that found no change, a recent answer may be given again. */
  isPolled?: boolean;
}

export interface Members {
  /** What was looked in, to follow "There is nothing in": `the label epic:x or the Linear project x`. */
  searched: string;
  /** One in another repository has an id such as `owner/name#12`. */
  items: Item[] | 'too_many';
}

export interface LabelDefinition {
  name: string;
  /** Six hex digits. */
  color: string;
  description: string;
}

export interface NewPull {
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
  /** An open pull request of the same item from an earlier run, to be used again. */
  reuse: string | null;
}

export interface MergeRequest {
  head: string;
  base: string;
  method: MergeMethod | 'queue';
}

export type MergeAnswer = { result: 'merged' } | { result: 'queued' } | { result: 'held'; problem: Problem };

/** Where pull requests live. It fails and repeats as a `Tracker` does. */
export interface Forge {
  /** The git remote that branches are pushed to, or null where they stay in the repository. */
  readonly remote: string | null;
  /** Whether it runs checks itself. If not, Signalbox runs `commands.ci` on each head. */
  readonly runsChecks: boolean;
  /** Whether people have accounts there, and review there. If not, they approve in Signalbox. */
  readonly hasAccounts: boolean;
  /** Only where Signalbox can act as an App. */
  readonly app?: ForgeApp;
  /**
   * Opens the branch's pull request. If one is open already it gets the new title and body, and leaves draft if
   * `draft` is false; there is never a second.
   */
  open(pull: NewPull): Promise<Pull>;
  /** The branch's open pull request, whoever opened it. */
  findOpen(branch: string): Promise<Pull | null>;
  /** The present state of each, in the order asked. One that no longer exists is left out. */
  read(ids: string[]): Promise<Pull[]>;
  relabel(id: string, change: LabelChange): Promise<void>;
  markReady(id: string, alongside?: Alongside): Promise<void>;
  close(id: string, alongside?: Alongside): Promise<void>;
  /** Whose credential Signalbox uses. Null where there are no accounts. */
  account(): Promise<Account | null>;
  canWrite(login: string): Promise<boolean>;
  /** The commit of the base to compare the head with. Null where the base is gone. */
  baseCommit(id: string): Promise<string | null>;
  /** The commit that its merge put on the base. Null where it is not merged, or the forge does not say. */
  mergeCommit(id: string): Promise<string | null>;
  /** All that bears on merging it, read afresh. Null where it no longer exists. */
  inspect(id: string): Promise<Inspection | null>;
  /** Its own time as of its latest answer, where its reads can lag. */
  time?(): Instant | undefined;
  /**
   * Merges exactly `head` into `base`, and is rejected if either is no longer the pull request's. It judges nothing
   * else: only the merge gate calls it. `held` has changed nothing, and may work later.
   */
  merge(id: string, request: MergeRequest): Promise<MergeAnswer>;
  /**
   * Oldest first, whoever wrote them: each comment of an unresolved thread, outdated or not; the body of each review,
   * unless it is dismissed or its author has approved then or since; and the plain comments. Nothing unsubmitted.
   */
  remarks(id: string): Promise<Remark[]>;
  /** Posts `body`, unless a comment already contains `marker`. The caller puts the marker in the body. */
  commentOnce(id: string, body: string, marker: string): Promise<void>;
  /** The end of the log of one of `head`'s checks. Null where the forge has none, or the token may not read it. */
  checkLog(head: string, check: ReportedCheck): Promise<string | null>;
  /** Cuts the text to what the forge takes. */
  postStatus(status: CommitStatus): Promise<void>;
  /** Whether the protection of `base` requires that status. Null where the token cannot tell. */
  requiresStatus(base: string, context: string): Promise<boolean | null>;
}

/** Where people can write to Signalbox, and be answered. It fails as a `Tracker` does. */
export interface Talk {
  /**
   * Every post in the repository that was made or edited at or after `since`, and maybe older ones, in any order.
   * `next` is the `since` to ask with next time. It stays the same while nothing changes, and then asking costs no quota.
   */
  postsSince(since: Instant): Promise<{ posts: Post[]; next: Instant }>;
  /** All of one subject's, read afresh, in any order. None where it does not exist. */
  postsOn(subject: Subject): Promise<Post[]>;
  /**
   * Makes Signalbox's comment that ends in `marker` read `body`, which ends in it too, and returns the comment's id.
   * Without `known`, or if that one is gone, it looks among those of Signalbox's own account, and posts only if there is none.
   */
  say(subject: Subject, comment: { body: string; marker: string; known: string | null }): Promise<string>;
}

/** Both give nothing while Signalbox uses a person's token. */
export interface ForgeApp {
  gitLogin(): Promise<GitLogin | null>;
  diagnose(): Promise<Finding[]>;
}

export interface Backend {
  tracker: Tracker;
  forge: Forge;
  /** Only where issues and pull requests are on one forge. */
  talk?: Talk;
}
