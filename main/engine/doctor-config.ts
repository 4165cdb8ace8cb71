import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { KEW_VARIABLES } from '../config/kew-keys.ts';
import type { IdleKey } from '../config/kew.ts';
import { variableName } from '../config/keys.ts';
import { KEW_FILE } from '../config/layers.ts';
import type { Project } from '../dispatch/project.ts';
import type { Finding } from '../model/finding.ts';

/** What Notepad, TextEdit or a guess makes of the name. */
const MISNAMED = /^\.?(?:signalbox|kew)\.toml(?:\.txt|\.rtf)?$/i;

/** Which file is in force, and all that someone has set and that does nothing. */
export function diagnoseConfig({ configSource, env }: Project): Finding[] {
  const { kew } = configSource.layered();
  const { path } = configSource;
  const findings: Finding[] = [];
  const warn = (message: string, fix: string | null): void =>
    void findings.push({ name: 'config', status: 'warning', message, fix });
  const ofKind = (kind: IdleKey['kind']): IdleKey[] => kew?.idle.filter((one) => one.kind === kind) ?? [];
  const keysOf = (kind: IdleKey['kind']): string[] => ofKind(kind).map(({ key }) => key);

  if (kew) findings.push({ name: 'config', status: 'ok', message: `${KEW_FILE}, with kew's meanings`, fix: null });
  if (basename(path) !== KEW_FILE && existsSync(join(dirname(path), KEW_FILE))) {
    warn(
      `${basename(path)} wins, so nothing in ${KEW_FILE} applies, not even its limits and approvers.`,
      `Copy what you need from ${KEW_FILE}, or remove one of the two.`,
    );
  }
  const misnamed = existsSync(path) ? [] : readdirSync(dirname(path)).filter((name) => MISNAMED.test(name));
  for (const name of misnamed)
    warn(
      `${name} is not read, so every key is at its default.`,
      `Rename it to ${/kew/i.test(name) ? KEW_FILE : basename(path)}.`,
    );
  if (!kew) return findings;

  for (const { key, note = null } of ofKind('check')) warn(`${key} is a check of kew's with no effect here.`, note);
  if (keysOf('idle').length > 0) warn(`No effect here: ${keysOf('idle').join(', ')}.`, null);
  if (keysOf('unknown').length > 0)
    warn(`Unknown, and so with no effect here: ${keysOf('unknown').join(', ')}.`, 'Check their spelling.');
  for (const [name, key] of Object.entries(KEW_VARIABLES)) {
    if (env[name] && !env[variableName(key)]) warn(`${name} has no effect here.`, `Set ${variableName(key)}.`);
  }
  return findings;
}
