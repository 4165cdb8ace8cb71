import { bareInspection, type Inspection, type Obstacle, type Review } from '../../model/merging.ts';
import type { Pull } from '../../model/item.ts';
import { headMoved } from '../pinned.ts';
import type { MergeAnswer, MergeRequest } from '../tracker.ts';
import { readChecks, readUsualChecks } from './checks.ts';
import { hasStatus } from './faults.ts';
import { enqueuedPayload, type FullPullPayload, mergedPayload, reviewPayload } from './merge-payloads.ts';
import { hasGainedRules, readProtection } from './protection.ts';
import type { Repository } from './repository.ts';

const VERDICTS: Record<string, Review['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes_requested',
  DISMISSED: 'dismissed',
};

const ENQUEUE = `mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`;

export async function inspectPull(repository: Repository, payload: FullPullPayload, pull: Pull): Promise<Inspection> {
  const base = payload.base.ref;
  const bare = { ...bareInspection(pull, base), author: payload.user.login };
  if (pull.state !== 'open') return bare;
  const { required, methods, queue } = await readProtection(repository, payload);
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
  if (await hasGainedRules(repository, pull)) {
    return { result: 'held', problem: { message: `The rules for ${pull.base.ref} have just changed.`, fix: null } };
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
  const history = await repository.all(`/pulls/${id}/reviews`, {}, reviewPayload);
  for (const { id: serial, user, state, commit_id: head, submitted_at: at } of history) {
    const verdict = VERDICTS[state];
    if (verdict) latest.set(user.login.toLowerCase(), { ...user, serial, verdict, head, at: at ?? undefined });
  }
  const reviews: Review[] = [];
  for (const review of latest.values()) {
    reviews.push({ ...review, canWrite: !review.bot && (await repository.canWrite(review.login)) });
  }
  return reviews;
}

function obstacleOf(
  { mergeable, mergeable_state: state, base, head }: FullPullPayload,
  hasQueue: boolean,
): Obstacle | null {
  const update = `Merge ${base.ref} into ${head.ref}, and approve the new head.`;
  if (mergeable === false)
    return { kind: 'lasting', isConflict: true, message: `It conflicts with ${base.ref}.`, fix: update };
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
