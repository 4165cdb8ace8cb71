import { join } from 'node:path';
import envPaths from 'env-paths';

/** Where worktrees and demo projects go. `SIGNALBOX_HOME` moves it. */
export function dataDir(env: NodeJS.ProcessEnv): string {
  return userDir('data', env);
}

/** Where stored logins are. `SIGNALBOX_HOME` moves it. */
export function configDir(env: NodeJS.ProcessEnv): string {
  return userDir('config', env);
}

function userDir(kind: 'data' | 'config', env: NodeJS.ProcessEnv): string {
  return env.SIGNALBOX_HOME ? join(env.SIGNALBOX_HOME, kind) : envPaths('signalbox', { suffix: '' })[kind];
}
