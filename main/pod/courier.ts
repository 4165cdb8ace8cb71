// The first process of the courier's container, which has no credential and can write only to the cargo's folder. Its git
// is the only one of Signalbox's that reads the clone, since a repository inside that could have it run anything.
import { renameSync, rmSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { PACKED, PARTLY_PACKED } from '../cluster/protocol.ts';
import { RunFolder } from '../keeper/folder.ts';
import { cargoInPod, IN_POD } from '../model/pod.ts';
import { problemOf } from '../model/problem.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { archiveHome } from './archives.ts';
import { reachKeeper } from './link.ts';
import { bundleWork } from './packing.ts';
import { beat, sendCargo } from './sending.ts';

const LOOK_MS = SECOND / 4;
const CHECKPOINT_MS = MINUTE;

const folder = new RunFolder(IN_POD.folder);

/** Takes checkpoints until the keeper closes its side of the link. Then it packs the work, and answers with any failure. */
export async function serveAsCourier(): Promise<void> {
  // A pod that is deleted still has its work packed.
  process.on('SIGTERM', () => {});
  const link = await reachKeeper('courier');
  const isOver = finished(link.resume(), { writable: false }).then(
    () => true,
    () => true,
  );
  let [savedCalls, dueAt] = [0, 0];
  while (!(await Promise.race([isOver, delay(LOOK_MS, false)]))) {
    const calls = folder.state()?.progress.toolCallsWorked ?? 0;
    if (calls === savedCalls || performance.now() < dueAt) continue;
    // One that fails is made up for by the next.
    savedCalls = await checkpoint(cargoInPod('checkpoint.bundle')).then(
      () => calls,
      () => savedCalls,
    );
    dueAt = performance.now() + CHECKPOINT_MS;
  }
  const answer = folder.state() ? await packAll().catch((error: unknown) => problemOf(error).message) : PACKED;
  await new Promise<void>((resolve) => link.end(answer, resolve));
}

/** Sends the work as it is now to the console. */
export async function peek(): Promise<void> {
  beat();
  const file = `/tmp/peek-${process.pid}.bundle`;
  try {
    await checkpoint(file);
    await sendCargo('checkpoint.bundle', file);
  } finally {
    rmSync(file, { force: true });
  }
}

/** A file that vanishes as git reads it leaves only the commits, which must not replace a checkpoint that has more. */
async function checkpoint(file: string): Promise<void> {
  const { files, flaw } = await bundleWork(folder, `${file}.tmp`);
  if (files === null) throw new Error(flaw ?? 'The clone cannot be read.');
  renameSync(`${file}.tmp`, file);
}

async function packAll(): Promise<string> {
  const { files, nested } = await bundleWork(folder, `${cargoInPod('work.bundle')}.tmp`);
  renameSync(`${cargoInPod('work.bundle')}.tmp`, cargoInPod('work.bundle'));
  // Without it the next run starts a fresh session, as it does for any that is lost.
  await archiveHome(cargoInPod('home.tar.gz')).catch(() => rmSync(cargoInPod('home.tar.gz'), { force: true }));
  return files !== null && nested.length === 0 ? PACKED : PARTLY_PACKED;
}
