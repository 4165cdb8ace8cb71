import { existsSync, lstatSync } from 'node:fs';
import { cp, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { headFlaw } from '../git/commit.ts';
import { type Git, GitError } from '../git/git.ts';
import { pack } from '../git/pack.ts';
import { currentBranch, hasObject, isAncestor, resolveCommit } from '../git/refs.ts';
import { commitSnapshot, snapshotTree } from '../git/snapshot.ts';
import { findNestedWork, ignoredAmong } from '../git/strays.ts';
import { INSIDE } from '../model/sandbox.ts';
import { type Collection, commitsOf, OUTGOING_PACK, type Parcel } from './parcel.ts';

/** What is taken of the clone's `.git`. Its config, hooks, attributes and locks are not. */
const STATE = /^(HEAD|refs|packed-refs|logs|index|sharedindex\.\w+|shallow|info\/exclude)$/;

/** Packs all that a clone holds beyond `known`, without writing to it. */
export async function packClone(git: Git, job: Collection): Promise<Parcel> {
  const { clone, parcel } = await surveyClone(git, INSIDE.home, job);
  await pack(clone, commitsOf(parcel), await resolveCommit(clone, job.known), OUTGOING_PACK);
  return parcel;
}

/** Makes commits of all that a clone holds. They go to a git folder in `scratch`, which the `clone` returned uses. */
export async function surveyClone(git: Git, scratch: string, job: Collection): Promise<{ clone: Git; parcel: Parcel }> {
  const clone = await withOwnGitFolder(git, scratch, job.known);
  const [known, at, tip] = await Promise.all(
    [job.known, 'HEAD', `refs/heads/${job.branch}`].map((name) => resolveCommit(clone, name)),
  );
  const hasDiverged = Boolean(at && tip && at !== tip && !(await isAncestor(clone, tip, at)));
  const head = (hasDiverged ? tip : (at ?? tip)) ?? null;
  const parents = [head ?? []].flat();
  const parcel: Parcel = { head, files: null, withIgnored: null, baseline: null, flaw: null, nested: [], strays: [] };
  if (hasDiverged && at) parcel.strays.push(at);
  if (job.baselineTree !== null && (await hasObject(clone, job.baselineTree)))
    parcel.baseline = await commitSnapshot(clone, job.baselineTree, [known ?? []].flat());

  try {
    const also = await ignoredAmong(clone, job.written);
    const commitOf = async (tree: Promise<string>): Promise<string> => commitSnapshot(clone, await tree, parents);
    parcel.files = await commitOf(snapshotTree(clone));
    parcel.withIgnored = also.length === 0 ? parcel.files : await commitOf(snapshotTree(clone, { also }));
    parcel.nested = await findNestedWork(clone, job.since);
    parcel.flaw = at
      ? await headFlaw(clone, job.branch, await currentBranch(clone))
      : 'The agent destroyed the history of its clone.';
    parcel.strays.push(...(await commitsAside(clone, [...parents, known ?? []].flat())));
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // Its commits still go out.
    Object.assign(parcel, { files: null, withIgnored: null, flaw: `The clone cannot be read. ${error.message}` });
  }
  return { clone, parcel };
}

/** Every stash, and every branch that none of `kept` contains. Unlike a worktree's, all are the agent's, and go with the clone. */
async function commitsAside(clone: Git, kept: string[]): Promise<string[]> {
  const unmerged = kept.map((sha) => `--no-merged=${sha}`);
  const branches = await clone.text(['for-each-ref', '--format=%(objectname)', ...unmerged, 'refs/heads']);
  const stashes = await clone.text(['stash', 'list', '--format=%H']);
  return `${branches}\n${stashes}`.split('\n').filter((sha) => sha !== '');
}

/** The clone's files and objects under settings that the agent did not write. */
async function withOwnGitFolder(git: Git, scratch: string, known: string): Promise<Git> {
  const [theirs, ours] = [join(git.cwd, '.git'), join(scratch, '.git')];
  await git.run([
    'init',
    '--quiet',
    '--template=',
    `--object-format=${known.length === 40 ? 'sha1' : 'sha256'}`,
    scratch,
  ]);
  const clone = git.withEnv({ GIT_DIR: ours, GIT_WORK_TREE: git.cwd }).withConfig({ 'core.fsmonitor': 'false' });
  if (!existsSync(join(theirs, 'objects'))) return clone;
  await writeFile(join(ours, 'objects/info/alternates'), join(theirs, 'objects'));
  // Git compares the index's time with its files' to catch an edit made in the same instant.
  const options = { recursive: true, preserveTimestamps: true, filter: isPlain };
  for (const name of [...(await readdir(theirs)), 'info/exclude'].filter((one) => STATE.test(one)))
    await cp(join(theirs, name), join(ours, name), options);
  return clone;
}

function isPlain(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && (stats.isFile() || stats.isDirectory()) && !path.endsWith('.lock');
}
