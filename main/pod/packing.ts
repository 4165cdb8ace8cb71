// Packs what is to come out of a pod.
import { lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { Git } from '../git/git.ts';
import { commitWith } from '../git/snapshot.ts';
import type { RunFolder } from '../keeper/folder.ts';
import { filesWrittenIn } from '../keeper/transcript.ts';
import { PARCEL_REF } from '../model/pod.ts';
import { INSIDE } from '../model/sandbox.ts';
import { surveyClone } from '../sandbox/pack-clone.ts';
import { commitsOf, type Parcel } from '../sandbox/parcel.ts';

/** Agents' sessions are far smaller. Caches of packages are larger, and setup makes them again. */
const HOME_BYTES = 128 * 2 ** 20;

export function archiveClone(file: string): Promise<void> {
  return create({ file, gzip: true, cwd: INSIDE.workspace }, ['.']);
}

export async function archiveHome(file: string): Promise<void> {
  await create({ file, gzip: true, cwd: INSIDE.home }, smallestAtHome());
}

/** It writes nothing to the clone, so the agent may be at work. */
export async function bundleWork(folder: RunFolder, file: string): Promise<Parcel> {
  const [work, state] = [folder.plan().pod?.work, folder.state()];
  if (!work) throw new Error('This run keeps no work.');
  const scratch = mkdtempSync('/tmp/bundle-');
  try {
    const git = new Git(INSIDE.workspace, { PATH: process.env.PATH, HOME: scratch });
    const { clone, parcel } = await surveyClone(git, scratch, {
      kind: 'collect',
      ...work,
      baselineTree: state?.baselineTree ?? null,
      since: state?.progress.attempts[0]?.startedAt ?? Date.now(),
      written: filesWrittenIn(folder, INSIDE.workspace),
    });
    const empty = await clone.text(['mktree']);
    await clone.run([
      'update-ref',
      PARCEL_REF,
      await commitWith(clone, empty, commitsOf(parcel), JSON.stringify(parcel)),
    ]);
    const lacked = (await clone.test(['cat-file', '-e', work.known])) ? [`^${work.known}`] : [];
    await clone.run(['bundle', 'create', '--quiet', file, PARCEL_REF, ...lacked]);
    return parcel;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function smallestAtHome(): string[] {
  const entries = readdirSync(INSIDE.home).map((name) => ({ name, bytes: sizeOf(join(INSIDE.home, name)) }));
  let left = HOME_BYTES;
  return entries
    .sort((a, b) => a.bytes - b.bytes)
    .flatMap(({ name, bytes }) => ((left -= bytes) < 0 ? [] : `./${name}`));
}

/** It stops counting once that is too much to carry. */
function sizeOf(path: string): number {
  const stats = lstatSync(path);
  let bytes = stats.size;
  for (const name of stats.isDirectory() ? readdirSync(path) : [])
    if (bytes <= HOME_BYTES) bytes += sizeOf(join(path, name));
  return bytes;
}
