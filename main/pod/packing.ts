import { mkdtempSync, rmSync } from 'node:fs';
import { Git } from '../git/git.ts';
import { hasObject } from '../git/refs.ts';
import { commitWith } from '../git/snapshot.ts';
import type { RunFolder } from '../keeper/folder.ts';
import { filesWrittenIn } from '../keeper/transcript.ts';
import { PARCEL_REF } from '../model/pod.ts';
import { INSIDE } from '../model/sandbox.ts';
import { surveyClone } from '../sandbox/pack-clone.ts';
import { commitsOf, type Parcel } from '../sandbox/parcel.ts';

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
    const lacked = (await hasObject(clone, work.known)) ? [`^${work.known}`] : [];
    await clone.run(['bundle', 'create', '--quiet', file, PARCEL_REF, ...lacked]);
    return parcel;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
