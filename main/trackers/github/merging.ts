import {
  bareInspection,
  type Inspection,
  MERGE_METHODS,
  type MergeMethod,
  type Obstacle,
  type Review,
} from '../../model/merging.ts';
import type { Pull } from '../../model/item.ts';
import { TrackerError } from '../../model/problem.ts';
import { headMoved } from '../pinned.ts';
import type { MergeAnswer, MergeRequest } from '../tracker.ts';
import { readChecks, readUsualChecks, type RequiredCheck } from './checks.ts';
import { hasStatus } from './faults.ts';
import {
  branchPayload,
  enqueuedPayload,
  type FullPullPayload,
  mergedPayload,
  queuePayload,
  reviewPayload,
  rulePayload,
  type RulePayload,
} from './merge-payloads.ts';
import type { Repository } from './repository.ts';

const VERDICTS: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  DISMISSED: 'dismissed',
};

const QUEUE_STATE = `query QueueState($id: ID!) {
  node(id: $id) { ... on PullRequest { isMergeQueueEnabled isInMergeQueue } }
}`;

const ENQUEUE = `mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`;

export async function inspectPull(repository: Repository, payload: FullPullPayload, pull: Pull): Promise<Inspection> {
  const base = payload.base.ref;
  const bare = { ...bareInspection(pull, base), author: payload.user.login };
  if (pull.state !== 'open') return bare;
  const { required, methods, mayHaveQueue } = await readProtection(repository, base);
  const queue = mayHaveQueue ? await readQueue(repository, payload) : 'none';
  const checks = await readChecks(repository, pull.headSha, required);
  // A single one may be Signalbox's own.
  const usualChecks = checks.length > 1 ? [] : await readUsualChecks(repository, payload);
  const reviews = await readReviews(repository, pull.id);
  return { ...bare, reviews, checks, usualChecks, methods, queue, obstacle: obstacleOf(payload, queue !== 'none') };
}

export async function mergePull(
  repository: Repository,
  pull: FullPullPayload,
  { head, method }: MergeRequest,
): Promise<MergeAnswer> {
  if (method === 'queue') {
    await repository.client.mutate(ENQUEUE, { id: pull.node_id, head }, enqueuedPayload);
    return { result: 'queued' };
  }
  try {
    await repository.write('PUT', `/pulls/${pull.number}/merge`, { sha: head, merge_method: method }, mergedPayload);
    return { result: 'merged' };
  } catch (error) {
    if (hasStatus(error, 409)) throw headMoved(pull.head.ref, head);
    if (hasStatus(error, 405) && /base branch was modified/i.test(error.message)) {
      return { result: 'held', problem: { message: `${pull.base.ref} moved during the merge.`, fix: null } };
    }
    throw error;
  }
}

async function readReviews(repository: Repository, id: string): Promise<Review[]> {
  const latest = new Map<string, Omit<Review, 'canWrite'>>();
  for await (const { user, state, commit_id: head } of repository.each(`/pulls/${id}/reviews`, {}, reviewPayload)) {
    const verdict = VERDICTS[state];
    if (verdict) latest.set(user.login.toLowerCase(), { ...user, verdict, head });
  }
  const reviews: Review[] = [];
  for (const review of latest.values()) {
    reviews.push({ ...review, canWrite: !review.bot && (await repository.canWrite(review.login)) });
  }
  return reviews;
}

/** Classic protection and rulesets both apply. */
async function readProtection(
  repository: Repository,
  base: string,
): Promise<{ required: RequiredCheck[]; methods: MergeMethod[]; mayHaveQueue: boolean }> {
  const settings = await repository.describe();
  const branch = await repository.find(`/branches/${encodeURIComponent(base)}`, branchPayload);
  if (branch === null)
    throw new TrackerError(
      'rejected',
      `The branch ${base} of ${repository.name} cannot be read.`,
      'Check that it exists, and that the token can read Contents.',
    );
  const rules = await readRules(repository, base);
  const has = (type: string): boolean => rules.some((rule) => rule.type === type);

  const classic = branch.protection?.required_status_checks;
  const { contexts = [], checks = [] } = classic?.enforcement_level === 'off' ? {} : (classic ?? {});
  const required = [
    ...contexts
      .map((name) => ({ name, app: null }))
      .filter(({ name }) => !checks.some(({ context }) => context === name)),
    // -1 is any App.
    ...checks.map(({ context, app_id: app }) => ({ name: context, app: app === -1 ? null : app })),
    ...rules
      .flatMap(({ parameters }) => parameters?.required_status_checks ?? [])
      .map(({ context, integration_id: app }) => ({ name: context, app: app ?? null })),
  ];
  const allowed = {
    squash: settings.allow_squash_merge,
    merge: settings.allow_merge_commit && !has('required_linear_history'),
    rebase: settings.allow_rebase_merge,
  };
  const methods = MERGE_METHODS.filter(
    (method) =>
      allowed[method] && rules.every(({ parameters }) => parameters?.allowed_merge_methods?.includes(method) ?? true),
  );
  return { required, methods, mayHaveQueue: branch.protected || has('merge_queue') };
}

async function readRules(repository: Repository, base: string): Promise<RulePayload[]> {
  try {
    return await repository.all(`/rules/branches/${encodeURIComponent(base)}`, {}, rulePayload);
  } catch (error) {
    // A private repository on a free plan has no rulesets, nor has an old Enterprise Server.
    if (hasStatus(error, 403) && /upgrade to github/i.test(error.message)) return [];
    if (hasStatus(error, 404) && repository.client.site.selfHosted) return [];
    throw error;
  }
}

/** REST does not show a queue that classic protection requires, nor who is in any. */
async function readQueue({ client }: Repository, pull: FullPullPayload): Promise<Inspection['queue']> {
  const { node } = (await client.query(QUEUE_STATE, { id: pull.node_id }, queuePayload)).data;
  return node.isInMergeQueue ? 'entered' : node.isMergeQueueEnabled ? 'required' : 'none';
}

function obstacleOf(
  { mergeable, mergeable_state: state, base, head }: FullPullPayload,
  hasQueue: boolean,
): Obstacle | null {
  const update = `Merge ${base.ref} into ${head.ref}, and approve the new head.`;
  if (mergeable === false) return { kind: 'lasting', message: `It conflicts with ${base.ref}.`, fix: update };
  if (mergeable === null)
    return { kind: 'passing', message: 'GitHub is still working out whether it merges.', fix: null };
  if (hasQueue) return null;
  if (state === 'behind')
    return { kind: 'lasting', message: `${base.ref} only takes a branch that is up to date.`, fix: update };
  if (state !== 'blocked') return null;
  // An administrator's token would pass them without being asked.
  return {
    kind: 'rules',
    message: `GitHub's own rules for ${base.ref} are not met.`,
    fix: 'Its page names them. An approval given in Signalbox is no review to GitHub.',
  };
}
