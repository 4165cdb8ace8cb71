import { Octokit } from '@octokit/rest';
import type { z } from 'zod';
import { problemOf } from '../../model/problem.ts';
import { unreachable, unreadable } from './faults.ts';
import { sleep } from './lane.ts';
import type { Reply } from './reply.ts';
import type { Site } from './site.ts';
import type { Token } from './token.ts';

export type WriteMethod = 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface Call {
  method: 'GET' | WriteMethod;
  url: string;
  body?: object;
  etag?: string;
  followRedirects?: boolean;
}

// The next version, 2026-03-10, no longer says which commit a merge made.
export const API_VERSION = '2022-11-28';
// GitHub itself gives up on a request after ten seconds.
const DEADLINE_MS = 10_000;
// Not Octokit's retry plugin: it schedules by the wall clock, and holds a request for as long as that was set back.
const READ_RETRIES_MS = [100, 400];

// Octokit logs every failed request to the console, a 304 included. Failures are thrown to the caller instead.
const ignore = (): void => {};
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Single requests to one site. With `signing`, an Octokit strategy authenticates them in place of a token. */
export class Exchange {
  readonly #site: Site;
  readonly #deadlineMs: number;
  readonly #octokit: Octokit;

  constructor(site: Site, deadlineMs = DEADLINE_MS, signing?: { authStrategy: unknown; auth: object }) {
    this.#site = site;
    this.#deadlineMs = deadlineMs;
    this.#octokit = new Octokit({
      ...signing,
      baseUrl: site.restUrl,
      userAgent: 'signalbox',
      log: SILENT,
    });
  }

  /** Whatever GitHub answers. It throws only where there is no answer. */
  async send(call: Call, token: Token | null): Promise<Reply> {
    const signal = AbortSignal.timeout(this.#deadlineMs);
    // A write that failed may still have landed, so its caller looks before it writes again.
    for (const waitMs of call.method === 'GET' ? READ_RETRIES_MS : []) {
      const reply = await this.#sendOnce(call, token, signal).catch(() => null);
      if (reply && reply.status < 500) return reply;
      if (!signal.aborted) await sleep(waitMs);
    }
    return this.#sendOnce(call, token, signal);
  }

  async #sendOnce(
    { method, url, body, etag, followRedirects }: Call,
    token: Token | null,
    signal: AbortSignal,
  ): Promise<Reply> {
    try {
      return await this.#octokit.request({
        method,
        url,
        data: body,
        headers: {
          accept: 'application/vnd.github+json',
          authorization: token === null ? undefined : `Bearer ${token.value}`,
          'x-github-api-version': API_VERSION,
          'if-none-match': etag,
        },
        request: {
          signal,
          log: SILENT,
          redirect: followRedirects ? 'follow' : 'manual',
        },
      });
    } catch (error) {
      const { response } = error as { response?: Reply };
      if (response !== undefined) return response;
      const reason = signal.aborted ? `no answer in ${this.#deadlineMs / 1000} s` : problemOf(error).message;
      throw unreachable(this.#site, reason || 'the connection failed', token);
    }
  }

  parse<T>(reply: Reply, schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(reply.data);
    if (parsed.success) return parsed.data;
    throw unreadable(this.#site, `at ${parsed.error.issues[0]?.path.join('.') || 'its top level'}`);
  }
}
