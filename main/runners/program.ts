import { resolve } from 'node:path';
import which from 'which';
import { Refusal } from '../model/problem.ts';
import type { Setup } from './runner.ts';

export class MissingProgram extends Refusal {}

/** The full path of an agent's program. A relative one is taken from the repository's root. */
export function locateProgram({ program, howToInstall }: Setup, root: string, env: NodeJS.ProcessEnv): string {
  const isPath = /[/\\]/.test(program);
  const found = which.sync(isPath ? resolve(root, program) : program, { path: env.PATH ?? '', nothrow: true });
  if (found !== null) return resolve(found);
  throw new MissingProgram(
    `The agent program ${program} ${isPath ? 'does not exist or is not executable' : 'was not found on PATH'}.`,
    howToInstall,
  );
}
