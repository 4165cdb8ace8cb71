import type { z } from 'zod';
import type { Account } from '../../model/merging.ts';
import type { Post, Subject } from '../../model/post.ts';
import { type Instant, SECOND } from '../../model/time.ts';
import type { Doubts } from '../doubts.ts';
import { isNumber } from '../github/issues.ts';
import { nextSince, subjectAt, subjectOf, toPost, withDescription } from '../posts.ts';
import type { Talk } from '../tracker.ts';
import { type Comments, type Said, Voice } from '../voice.ts';
import { authorOf, readAccount } from './access.ts';
import {
  commentPayload,
  instant,
  issuePayload,
  type IssuePayload,
  lineCommentPayload,
  listOf,
  reviewPayload,
} from './payloads.ts';
import { SUBMITTED } from './remarks.ts';
import { type Repository, unless404 } from './repository.ts';

/** Times are whole seconds, so a pull request can change again and keep its time. Not after this long. */
const SETTLED_MS = 5 * SECOND;

const AT_ONCE = 8;

const placedComment = commentPayload.extend({ html_url: subjectAt });
const timedReview = reviewPayload.extend({ updated_at: instant });

export class GiteaTalk implements Talk {
  readonly #repository: Repository;
  readonly #voice: Voice;
  /** Of the last poll's pull requests, by number and time of change. Gitea has no conditional requests. */
  #settled = new Map<string, Post[]>();

  constructor(repository: Repository, doubts: Doubts) {
    this.#repository = repository;
    this.#voice = new Voice(commentsOf(repository), doubts);
  }

  async postsSince(since: Instant): Promise<{ posts: Post[]; next: Instant }> {
    const filter = { since: new Date(since).toISOString() };
    const issues = await this.#repository.all('/issues', { ...filter, state: 'all' }, listOf(issuePayload));
    const comments = await this.#repository.all('/issues/comments', filter, listOf(placedComment));
    const posts = [
      ...issues.data.map(descriptionOf),
      ...comments.data.map((comment) => toPost('comment', comment.html_url, credited(comment))),
    ];
    // That list has neither reviews nor their comments. Each new one changes its pull request, but no edit does.
    const settled = new Map<string, Post[]>();
    for (const pull of issues.data.filter((issue) => issue.pull_request)) {
      const version = `${pull.number} ${pull.updated_at}`;
      const reviews = this.#settled.get(version) ?? (await unless404(this.#reviewsOn(subjectOf(pull)))) ?? [];
      if (issues.at - pull.updated_at >= SETTLED_MS) settled.set(version, reviews);
      posts.push(...reviews);
    }
    this.#settled = settled;
    // A later page can be much newer than the first, and a migrated issue can be dated in the future.
    const past = issues.data.filter((issue) => !(issue.updated_at > issues.at + SETTLED_MS));
    return { posts, next: nextSince(since, past) };
  }

  async postsOn(subject: Subject): Promise<Post[]> {
    if (!isNumber(subject.id)) return [];
    const issue = this.#repository.findNumbered('issues', subject.id, issuePayload);
    const comments = this.#repository.get(`/issues/${subject.id}/comments`, listOf(commentPayload));
    return withDescription(
      issue.then((found) => found && descriptionOf(found.data)),
      [
        comments.then((list) => list.map((comment) => toPost('comment', subject, credited(comment)))),
        ...(subject.isPull ? [this.#reviewsOn(subject)] : []),
      ],
    );
  }

  say(subject: Subject, comment: Parameters<Talk['say']>[1]): Promise<string> {
    return this.#voice.say(subject, comment);
  }

  async #reviewsOn(pull: Subject): Promise<Post[]> {
    const path = `/pulls/${pull.id}/reviews`;
    const { data: history } = await this.#repository.all(path, {}, listOf(timedReview));
    const postsOf = async (review: z.infer<typeof timedReview>): Promise<Post[]> => {
      // `submitted_at` is when the draft was begun. Submitting it is its last change, until it is dismissed.
      const shown = review.dismissed ? review.submitted_at : review.updated_at;
      const found =
        review.comments_count > 0
          ? await this.#repository.find(`${path}/${review.id}/comments`, listOf(lineCommentPayload))
          : null;
      const lines = (found?.data ?? []).map((comment) => {
        const place = { path: comment.path, line: comment.position || comment.original_position || null };
        return toPost('line', pull, { ...comment, created_at: Math.max(comment.created_at, shown) }, place);
      });
      return review.body === '' ? lines : [toPost('review', pull, { ...review, created_at: shown }), ...lines];
    };
    const reviews = history.filter(({ state }) => SUBMITTED.includes(state));
    const posts: Post[] = [];
    while (reviews.length > 0) posts.push(...(await Promise.all(reviews.splice(0, AT_ONCE).map(postsOf))).flat());
    return posts;
  }
}

function credited<T extends { user: Account; original_author: string }>(post: T): T {
  return { ...post, user: { ...post.user, login: authorOf(post) } };
}

function descriptionOf(issue: IssuePayload): Post {
  return toPost('body', subjectOf(issue), { ...credited(issue), id: issue.number });
}

function commentsOf(repository: Repository): Comments {
  const said = (comment: z.infer<typeof commentPayload>): Said => ({
    id: String(comment.id),
    author: authorOf(comment),
    body: comment.body,
  });
  return {
    ownLogin: async () => (await readAccount(repository)).login,
    async find(id) {
      const found = await repository.find(`/issues/comments/${id}`, commentPayload);
      return found && said(found.data);
    },
    async list({ id, isPull }) {
      // Gitea answers 500 for the comments of an issue that does not exist.
      const issue = await repository.findNumbered('issues', id, issuePayload);
      if (issue === null) throw repository.missing(isPull ? 'pull request' : 'issue', id);
      return (await repository.get(`/issues/${id}/comments`, listOf(commentPayload))).map(said);
    },
    create: async ({ id }, body) =>
      said((await repository.send('POST', `/issues/${id}/comments`, commentPayload, { body })).data).id,
    update: (id, body) => repository.send('PATCH', `/issues/comments/${id}`, commentPayload, { body }),
  };
}
