// A job is what a mention asks for, from when it is heard until its one comment has said what came of it.
import type { Post, Subject } from './post.ts';
import type { Run } from './run.ts';
import type { Instant } from './time.ts';

export const WORKFLOWS = {
  bug_fix: { noun: 'bug fix', phases: ['reproduce', 'failing test', 'fix', 'verify'] },
  feature: { noun: 'feature', phases: ['plan', 'tests', 'build', 'verify'] },
  follow_up: { noun: 'follow-up', phases: ['read', 'change', 'verify'] },
};
export type Workflow = keyof typeof WORKFLOWS;

export type Mention = Pick<Post, 'key' | 'author' | 'body' | 'path' | 'line' | 'createdAt'>;

/** A job as it waits in the queue or on a pull request, and as its run carries it. */
export interface Assignment {
  id: string;
  workflow: Workflow;
  /** How many of its mentions the agent is given. Later ones came too late. */
  heard: number;
}

export interface Job {
  id: string;
  tracker: string;
  subject: Subject;
  /** Oldest first. */
  mentions: Mention[];
  /** Once it has been put in the queue, or has asked for a follow-up on `pull`. */
  place: { workflow: Workflow; item: string; pull: string | null } | null;
  /** Why it has no run under way. */
  wait: { kind: 'route' | 'held' | 'other'; text: string } | null;
  /** The commit that it wants `commands.ci` run on. */
  check: string | null;
  /** The last run after whose death it asked for another. */
  revived: string | null;
  end: { run: string } | { why: string } | null;
  /** As last written. After `isLast` it is never written again. */
  comment: { id: string | null; digest: string | null; at: Instant; isLast: boolean };
  createdAt: Instant;
}

export interface JobView extends Job {
  state: 'waiting' | 'needs_route' | 'running' | 'checking' | 'ended' | 'not_run';
  /** The words that its comment opens with. */
  word: string;
  why: string | null;
  /** Oldest first. */
  runs: string[];
}

export const REVIVALS = 2;

export function hasDied({ reason }: Pick<Run, 'reason'>): boolean {
  return reason === 'keeper_died' || reason === 'dispatch_child_died' || reason === 'evicted' || reason === 'pod_lost';
}

export interface PhaseView {
  name: string;
  /** `skipped` is one that the agent never announced. */
  state: 'past' | 'now' | 'ahead' | 'skipped';
}

/** By the agent's own announcements, which prove nothing. */
export function phasesOf({ job, phase, progress }: Run): PhaseView[] {
  const names = job ? WORKFLOWS[job.workflow].phases : [];
  const announced = (progress.phases ?? []).filter((name) => names.includes(name));
  const isAtWork = phase === 'preparing' || phase === 'running';
  const current = names.indexOf(announced.at(-1) ?? '');
  return names.map((name, index) => {
    if (isAtWork && index === current) return { name, state: 'now' };
    if (announced.includes(name)) return { name, state: 'past' };
    return { name, state: isAtWork && index > current ? 'ahead' : 'skipped' };
  });
}
