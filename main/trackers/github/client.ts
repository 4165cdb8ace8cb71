import type { z } from 'zod';
import { TrackerError } from '../../model/problem.ts';
import type { Instant } from '../../model/time.ts';
import { Cache } from './cache.ts';
import { type CredentialOptions, Credentials } from './credentials.ts';
import { API_VERSION, type Call, Exchange, type WriteMethod } from './exchange.ts';
import { refusalOf, unreadable } from './faults.ts';
import { Lane } from './lane.ts';
import { type Quota, RateLimits } from './rate-limits.ts';
import { graphqlErrorTypes, headerOf, type Reply } from './reply.ts';
import type { Site } from './site.ts';
import type { Token } from './token.ts';

interface ClientOptions extends CredentialOptions {
  cacheDir: string | undefined;
  writeGapMs: number;
}

export interface Answer<T> {
  data: T;
  link: string | undefined;
}

interface Request extends Call {
  /** A 302 is the answer that is wanted. */
  locates?: boolean;
}

const RATE_LIMITED_TRIES = 3;

/** The one way out to GitHub for a project. It throws `TrackerError` and nothing else. */
export class Client {
  readonly site: Site;
  readonly credentials: Credentials;
  /** GitHub's own time, as of its latest reply. */
  time: Instant | undefined;
  readonly #cache: Cache;
  // Not Octokit's throttling plugin: its queues are shared by the whole process, and it holds back only the
  // request that met a limit while the others go on.
  readonly #limits = new RateLimits();
  readonly #writes: Lane;
  readonly #exchange: Exchange;

  constructor(options: ClientOptions) {
    this.site = options.site;
    this.credentials = new Credentials(options);
    this.#cache = new Cache(options.cacheDir, `${options.site.restUrl} ${API_VERSION}`);
    this.#writes = new Lane(options.writeGapMs);
    this.#exchange = new Exchange(options.site, options.deadlineMs);
  }

  /** A path must always be read with the same schema, since the parsed answer is what is cached. */
  async get<T>(path: string, schema: z.ZodType<T>, followRedirects = false): Promise<Answer<T>> {
    const [key, token] = [await this.credentials.cacheKey(), await this.credentials.token()];
    const cached = this.#cache.answer(key, path, schema);
    const url = this.site.restUrl + path;
    const reply = await this.#send({ method: 'GET', url, etag: cached?.etag, followRedirects });
    if (reply.status === 304 && cached !== undefined) return { data: cached.data as T, link: cached.link };

    const answer = { data: this.#exchange.parse(reply, schema), link: headerOf(reply, 'link') };
    const etag = headerOf(reply, 'etag');
    if (etag !== undefined) this.#cache.keepAnswer(key, path, { etag, ...answer }, reply.data, token.value);
    return answer;
  }

  /** Where GitHub redirects a download to. */
  async locate(path: string): Promise<URL> {
    const reply = await this.#send({ method: 'GET', url: this.site.restUrl + path, locates: true });
    const location = URL.parse(headerOf(reply, 'location') ?? '');
    if (location === null) throw unreadable(this.site, 'no address to download from');
    return location;
  }

  /** What any process with this credential last noted. The caller has to find out whether it still holds. */
  async recall<T>(subject: string, schema: z.ZodType<T>): Promise<T | null> {
    return this.#cache.note(await this.credentials.cacheKey(), subject, schema);
  }

  async remember(subject: string, value: unknown): Promise<boolean> {
    return this.#cache.keepNote(await this.credentials.cacheKey(), subject, value);
  }

  async write<T>(method: WriteMethod, path: string, body: object | undefined, schema: z.ZodType<T>): Promise<T> {
    const url = this.site.restUrl + path;
    return this.#exchange.parse(await this.#writes.run(() => this.#send({ method, url, body })), schema);
  }

  mutate<T>(mutation: string, variables: object, schema: z.ZodType<T>): Promise<T> {
    return this.#writes.run(() => this.query(mutation, variables, schema));
  }

  async query<T>(query: string, variables: object, schema: z.ZodType<T>): Promise<T> {
    const call: Call = { method: 'POST', url: this.site.graphqlUrl, body: { query, variables } };
    return this.#exchange.parse(await this.#send(call, 'graphql'), schema);
  }

  async #send(call: Request, quota: Quota = 'rest'): Promise<Reply> {
    try {
      // A request refused over a limit was not carried out, so even a POST can be sent again.
      for (let tries = 0; tries < RATE_LIMITED_TRIES; tries++) {
        await this.#limits.pass(quota);
        const { reply, token } = await this.#sendWithToken(call);
        const sentAt = Date.parse(headerOf(reply, 'date') ?? '');
        if (sentAt > (this.time ?? 0)) this.time = sentAt;
        if (this.#limits.note(quota, reply)) continue;
        if (call.locates && reply.status === 302) return reply;
        const failed = reply.status >= 300 || (quota === 'graphql' && graphqlErrorTypes(reply).length > 0);
        if (failed && reply.status !== 304) throw refusalOf(reply, this.site, token);
        return reply;
      }
      throw this.#limits.fault(quota);
    } catch (error) {
      if (error instanceof TrackerError && error.fault === 'credentials') this.credentials.forget();
      throw error;
    }
  }

  /** An App's token may have ended sooner than this machine's clock says, so a refused one is replaced, once. */
  async #sendWithToken(call: Call): Promise<{ reply: Reply; token: Token }> {
    const token = await this.credentials.token();
    const reply = await this.#exchange.send(call, token);
    const renewed = reply.status === 401 && token.isApp && (await (await this.credentials.app())?.replace(token));
    return renewed ? { reply: await this.#exchange.send(call, renewed), token: renewed } : { reply, token };
  }
}
