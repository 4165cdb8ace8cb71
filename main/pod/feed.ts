// What the console runs beside a pod's keeper to follow it. `cluster/mirror.ts` is the other end.
import { lstatSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { Instruction, Offsets, Seal } from '../cluster/protocol.ts';
import { readFrames } from '../executors/frames.ts';
import { RunFolder } from '../keeper/folder.ts';
import { sizeOf } from '../keeper/pages.ts';
import { CARGO, type Cargo, cargoInPod, IN_POD, LOGS } from '../model/pod.ts';
import { MINUTE } from '../model/time.ts';
import { beat, chunksOf, sendCargo, tell } from './sending.ts';

const LOOK_MS = 50;

const folder = new RunFolder(IN_POD.folder);
/** When each file was made that has been sent. */
const sent = new Map<Cargo, number>();

/** `offsetsJson` says how much of each log the console has. Ends when the console does. */
export async function feed(offsetsJson: string): Promise<void> {
  beat();
  const forever = new Promise<void>(() => {});
  await Promise.race([obey(), report(JSON.parse(offsetsJson) as Offsets).then(() => forever)]);
}

async function obey(): Promise<void> {
  // A laptop that was closed does not hang up.
  const silence = setTimeout(() => process.exit(1), MINUTE);
  for await (const { head } of readFrames<Instruction>(process.stdin)) {
    silence.refresh();
    if (head.kind === 'start') folder.mark('pod-started');
    else if (head.kind === 'pause') folder.askPause();
    else if (head.kind === 'cancel') folder.cancel(head.why);
    else if (head.kind === 'landed') return folder.mark('landed');
  }
}

async function report(offsets: Offsets): Promise<void> {
  await tell({ kind: 'beat' });
  for (let told = ''; ; await delay(LOOK_MS)) {
    // In this order, so that the logs which go with a state are sent before it.
    const [seal, state] = [folder.text('sealed.json'), folder.text('state.json')];
    for (const log of LOGS) {
      if (sizeOf(folder.path(log)) <= offsets[log]) continue;
      for await (const chunk of chunksOf(folder.path(log), offsets[log])) {
        await tell({ kind: 'log', log, offset: offsets[log] }, chunk);
        offsets[log] += chunk.length;
      }
    }
    if (state !== told) await tell({ kind: 'state' }, Buffer.from(state));
    told = state;
    if (seal !== '') return handOver(JSON.parse(seal) as Seal, state);
    await sendIfNew('checkpoint.bundle');
  }
}

async function handOver(seal: Seal, state: string): Promise<void> {
  for (const cargo of CARGO) if (cargo !== 'checkpoint.bundle' || !sent.has('work.bundle')) await sendIfNew(cargo);
  await tell({ kind: 'end', seal }, Buffer.from(state || 'null'));
}

/** The courier's container may have put a link or a pipe there. */
async function sendIfNew(cargo: Cargo): Promise<void> {
  const file = cargoInPod(cargo);
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.mtimeMs === sent.get(cargo)) return;
  sent.set(cargo, stats.mtimeMs);
  await sendCargo(cargo, file);
}
