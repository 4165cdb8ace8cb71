import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { configDir } from '../../config/user-dirs.ts';
import { hasCode, problemOf, TrackerError } from '../../model/problem.ts';

export interface Token {
  value: string;
  /** Where it was found, to follow "the token from". */
  source: string;
}

const GH_DEADLINE_MS = 5000;

export async function findToken(hostname: string, env: NodeJS.ProcessEnv): Promise<Token> {
  for (const name of ['GITHUB_TOKEN', 'GH_TOKEN']) {
    const value = env[name]?.trim();
    if (value) return checked(value, name);
  }

  const gh = await execa('gh', ['auth', 'token', '--hostname', hostname], {
    env,
    extendEnv: false,
    stdin: 'ignore',
    timeout: GH_DEADLINE_MS,
    killSignal: 'SIGKILL',
    reject: false,
  });
  if (!gh.failed && gh.stdout.trim() !== '') return checked(gh.stdout.trim(), '`gh auth token`');

  const file = join(configDir(env), `github-${hostname}.token`);
  const stored = await readStoredLogin(file);
  if (stored !== '') return checked(stored, file);

  const ghState = gh.code === 'ENOENT' ? 'is not installed' : gh.timedOut ? 'did not answer' : 'is not logged in';
  throw new TrackerError(
    'credentials',
    `There is no token for ${hostname}: GITHUB_TOKEN and GH_TOKEN are not set, and gh ${ghState}.`,
    `Set GITHUB_TOKEN, run \`gh auth login --hostname ${hostname}\`, or save a token in ${file}.`,
  );
}

async function readStoredLogin(file: string): Promise<string> {
  try {
    return (await readFile(file, 'utf8')).trim();
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return '';
    throw new TrackerError(
      'credentials',
      `The stored login cannot be read: ${problemOf(error).message}`,
      `Make ${file} a file that you can read, or set GITHUB_TOKEN.`,
    );
  }
}

// fetch quotes a header value that it refuses, which would put the token in a message.
function checked(value: string, source: string): Token {
  if (/^[!-~]+$/.test(value)) return { value, source };
  throw new TrackerError(
    'credentials',
    `The token from ${source} has a space, a line break or another character that no token has.`,
    'Copy the token again, with nothing around it.',
  );
}
