import { formatId } from '../model/ids.ts';
import type { Pull } from '../model/item.ts';
import { shortSha } from '../model/merging.ts';
import { TrackerError } from '../model/problem.ts';
import type { MergeRequest } from './tracker.ts';

/** Throws unless the pull request is still what was asked to be merged. True where that is merged already. */
export function requirePinned(pull: Pull, base: string, request: MergeRequest): boolean {
  const name = `Pull request ${formatId(pull.id)}`;
  if (pull.headSha !== request.head) throw headMoved(pull.branch, request.head);
  if (base !== request.base) throw new TrackerError('rejected', `${name} now goes into ${base}, not ${request.base}.`);
  if (pull.state === 'merged') return true;
  if (pull.state === 'closed' || pull.draft)
    throw new TrackerError('rejected', `${name} is ${pull.draft ? 'a draft' : 'closed'}.`);
  return false;
}

export function headMoved(branch: string, head: string): TrackerError {
  return new TrackerError(
    'rejected',
    `${shortSha(head)} is no longer the head of ${branch}, so it was not merged.`,
    'Read the new changes, and approve them.',
  );
}
