import { hash } from 'node:crypto';
import { createAppAuth } from '@octokit/auth-app';
import { z } from 'zod';
import { TrackerError } from '../../model/problem.ts';
import { type Instant, MINUTE, SECOND } from '../../model/time.ts';
import type { AppKey } from './app-key.ts';
import { type Call, Exchange } from './exchange.ts';
import { appRefusalOf } from './faults.ts';
import { sleep } from './lane.ts';
import { instant } from './payloads.ts';
import { headerOf, type Reply } from './reply.ts';
import type { Site } from './site.ts';
import type { Token } from './token.ts';

/** Longer than git is given for a push, so that none outlasts its token. */
const RENEW_AHEAD_MS = 10 * MINUTE;
/** A token this young may not have reached all of GitHub's servers. */
const SPREADING_MS = 5 * SECOND;

const installationPayload = z.object({
  id: z.int(),
  app_slug: z.string(),
  html_url: z.string(),
  permissions: z.record(z.string(), z.string()),
});
export type Installation = z.infer<typeof installationPayload>;

const tokenPayload = z.object({ token: z.string().regex(/^[!-~]+$/), expires_at: instant });
const appPayload = z.object({ html_url: z.string() });

/** An installation token. Its times are on this machine's clock. */
export interface Grant {
  token: Token;
  installation: Installation;
  mintedAt: Instant;
  renewAt: Instant;
  expiresAt: Instant;
}

interface AppOptions {
  site: Site;
  repo: string;
  deadlineMs?: number | undefined;
  onToken?: ((token: string) => void) | undefined;
}

/**
 * A GitHub App on one repository. Octokit signs its requests, and corrects for a clock that is off. Octokit's own store
 * of tokens is not used: it keeps each for 59 minutes, whatever GitHub says.
 */
export class App {
  readonly key: AppKey;
  /** As secret as a token, and the same from one token to the next. */
  readonly cacheKey: string;
  readonly #options: AppOptions;
  readonly #exchange: Exchange;
  #grant: Grant | null = null;
  #minting: Promise<Grant> | null = null;

  constructor(key: AppKey, options: AppOptions) {
    this.key = key;
    this.cacheKey = hash('sha256', `${key.id} ${key.privateKey}`);
    this.#options = options;
    const auth = { appId: /^\d+$/.test(key.id) ? Number(key.id) : key.id, privateKey: key.privateKey };
    this.#exchange = new Exchange(options.site, options.deadlineMs, { authStrategy: createAppAuth, auth });
    options.onToken?.(key.privateKey);
  }

  /** The present token, or a new one if that is near its end. */
  async grant(): Promise<Grant> {
    const held = this.#grant;
    if (held !== null && Date.now() < held.renewAt) return held;
    try {
      return await (this.#minting ??= this.#mint().finally(() => (this.#minting = null)));
    } catch (error) {
      const isOutage = error instanceof TrackerError && error.fault === 'unavailable';
      if (!isOutage || held === null || held !== this.#grant || Date.now() >= held.expiresAt) throw error;
      held.renewAt = Math.min(Date.now() + MINUTE, held.expiresAt);
      return held;
    }
  }

  /** For a token that GitHub has refused. All who held it get the same new one. */
  async replace(refused: Token): Promise<Token> {
    const held = this.#grant?.token === refused ? this.#grant : null;
    if (held !== null) this.#grant = null;
    const { token } = await this.grant();
    if (held !== null && Math.abs(Date.now() - held.mintedAt) < SPREADING_MS) await sleep(SECOND);
    return token;
  }

  /** A token keeps the permissions that it was minted with, so one that was denied something is not kept for long. */
  doubt(): void {
    if (this.#grant !== null) this.#grant.renewAt = Math.min(this.#grant.renewAt, this.#grant.mintedAt + MINUTE);
  }

  /** Null where it is not installed on the repository. */
  async installation(): Promise<Installation | null> {
    const reply = await this.#send('GET', `/repos/${this.#options.repo}/installation`);
    return reply.status === 404 ? null : this.#read(reply, installationPayload);
  }

  async installUrl(): Promise<string> {
    return installUrlOf(this.#read(await this.#send('GET', '/app'), appPayload));
  }

  async #mint(): Promise<Grant> {
    const installation = await this.installation();
    if (installation === null) throw await this.#notInstalled();
    const reply = await this.#send('POST', `/app/installations/${installation.id}/access_tokens`);
    const { token: value, expires_at: end } = this.#read(reply, tokenPayload);
    this.#options.onToken?.(value);
    const mintedAt = Date.now();
    // Measured on GitHub's clock, since this machine's may be wrong.
    const life = end - (Date.parse(headerOf(reply, 'date') ?? '') || mintedAt);
    const expiresAt = mintedAt + life;
    const token = { value, source: `the App ${installation.app_slug}`, isApp: true };
    const renewAt = expiresAt - Math.min(RENEW_AHEAD_MS, life / 2);
    return (this.#grant = { token, installation, mintedAt, renewAt, expiresAt });
  }

  async #notInstalled(): Promise<TrackerError> {
    return new TrackerError(
      'credentials',
      `The App ${this.key.id} from ${this.key.source} is not installed on ${this.#options.repo}.`,
      `Install it at ${await this.installUrl()}, or check project.repo.`,
    );
  }

  #send(method: Call['method'], path: string): Promise<Reply> {
    const url = this.#options.site.restUrl + path;
    return this.#exchange.send({ method, url, followRedirects: method === 'GET' }, null);
  }

  #read<T>(reply: Reply, schema: z.ZodType<T>): T {
    if (reply.status < 300) return this.#exchange.parse(reply, schema);
    throw appRefusalOf(reply, this.#options.site, `the App ${this.key.id} from ${this.key.source}`);
  }
}

/** Enterprise Server has Apps under another path, which the App's own address gives. */
export function installUrlOf(app: { html_url: string }): string {
  return `${app.html_url}/installations/new`;
}
