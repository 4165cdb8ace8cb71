import type { Instant } from './time.ts';

export interface Item {
  id: string;
  title: string;
  body: string;
  state: 'open' | 'closed';
  /** Null while open. Only `completed` satisfies a dependent. */
  closedAs: CloseReason | null;
  labels: string[];
  author: string;
  /** Only where to claim an item is to be assigned it. One that is someone else's is never taken. */
  assignee?: { name: string; isSelf: boolean };
  /** The tracker's own blocked-by links. One in another repository reads `owner/name#12`. */
  blockedBy: string[];
  createdAt: Instant;
  updatedAt: Instant;
  url: string | null;
}

export type CloseReason = 'completed' | 'not_planned';

/** An item as last read from the tracker, with its links and its body's dependency lines merged. */
export interface KnownItem extends Item {
  dependsOn: string[];
}

export interface Comment {
  id: string;
  author: string;
  bot: boolean;
  /** Others than its author can edit a comment. */
  edited: boolean;
  body: string;
  createdAt: Instant;
}

export interface NewItem {
  title: string;
  body: string;
  labels: string[];
}

export interface LabelChange {
  add: string[];
  remove: string[];
}

export interface Pull {
  id: string;
  branch: string;
  /** The branch that it goes into. One that an older release stored has none until it is read again. */
  base?: string;
  headSha: string;
  title: string;
  body: string;
  draft: boolean;
  state: 'open' | 'merged' | 'closed';
  labels: string[];
  url: string | null;
  /** Where the forge says. A review moves it. */
  updatedAt?: Instant;
}

/** A pull request that Signalbox opened. */
export interface KnownPull extends Pull {
  item: string;
}

/** `commands.ci` on one commit of a pull request, where the forge has no checks of its own. */
export interface Check {
  headSha: string;
  state: 'running' | 'passed' | 'failed';
  /** The end of its output, once it has ended. */
  output: string;
  /** It failed in setup, or for want of memory or processes, which says nothing of the command. */
  wasCutShort?: boolean;
  /** Its keeper died or it got no checkout, which says nothing of the commit either. */
  wasMishap?: boolean;
}

export const MAX_BODY_BYTES = 1024 * 1024;
