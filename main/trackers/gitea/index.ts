import type { Git } from '../../git/git.ts';
import type { Clock } from '../../model/time.ts';
import { doubtsIn } from '../doubts.ts';
import type { Backend } from '../tracker.ts';
import { Client, type ClientOptions } from './client.ts';
import { GiteaForge } from './forge.ts';
import { Labels } from './labels.ts';
import { Mergeability } from './mergeability.ts';
import { Repository } from './repository.ts';
import { GiteaTalk } from './talk.ts';
import { GiteaTracker } from './tracker.ts';

export interface GiteaOptions extends ClientOptions {
  /** `owner/name`. */
  repo: string;
  /** A clone of it, and that clone's name for it. */
  git: Git;
  remote: string;
  clock: Clock;
  /** A folder for notes on comments that were just sent. */
  notesDir?: string;
}

/** Sends nothing, and looks for no token, until the first call. */
export function openGitea({ repo, git, remote, clock, notesDir, ...options }: GiteaOptions): Backend {
  const client = new Client(options);
  const repository = new Repository(client, repo);
  const labels = new Labels(repository);
  const key = `gitea:${client.url.replace(/^https?:\/\/|\/api\/v1$/g, '')}/${repo}`.toLowerCase();
  const doubts = doubtsIn(notesDir, key);
  return {
    tracker: new GiteaTracker(repository, labels, key, doubts),
    forge: new GiteaForge(repository, labels, new Mergeability(git, remote, clock), remote, doubts),
    talk: new GiteaTalk(repository, doubts),
  };
}
