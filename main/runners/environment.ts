const BASICS = new RegExp(
  `^(${[
    'PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\\w+|TMPDIR|TEMP|TMP|XDG_(CONFIG|CACHE|DATA|STATE)_HOME',
    '(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS',
    'GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)',
    'SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|USERPROFILE|USERNAME|APPDATA|LOCALAPPDATA|PROGRAMFILES|PROGRAMDATA',
  ].join('|')})$`,
  'i',
);

const NEVER =
  /^((GITHUB|GH)_(ENTERPRISE_)?TOKEN|GITEA_TOKEN|LINEAR_API_KEY|SIGNALBOX_(WEBHOOK_SECRET|APP_\w+)|ELECTRON_\w+)$/i;

/** Forge credentials and Electron's variables reach no agent, even when `pass_env` names them. */
export function isNeverPassed(name: string): boolean {
  return NEVER.test(name);
}

/** The basics, the proxies and the variables named, and nothing else. */
export function allowedEnvironment(env: NodeJS.ProcessEnv, names: string[]): NodeJS.ProcessEnv {
  const allowed = (name: string): boolean => (BASICS.test(name) || names.includes(name)) && !isNeverPassed(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => allowed(name)));
}

/** Makes `process.execPath` behave as Node where that is Electron. */
export const AS_NODE: Record<string, string> = process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : {};
