import type { Backend } from '../tracker.ts';
import { Client } from './client.ts';
import { GithubForge } from './forge.ts';
import { Repository } from './repository.ts';
import { siteOf } from './site.ts';
import { GithubTracker } from './tracker.ts';

export interface GithubOptions {
  /** `owner/name`. */
  repo: string;
  /** Null is github.com. */
  apiUrl: string | null;
  remote: string;
  env: NodeJS.ProcessEnv;
  /** Is told each token before it is used. */
  onToken?: (token: string) => void;
  writeGapMs?: number;
  deadlineMs?: number;
}

/** Sends nothing, and looks for no token, until the first call. */
export function openGithub({ repo, apiUrl, remote, env, onToken, writeGapMs, deadlineMs }: GithubOptions): Backend {
  const site = siteOf(apiUrl);
  const client = new Client({
    site,
    env,
    onToken,
    writeGapMs: writeGapMs ?? (site.loopback ? 0 : 1000),
    // GitHub itself gives up on a request after ten seconds.
    deadlineMs: deadlineMs ?? 10_000,
  });
  const repository = new Repository(client, repo);
  const key = `github:${site.keyPrefix}${repo}`.toLowerCase();
  return { tracker: new GithubTracker(repository, key), forge: new GithubForge(repository, remote) };
}
