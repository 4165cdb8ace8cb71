import { z } from 'zod';
import { sameName } from '../../model/gate-rules.ts';
import type { LabelChange } from '../../model/item.ts';
import { hasLabel } from '../../model/labels.ts';
import { TrackerError } from '../../model/problem.ts';
import { issuePayload, type IssuePayload, labelName } from './payloads.ts';
import type { Repository } from './repository.ts';
import { findCurrent, type Kind, noteLabels, type Seen } from './sightings.ts';

const MAX_BODY_CHARACTERS = 65_536;

const labelList = z.array(labelName);

export function isNumber(id: string): boolean {
  return /^[1-9]\d{0,9}$/.test(id);
}

/** The `owner/name` of its repository. */
export function homeOf(issue: IssuePayload): string {
  return issue.repository_url.split('/').slice(-2).join('/');
}

/** What an issue of the repository `home` is called in the repository `here`. */
export function idIn(here: string, home: string, number: number): string {
  return sameName(here, home) ? String(number) : `${home}#${number}`;
}

/** An issue, or the issue side of a pull request. */
export async function findIssue(repository: Repository, id: string): Promise<IssuePayload | null> {
  return isNumber(id) ? findCurrent(repository, 'issues', id, issuePayload) : null;
}

export function missing(repository: Repository, kind: 'issue' | 'pull request', id: string): TrackerError {
  return new TrackerError(
    'rejected',
    `${repository.name} has no ${kind} ${id}.`,
    'Check the number. It may have been deleted or transferred.',
  );
}

export function requireFits(body: string): void {
  const length = body.length > MAX_BODY_CHARACTERS ? Array.from(body).length : body.length;
  if (length <= MAX_BODY_CHARACTERS) return;
  throw new TrackerError(
    'rejected',
    `The body has ${length.toLocaleString('en-US')} characters, and GitHub takes at most 65,536.`,
    'Shorten it.',
  );
}

/**
 * Writes only what differs, since each write takes a second. Setting the whole list would be one write, but would
 * undo a label that a person had just added.
 */
export async function changeLabels(
  repository: Repository,
  kind: Kind,
  seen: Seen,
  { add, remove }: LabelChange,
): Promise<void> {
  const { number, labels } = seen;
  const absent = add.filter((name) => !hasLabel(labels, name));
  if (absent.length > 0) {
    const after = await repository.write('POST', `/issues/${number}/labels`, { labels: absent }, labelList);
    await noteLabels(repository, kind, seen, after);
  }
  for (const name of labels) {
    if (hasLabel(remove, name) && !hasLabel(add, name))
      await noteLabels(repository, kind, seen, await removeLabel(repository, number, name));
  }
}

/** Resolves to the labels that are left. */
async function removeLabel(repository: Repository, number: number, name: string): Promise<string[]> {
  if (/^\.\.?$/.test(name)) {
    throw new TrackerError('rejected', `A label named "${name}" cannot be put in a URL.`, 'Remove it on GitHub.');
  }
  const left = await repository.delete(`/issues/${number}/labels/${encodeURIComponent(name)}`, labelList);
  if (left) return left;
  // The 404 means either that someone else removed it first, or that this token may not.
  const issue = await findIssue(repository, String(number));
  if (issue !== null && hasLabel(issue.labels, name)) throw repository.noWriteAccess();
  return issue?.labels ?? [];
}
