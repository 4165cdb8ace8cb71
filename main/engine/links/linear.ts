import { join } from 'node:path';
import { requireTrust } from '../../governance/trust.ts';
import { Refusal } from '../../model/problem.ts';
import { openLocal } from '../../trackers/local/index.ts';
import type { Backend } from '../../trackers/tracker.ts';
import { linkGitea } from './gitea.ts';
import { linkGithub } from './github.ts';
import type { Linker, Site } from './link.ts';

const LINEAR_API = 'https://api.linear.app/graphql';
const FORGES = new Map<string, Linker>([
  ['local', async (site) => openLocal(site)],
  ['github', linkGithub],
  ['gitea', linkGitea],
]);

export async function linkLinear(site: Site): Promise<Backend> {
  const { store, env, secrets, config, configSource, remote } = site;
  const { team = null, api_url: apiUrl = LINEAR_API } = config.tracker.linear;
  const { origin, hostname } = new URL(apiUrl);
  if (origin !== new URL(LINEAR_API).origin && !['127.0.0.1', 'localhost', '[::1]'].includes(hostname)) {
    requireTrust(store, `your Linear key is not sent to ${apiUrl}`);
  }
  const apiKey = env.LINEAR_API_KEY?.trim() ?? '';
  secrets.add(apiKey);
  const isOnGithub = remote?.host === 'github.com' || remote?.host === 'ssh.github.com';
  const forge = config.tracker.forge ?? (isOnGithub ? 'github' : 'local');
  const link = FORGES.get(forge.trim().toLowerCase());
  if (!link) throw new Refusal(`tracker.forge is "${forge}"; expected "local", "github", "gitea".`, 'Correct it.');
  const home = await link(site);
  const { openLinear } = await import('../../trackers/linear/index.ts');
  const notesDir = join(store.dir, 'tracker-notes');
  return openLinear({ apiUrl, apiKey, team, home, notesDir, names: () => configSource.get().labels });
}
