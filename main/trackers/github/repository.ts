import { z } from 'zod';
import { sameName } from '../../model/gate-rules.ts';
import { asRecord } from '../../model/json.ts';
import { TrackerError } from '../../model/problem.ts';
import type { Client } from './client.ts';
import type { WriteMethod } from './exchange.ts';
import { GRANT_APP, GRANT_WRITE, hasStatus } from './faults.ts';
import { GHOST, permissionPayload, repositoryPayload, type RepositoryPayload } from './payloads.ts';

export const PAGE_SIZE = 100;
const REDIRECTS = [301, 302, 307, 308];
export const MOVED_OR_DELETED = [410, ...REDIRECTS];
const GONE = [404, ...MOVED_OR_DELETED];

/** Requests under `/repos/owner/name`. It follows a rename, and tells a missing thing from a missing repository. */
export class Repository {
  readonly client: Client;
  #name: string;

  constructor(client: Client, name: string) {
    this.client = client;
    this.#name = requireName(name);
  }

  get name(): string {
    return this.#name;
  }

  /** The repository of that name on the same site, which may be this one. */
  other(name: string): Repository {
    return sameName(name, this.#name) ? this : new Repository(this.client, name);
  }

  recall<T>(subject: string, schema: z.ZodType<T>): Promise<T | null> {
    return this.client.recall(`${this.#name} ${subject}`, schema);
  }

  remember(subject: string, value: unknown): Promise<boolean> {
    return this.client.remember(`${this.#name} ${subject}`, value);
  }

  async describe(): Promise<RepositoryPayload> {
    try {
      const { data } = await this.client.get(`/repos/${this.#name}`, repositoryPayload, true);
      if (data.full_name.toLowerCase() !== this.#name.toLowerCase()) this.#name = data.full_name;
      return data;
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      throw this.#denied(
        `${this.#name} does not exist on ${this.client.site.hostname}, or the token cannot see it.`,
        'Check project.repo, and that the token is granted this repository.',
      );
    }
  }

  async requireWriteAccess(): Promise<RepositoryPayload> {
    const repository = await this.describe();
    if (repository.archived) throw this.#denied(`${this.#name} is archived, so it is read-only.`, 'Unarchive it.');
    const grant = await (await this.client.credentials.app())?.grant();
    if (grant !== undefined) {
      if (grant.installation.permissions.issues === 'write') return repository;
      throw this.#denied(`The App ${grant.installation.app_slug} may not write issues in ${this.#name}.`, GRANT_APP);
    }
    // These are a user's rights. Where they deny even the read that just worked, as for an App, they say nothing.
    if (repository.permissions?.pull && !repository.permissions.push) throw this.noWriteAccess();
    return repository;
  }

  async canWrite(user: string): Promise<boolean> {
    if (user === GHOST || !/^[\w-]+(\[bot\])?$/.test(user)) return false;
    const found = await this.find(`/collaborators/${encodeURIComponent(user)}/permission`, permissionPayload);
    return found?.permission === 'admin' || found?.permission === 'write';
  }

  noWriteAccess(): TrackerError {
    return this.#denied(`The token has no write access to ${this.#name}.`, GRANT_WRITE);
  }

  /** Null where it never existed, was deleted, or was transferred to another repository. */
  async find<T>(path: string, schema: z.ZodType<T>, gone = GONE): Promise<T | null> {
    try {
      return (await this.#within((root) => this.client.get(root + path, schema))).data;
    } catch (error) {
      if (hasStatus(error, ...gone)) return null;
      throw error;
    }
  }

  locate(path: string): Promise<URL> {
    return this.#within((root) => this.client.locate(root + path));
  }

  /** Reads page after page, for as long as the caller goes on. `field` holds the list where a page is an object. */
  async *each<T>(path: string, filter: Record<string, string>, entry: z.ZodType<T>, field?: string): AsyncGenerator<T> {
    const schema = z.preprocess((page) => (field === undefined ? page : asRecord(page)[field]), z.array(entry));
    let query: URLSearchParams | null = new URLSearchParams({ ...filter, per_page: String(PAGE_SIZE) });
    while (query !== null) {
      const target: string = `${path}?${query.toString()}`;
      const { data, link } = await this.#within((root) => this.client.get(root + target, schema));
      const size = Number(query.get('per_page') ?? PAGE_SIZE);
      const next = nextQuery(link);
      // An ETag covers the body and not the Link header, so a full last page stays 304 when it gains a successor.
      const mayGoOn = next === null && data.length >= size;
      // A long list of issues takes no page number without a cursor, and only a shorter page's Link gives that.
      if (mayGoOn && size > 1 && (query.has('after') || (path === '/issues' && !query.has('page')))) {
        query.set('per_page', String(size - 1));
        continue;
      }
      yield* data;
      if (mayGoOn) query.set('page', String(Number(query.get('page') ?? 1) + 1));
      else query = next;
    }
  }

  async first<T>(path: string, filter: Record<string, string>, entry: z.ZodType<T>): Promise<T | undefined> {
    const target = `${path}?${new URLSearchParams({ ...filter, per_page: '1' }).toString()}`;
    return (await this.#within((root) => this.client.get(root + target, z.array(entry)))).data[0];
  }

  all<T>(path: string, filter: Record<string, string>, entry: z.ZodType<T>, field?: string): Promise<T[]> {
    return Array.fromAsync(this.each(path, filter, entry, field));
  }

  /** For something that was just read. GitHub hides a lack of rights behind 404, so that is what one means here. */
  async write<T>(method: WriteMethod, path: string, body: object, schema: z.ZodType<T>): Promise<T> {
    try {
      return await this.#within((root) => this.client.write(method, root + path, body, schema));
    } catch (error) {
      throw hasStatus(error, 404) ? this.noWriteAccess() : error;
    }
  }

  /** Null where GitHub says that it is not there. */
  async delete<T>(path: string, schema: z.ZodType<T>): Promise<T | null> {
    try {
      return await this.#within((root) => this.client.write('DELETE', root + path, undefined, schema));
    } catch (error) {
      if (hasStatus(error, 404)) return null;
      throw error;
    }
  }

  // Redirects are not simply followed: a transferred issue's would take a write into another repository.
  async #within<T>(request: (root: string) => Promise<T>): Promise<T> {
    const name = this.#name;
    try {
      return await request(`/repos/${name}`);
    } catch (error) {
      if (!hasStatus(error, 404, ...REDIRECTS)) throw error;
      await this.describe();
      if (this.#name === name) throw error;
      return this.#within(request);
    }
  }

  #denied(message: string, fix: string): TrackerError {
    this.client.credentials.forget();
    return new TrackerError('credentials', message, fix);
  }
}

export function requireName(name: string): string {
  if (/^[\w-]+\/(?!\.\.?$)[\w.-]+$/.test(name)) return name;
  throw new TrackerError('rejected', `"${name}" is not a GitHub repository.`, 'Write project.repo as owner/name.');
}

// Only the query is taken, which holds the page or cursor, so that the token never goes to an address in a header.
function nextQuery(link: string | undefined): URLSearchParams | null {
  const query = /<[^>?]*\?([^>]*)>;\s*rel="next"/.exec(link ?? '')?.[1];
  if (query === undefined) return null;
  const next = new URLSearchParams(query);
  if (next.has('after')) next.set('per_page', String(PAGE_SIZE));
  return next;
}
