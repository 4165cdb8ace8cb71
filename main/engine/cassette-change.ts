import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { worktreeOf } from '../dispatch/confined.ts';
import type { Project } from '../dispatch/project.ts';
import type { Git } from '../git/git.ts';
import { hasObject } from '../git/refs.ts';
import { snapshotTree } from '../git/snapshot.ts';
import { Refusal } from '../model/problem.ts';
import type { Run } from '../model/run.ts';

const PATHS_AT_ONCE = 200;
const DIFF = ['--literal-pathspecs', 'diff-tree', '-r', '--no-renames'];

export interface Change {
  paths: string[];
  /** For `git apply`, in a fresh worktree that has been set up. */
  patch: Buffer;
  /** The same with binary files spelt out, to be searched. */
  plain: string;
}

/** All that a run's worktree held at its end, beyond the base and what setup wrote. Null where that is nothing. */
export async function changeOf(project: Project, run: Run): Promise<Change | null> {
  const { git } = project;
  const { baseSha, baselineTree } = run.workspace;
  const work = await workOf(project, run);
  if (work === null) return null;
  if (!(await hasObject(git, work)))
    throw new Refusal(`The work of run ${run.id}, commit ${work}, is no longer in this repository.`, 'Fetch it.');

  const start = baselineTree !== null && (await hasObject(git, baselineTree)) ? baselineTree : baseSha;
  const changedSince = (from: string): Promise<string[]> => git.fields([...DIFF, '-z', '--name-only', from, work]);
  const sinceSetup = new Set(await changedSince(start));
  const paths = (await changedSince(baseSha)).filter((path) => sinceSetup.has(path));
  if (paths.length === 0) return null;
  const patch = await diff(git, ['--binary', start, work], paths);
  return { paths, patch, plain: (await diff(git, ['--text', start, work], paths)).toString() };
}

async function workOf({ git, store }: Project, run: Run): Promise<string | null> {
  const { path, kept, resultSha, isInClone } = run.workspace;
  if (run.outcome === 'no_changes') return null;
  if (run.gate) return run.gate.commit;
  if (run.outcome === 'completed' || run.outcome === 'rescued') return resultSha;
  if (isInClone)
    throw new Refusal(`The work of run ${run.id} is still in its sandbox.`, 'Run signalbox run, which brings it out.');
  if (kept && existsSync(path)) return snapshotTree(await worktreeOf(git, run), { since: run.workspace });
  if (resultSha !== null) return resultSha;
  const heir = store.runs
    .ofItem(run.tracker, run.item)
    .find(({ continues, workspace }) => continues === run.id && workspace.path === path);
  if (heir) {
    throw new Refusal(
      `Run ${heir.id} went on in the worktree of ${run.id}, so the files as ${run.id} left them are not known.`,
      `Save ${heir.id}, which holds the work of both.`,
    );
  }
  throw new Refusal(`The worktree of run ${run.id} is gone, and its work was not saved.`, 'Save another run.');
}

/** Through a file, since a patch need not be UTF-8. */
async function diff(git: Git, args: string[], paths: string[]): Promise<Buffer> {
  const scratch = await mkdtemp(join(tmpdir(), 'signalbox-patch-'));
  const output = join(scratch, 'patch');
  try {
    const parts: Buffer[] = [];
    for (let index = 0; index < paths.length; index += PATHS_AT_ONCE) {
      const some = paths.slice(index, index + PATHS_AT_ONCE);
      await git.run([...DIFF, '--patch', `--output=${output}`, ...args, '--', ...some]);
      parts.push(await readFile(output));
    }
    return Buffer.concat(parts);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
