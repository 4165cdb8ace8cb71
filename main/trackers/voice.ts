import { sameName } from '../model/gate-rules.ts';
import type { Post, Subject } from '../model/post.ts';
import { normaliseText } from '../model/text.ts';
import { type Doubts, isPassing } from './doubts.ts';
import { Lane } from './github/lane.ts';
import type { Talk } from './tracker.ts';

export type Said = Pick<Post, 'author' | 'body'> & { id: string };

/** A forge's plain comments. */
export interface Comments {
  ownLogin(): Promise<string>;
  find(id: string): Promise<Said | null>;
  /** Oldest first. It throws where the subject does not exist. */
  list(subject: Subject): Promise<Said[]>;
  /** Sends one request, and never repeats it. */
  create(subject: Subject, body: string): Promise<string>;
  update(id: string, body: string): Promise<unknown>;
}

/** Keeps one comment for each marker. */
export class Voice implements Pick<Talk, 'say'> {
  readonly #comments: Comments;
  /** Keeps the look for a marker and the post together. */
  readonly #lane = new Lane();
  readonly #doubts: Doubts;

  constructor(comments: Comments, doubts: Doubts) {
    this.#doubts = doubts;
    this.#comments = comments;
  }

  say(subject: Subject, { body, marker, known }: Parameters<Talk['say']>[1]): Promise<string> {
    return this.#lane.run(async () => {
      const recalled = known === null ? null : await this.#comments.find(known);
      // Someone may have added to it. Only by its id can it then be told from a comment that has pasted the marker.
      const hasMarker = (text: string): boolean => text.includes(`\n${marker}`);
      const endsInMarker = (text: string): boolean => text.endsWith(`\n${marker}`);
      const own =
        (recalled && (await this.#ownAmong([recalled], hasMarker))) ??
        (await this.#ownAmong(await this.#comments.list(subject), endsInMarker)) ??
        // Reads can lag behind a comment, and a write cannot.
        (known !== null && recalled === null ? { id: known, body: '' } : undefined);
      if (own && (await this.#rewrite(own, body))) return own.id;
      if (own || recalled) await this.#doubts.forget(subject.id, marker);
      return this.#doubts.post(subject.id, marker, () => this.#comments.create(subject, body));
    });
  }

  async #ownAmong(comments: Said[], isMarked: (text: string) => boolean): Promise<Said | undefined> {
    const marked = comments.filter(({ body }) => isMarked(`\n${plain(body)}`));
    if (marked.length === 0) return undefined;
    const login = await this.#comments.ownLogin();
    return marked.find(({ author }) => sameName(author, login));
  }

  /** False where it has been deleted since it was read. */
  async #rewrite(own: Pick<Said, 'id' | 'body'>, body: string): Promise<boolean> {
    try {
      if (plain(own.body) !== plain(body)) await this.#comments.update(own.id, body);
      return true;
    } catch (error) {
      if (isPassing(error) || (await this.#comments.find(own.id)) !== null) throw error;
      return false;
    }
  }
}

function plain(body: string): string {
  return normaliseText(body).trimEnd();
}
