import { z } from 'zod';
import { DiskCache } from './disk-cache.ts';
import { type Cached, EtagCache } from './etag-cache.ts';

const storedAnswer = z.object({ etag: z.string(), link: z.string().optional(), body: z.unknown() });

/** GitHub's answers with their ETags, and notes on what no ETag covers: in memory, and in a folder if it has one. */
export class Cache {
  readonly #site: string;
  readonly #disk: DiskCache | null;
  readonly #answers = new EtagCache();
  /** Those that the disk did not take. The rest are read from it each time, since other processes change them. */
  readonly #notes = new Map<string, { secret: string; value: unknown }>();

  constructor(dir: string | undefined, site: string) {
    this.#site = site;
    this.#disk = dir === undefined ? null : new DiskCache(dir);
  }

  answer(secret: string, path: string, schema: z.ZodType): Cached | undefined {
    const inMemory = this.#answers.get(path);
    if (inMemory !== undefined) return inMemory;
    const stored = storedAnswer.safeParse(this.#disk?.get(secret, `${this.#site} answer ${path}`)).data;
    const parsed = stored && schema.safeParse(stored.body);
    if (!stored || !parsed?.success) return undefined;
    const cached = { etag: stored.etag, link: stored.link, data: parsed.data };
    this.#answers.set(path, cached);
    return cached;
  }

  /** The disk gets the body as it came, since another version of Signalbox may read other fields of it. */
  keepAnswer(secret: string, path: string, cached: Cached, body: unknown, token: string): void {
    this.#answers.set(path, cached);
    this.#disk?.set(secret, `${this.#site} answer ${path}`, { etag: cached.etag, link: cached.link, body }, token);
  }

  note<T>(secret: string, subject: string, schema: z.ZodType<T>): T | null {
    const inMemory = this.#notes.get(subject);
    const value =
      inMemory?.secret === secret ? inMemory.value : this.#disk?.get(secret, `${this.#site} note ${subject}`);
    return schema.safeParse(value).data ?? null;
  }

  /** False where the disk is full, so that only this process will know. */
  keepNote(secret: string, subject: string, value: unknown): boolean {
    if (this.#disk?.set(secret, `${this.#site} note ${subject}`, value)) this.#notes.delete(subject);
    else this.#notes.set(subject, { secret, value });
    return !this.#disk?.isFull;
  }
}
