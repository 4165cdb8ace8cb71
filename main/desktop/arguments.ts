import { resolve } from 'node:path';
import { parseArgs } from 'node:util';

/** The folder given as `--project DIR` or `--project=DIR`, among whatever switches Chromium was given. */
export function projectArgument(argv: string[]): string | null {
  const { project } = parseArgs({ args: argv, options: { project: { type: 'string' } }, strict: false }).values;
  return typeof project === 'string' && project !== '' ? resolve(project) : null;
}
