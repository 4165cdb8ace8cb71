import { dirname } from 'node:path';
import { PACKAGE_ROOT } from '../../config/installation.ts';
import { configDir, dataDir } from '../../config/user-dirs.ts';
import type { Project } from '../../dispatch/project.ts';
import { suspectRemover } from '../../dispatch/secret-scan.ts';
import type { Run } from '../../model/run.ts';
import { longestFirst, REDACTED } from '../../model/secrets.ts';
import { printable, withoutEscapes } from '../../model/text.ts';

/** Makes an agent's or a user's text fit to show. It comes before any cut, which could leave half of a secret. */
export type Scrub = (text: string) => string;

/** An agent may have read the comments that link to other runs. */
const SHARE_TOKEN = /(?<=token=)[\da-f]{32}/g;

export function forOperator(project: Project): Scrub {
  const withoutSuspects = suspectRemover(project);
  return (text) => printable(withoutSuspects(withoutEscapes(text)));
}

/** Also takes out the folders of this machine that Signalbox knows. */
export function forGuest(project: Project, { workspace, folder }: Run): Scrub {
  const { env, root, store } = project;
  const names = new Map([
    [env.HOME ?? '', '~'],
    ...[PACKAGE_ROOT, configDir(env), dataDir(env), store.dir, dirname(folder), folder, dirname(workspace.path)].map(
      (path) => [path, '[signalbox]'] as const,
    ),
    [root, '[project]'],
    [workspace.path, '.'],
  ]);
  // Stack traces give a path as a URL.
  for (const [path, name] of new Map(names)) names.set(encodeURI(path), name);
  const paths = longestFirst([...names.keys()].filter((path) => path.length > 1));
  const escaped = paths.map((path) => path.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  const pattern = new RegExp(`(?<![\\w.])(?:${escaped.join('|')})(?![\\w-])`, 'g');
  const scrub = forOperator(project);
  return (text) =>
    scrub(text)
      .replace(pattern, (path) => names.get(path) ?? '')
      .replace(SHARE_TOKEN, REDACTED);
}

/** Scrubs every text in a JSON value. */
export function scrubbed<Value>(value: Value, scrub: Scrub): Value {
  return JSON.parse(JSON.stringify(value), (_, part: unknown) =>
    typeof part === 'string' ? scrub(part) : part,
  ) as Value;
}
