import { z } from 'zod';
import type { Post, Subject } from '../../model/post.ts';
import { type Instant, SECOND } from '../../model/time.ts';
import { Doubts } from '../doubts.ts';
import { nextSince, subjectAt, subjectOf, toPost, withDescription } from '../posts.ts';
import type { Talk } from '../tracker.ts';
import { type Comments, type Said, Voice } from '../voice.ts';
import { hasStatus } from './faults.ts';
import type { GithubForge } from './forge.ts';
import { findIssue, isNumber, missing, requireFits } from './issues.ts';
import { reviewPayload } from './merge-payloads.ts';
import { commentPayload, issuePayload, type IssuePayload } from './payloads.ts';
import type { Repository } from './repository.ts';

const placedComment = commentPayload.extend({ html_url: subjectAt });

const lineComment = commentPayload.extend({
  pull_request_review_id: z.number().nullable(),
  path: z.string(),
  line: z.int().nullish(),
  original_line: z.int().nullish(),
});

export class GithubTalk implements Talk {
  readonly #repository: Repository;
  readonly #voice: Voice;

  constructor(repository: Repository, forge: GithubForge) {
    this.#repository = repository;
    this.#voice = new Voice(commentsOf(repository, forge), new Doubts(repository));
  }

  async postsSince(since: Instant): Promise<{ posts: Post[]; next: Instant }> {
    const issues = await this.#changed('/issues', { state: 'all' }, issuePayload, since);
    const comments = await this.#changed('/issues/comments', {}, placedComment, since);
    const lines = await this.#changed('/pulls/comments', {}, placedComment, since);
    const posts = [
      ...issues.map(descriptionOf),
      ...comments.map((comment) => toPost('comment', comment.html_url, comment)),
    ];
    // No list has a repository's reviews. Submitting one changes its pull request, which editing a comment may not.
    const subjects = [...issues.map(subjectOf), ...lines.map((line) => line.html_url)];
    for (const id of new Set(subjects.filter(({ isPull }) => isPull).map((pull) => pull.id))) {
      try {
        posts.push(...(await this.#reviewsOn({ id, isPull: true })));
      } catch (error) {
        // One that GitHub has hidden must not hold up all polling.
        if (!hasStatus(error, 404)) throw error;
      }
    }
    return { posts, next: nextSince(since, issues) };
  }

  async postsOn(subject: Subject): Promise<Post[]> {
    if (!isNumber(subject.id)) return [];
    const description = findIssue(this.#repository, subject.id).then((issue) => issue && descriptionOf(issue));
    const comments = this.#repository.all(`/issues/${subject.id}/comments`, {}, commentPayload);
    return withDescription(description, [
      comments.then((list) => list.map((comment) => toPost('comment', subject, comment))),
      ...(subject.isPull ? [this.#reviewsOn(subject)] : []),
    ]);
  }

  async say(subject: Subject, comment: Parameters<Talk['say']>[1]): Promise<string> {
    requireFits(comment.body);
    return this.#voice.say(subject, comment);
  }

  // GitHub's own `since` would make a new URL each time that it moved, to be paid for and cached anew.
  async #changed<T extends { updated_at: Instant }>(
    path: string,
    filter: Record<string, string>,
    entry: z.ZodType<T>,
    since: Instant,
  ): Promise<T[]> {
    const changed: T[] = [];
    for await (const found of this.#repository.each(path, { ...filter, sort: 'updated', direction: 'desc' }, entry)) {
      if (found.updated_at + SECOND <= since) break;
      changed.push(found);
    }
    return changed;
  }

  async #reviewsOn(pull: Subject): Promise<Post[]> {
    const [history, lines] = await Promise.all([
      this.#repository.all(`/pulls/${pull.id}/reviews`, {}, reviewPayload),
      this.#repository.all(`/pulls/${pull.id}/comments`, {}, lineComment),
    ]);
    const reviews = history.flatMap(({ state, submitted_at: at, ...review }) =>
      state === 'PENDING' || !at ? [] : { ...review, created_at: at },
    );
    const submitted = new Map(reviews.map((review) => [review.id, review.created_at]));
    return [
      ...reviews.filter(({ body }) => body !== '').map((review) => toPost('review', pull, review)),
      ...lines.flatMap(({ pull_request_review_id: review, created_at: written, ...comment }) => {
        const shown = review === null ? written : submitted.get(review);
        if (shown === undefined) return [];
        const place = { path: comment.path, line: comment.line ?? comment.original_line ?? null };
        return toPost('line', pull, { ...comment, created_at: Math.max(written, shown) }, place);
      }),
    ];
  }
}

function descriptionOf(issue: IssuePayload): Post {
  return toPost('body', subjectOf(issue), { ...issue, id: issue.number });
}

function commentsOf(repository: Repository, forge: GithubForge): Comments {
  const said = ({ id, user, body }: z.infer<typeof commentPayload>): Said => ({
    id: String(id),
    author: user.login,
    body,
  });
  return {
    ownLogin: async () => (await forge.account()).login,
    async find(id) {
      const comment = await repository.find(`/issues/comments/${id}`, commentPayload);
      return comment && said(comment);
    },
    async list({ id, isPull }) {
      if ((await findIssue(repository, id)) === null) throw missing(repository, isPull ? 'pull request' : 'issue', id);
      return (await repository.all(`/issues/${id}/comments`, {}, commentPayload)).map(said);
    },
    create: async ({ id }, body) =>
      said(await repository.write('POST', `/issues/${id}/comments`, { body }, commentPayload)).id,
    update: (id, body) => repository.write('PATCH', `/issues/comments/${id}`, { body }, commentPayload),
  };
}
