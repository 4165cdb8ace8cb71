import { join } from 'node:path';
import type { Git } from '../../git/git.ts';
import type { Remote } from '../../git/remote.ts';
import { requireTrust } from '../../governance/trust.ts';
import { Refusal } from '../../model/problem.ts';
import type { Backend } from '../../trackers/tracker.ts';
import type { Site } from './link.ts';

export async function linkGitea({ store, env, secrets, git, clock, config, remote, repo }: Site): Promise<Backend> {
  if (remote === null) {
    throw new Refusal('Gitea needs a git remote to push to.', 'Add one with git remote add origin URL.');
  }
  if (repo === null) {
    throw new Refusal(
      `The remote ${remote.name} does not name a Gitea repository.`,
      'Set project.repo = "owner/name".',
    );
  }
  const apiUrl = config.tracker.api_url ?? (await serverOf(git, remote));
  const { hostname, origin } = new URL(apiUrl);
  if (/(^|\.)github\.com$/.test(hostname)) {
    throw new Refusal(`${hostname} is not a Gitea server.`, 'Use the github tracker, or set tracker.api_url.');
  }
  if (!['127.0.0.1', 'localhost', '[::1]'].includes(hostname)) {
    requireTrust(store, `your Gitea token is not sent to ${origin}`);
  }
  const { openGitea } = await import('../../trackers/gitea/index.ts');
  const notesDir = join(store.dir, 'tracker-notes');
  return openGitea({
    repo,
    apiUrl,
    git,
    remote: remote.name,
    clock,
    env,
    notesDir,
    onToken: (token) => secrets.add(token),
  });
}

/** The remote's address less its login and its repository. Gitea may be served under a path. */
async function serverOf(git: Git, { name, host }: Remote): Promise<string> {
  const [address = ''] = await git.fields(['config', '--null', '--get-all', `remote.${name}.url`]);
  const url = URL.parse(address);
  if (url !== null && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/(\/[^/]+){2}\/*$/, '');
  throw new Refusal(
    `The remote ${name} is not an http or https address, so it does not say where Gitea's API is.`,
    `In the config, set tracker.type = "gitea" and tracker.api_url = "https://${host ?? 'gitea.example.com'}/api/v1".`,
  );
}
