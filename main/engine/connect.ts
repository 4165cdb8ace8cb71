import { basename } from 'node:path';
import type { Config } from '../config/schema.ts';
import type { Context, Project } from '../dispatch/project.ts';
import { findRemote, type Remote } from '../git/remote.ts';
import { requireTrust } from '../governance/trust.ts';
import { Refusal } from '../model/problem.ts';
import { openLocal } from '../trackers/local/index.ts';
import type { Backend } from '../trackers/tracker.ts';

type Parts = Omit<Project, 'connect'>;
type Link = Backend & Pick<Context, 'remote' | 'repo'>;
export type TrackerType = NonNullable<Config['tracker']['type']>;

/** Gives the project's context. The adapters live as long as their settings stay the same, and so do their caches. */
export function connector(parts: Parts): Project['connect'] {
  let cached: { settings: string; link: Promise<Link> } | null = null;
  const connect = async (): Promise<Context> => {
    const config = parts.configSource.get();
    const settings = JSON.stringify([config.tracker.type, config.tracker.api_url, config.project.repo]);
    if (cached?.settings !== settings) cached = { settings, link: openLink(parts, config) };
    try {
      const link = await cached.link;
      return { ...parts, ...link, connect, config, name: config.project.name ?? link.repo ?? basename(parts.root) };
    } catch (error) {
      cached = null;
      throw error;
    }
  };
  return connect;
}

export function trackerTypeOf(config: Config, remote: Remote | null): TrackerType {
  return (
    config.tracker.type ?? (remote?.host === 'github.com' || remote?.host === 'ssh.github.com' ? 'github' : 'local')
  );
}

export function refuseUnavailableTracker(type: TrackerType): void {
  if (type === 'local' || type === 'github') return;
  throw new Refusal(`This version has no ${type} tracker.`, 'Use the local or the github tracker.');
}

async function openLink(parts: Parts, config: Config): Promise<Link> {
  const remote = await findRemote(parts.git);
  const repo = config.project.repo ?? remote?.repo ?? null;
  const type = trackerTypeOf(config, remote);
  refuseUnavailableTracker(type);
  return { remote, repo, ...(type === 'local' ? openLocal(parts) : await linkGithub(parts, config, remote, repo)) };
}

async function linkGithub(
  { store, env, secrets }: Parts,
  config: Config,
  remote: Remote | null,
  repo: string | null,
): Promise<Backend> {
  if (remote === null) {
    throw new Refusal('The GitHub tracker needs a git remote to push to.', 'Add one with git remote add origin URL.');
  }
  if (repo === null) {
    throw new Refusal(
      `The remote ${remote.name} does not name a GitHub repository.`,
      'Set project.repo = "owner/name".',
    );
  }
  const apiUrl = config.tracker.api_url ?? null;
  if (apiUrl !== null && !['api.github.com', '127.0.0.1', 'localhost', '[::1]'].includes(new URL(apiUrl).hostname)) {
    requireTrust(store, `your GitHub token is not sent to ${apiUrl}`);
  }
  // A host with no dot is an SSH alias.
  if (apiUrl === null && remote.host?.includes('.') && !remote.host.includes('github.com')) {
    throw new Refusal(
      `The remote is on ${remote.host}, not github.com.`,
      `Set tracker.api_url = "https://${remote.host}/api/v3".`,
    );
  }
  const { openGithub } = await import('../trackers/github/index.ts');
  return openGithub({ repo, apiUrl, remote: remote.name, env, onToken: (token) => secrets.add(token) });
}
