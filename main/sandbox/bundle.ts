import { createReadStream, createWriteStream, mkdtempSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Git } from '../git/git.ts';
import { unpack } from '../git/pack.ts';
import { PARCEL_REF } from '../model/pod.ts';
import { removeFolder } from './box.ts';
import { soundParcel, UnreadableClone } from './carry.ts';
import type { Parcel } from './parcel.ts';

const HEADER_BYTES = 1024 * 1024;

/** Brings the objects of a pod's bundle into the repository. `git bundle unbundle` would not check them. */
export async function openBundle(git: Git, bundle: string, known: string): Promise<Parcel> {
  await using file = await open(bundle);
  const { buffer } = await file.read(Buffer.alloc(HEADER_BYTES));
  const packAt = buffer.indexOf('\n\n') + 2;
  const tip = new RegExp(`^([\\da-f]{40,64}) ${PARCEL_REF}$`, 'm').exec(buffer.toString('latin1', 0, packAt))?.[1];
  if (tip === undefined) throw new UnreadableClone('What came out of the pod is no bundle of its work.');
  const scratch = mkdtempSync(join(dirname(bundle), 'pack-'));
  try {
    await pipeline(createReadStream(bundle, { start: packAt }), createWriteStream(join(scratch, 'pack')));
    return await soundParcel(git, known, async () => {
      await unpack(git, join(scratch, 'pack'));
      return git.text(['cat-file', 'commit', tip]);
    });
  } finally {
    await removeFolder(scratch);
  }
}
