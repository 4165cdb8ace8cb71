import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Refusal } from '../model/problem.ts';
import { Git, GitError } from './git.ts';

export interface Location {
  /** The main checkout. Config is read there, so nothing that an agent edits in its worktree takes effect. */
  root: string;
  stateDir: string;
}

/** Any folder of a repository, or of one of its worktrees, gives the same location. */
export async function locateProject(dir: string, env: NodeJS.ProcessEnv): Promise<Location> {
  if (!existsSync(dir)) throw new Refusal(`There is no folder ${resolve(dir)}.`, 'Check the path given to --project.');
  const args = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  try {
    const [top = '', commonDir = ''] = (await new Git(resolve(dir), env).text(args)).split('\n');
    const common = realpathSync(commonDir);
    return {
      root: basename(common) === '.git' ? dirname(common) : realpathSync(top),
      stateDir: join(common, 'signalbox'),
    };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new Refusal(
      `${resolve(dir)} is not in a git repository that can be used. ${error.message}`,
      'Go to your repository or pass --project DIR. To make one here, run git init; to look around first, signalbox demo.',
    );
  }
}
