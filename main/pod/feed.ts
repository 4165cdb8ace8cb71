// What the console runs beside a pod's keeper to follow it. `cluster/mirror.ts` is the other end.
import { createReadStream, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { BEAT_MS, type Instruction, type News, type Offsets, type Seal } from '../cluster/protocol.ts';
import { readFrames, sendFrame } from '../executors/frames.ts';
import { RunFolder } from '../keeper/folder.ts';
import { sizeOf } from '../keeper/pages.ts';
import { CARGO, type Cargo, IN_POD, LOGS } from '../model/pod.ts';
import { MINUTE } from '../model/time.ts';

const LOOK_MS = 50;
const CHECKPOINT_MS = MINUTE;

const folder = new RunFolder(IN_POD.folder);
const tell = (news: News, body?: Buffer): Promise<void> => sendFrame(process.stdout, news, body);

/** `offsetsJson` says how much of each log the console has. Ends when the console does. */
export async function feed(offsetsJson: string): Promise<void> {
  beat();
  const forever = new Promise<void>(() => {});
  await Promise.race([obey(), report(JSON.parse(offsetsJson) as Offsets).then(() => forever)]);
}

export async function peek(): Promise<void> {
  beat();
  await sendCheckpoint();
}

function beat(): void {
  setInterval(() => void tell({ kind: 'beat' }), BEAT_MS);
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
  const checkpointIfDue = folder.plan().pod?.work ? checkpoints() : () => {};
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
    if (seal !== '') return handOver(JSON.parse(seal) as Seal, state);
    checkpointIfDue();
    told = state;
  }
}

async function handOver(seal: Seal, state: string): Promise<void> {
  for (const cargo of CARGO) if (existsSync(join(folder.dir, cargo))) await send(cargo, join(folder.dir, cargo));
  await tell({ kind: 'end', seal }, Buffer.from(state || 'null'));
}

/** So that a pod which is lost takes little work with it. One that fails is made up for by the next. */
function checkpoints(): () => void {
  let [savedCalls, dueAt] = [0, 0];
  return () => {
    const state = performance.now() < dueAt ? null : folder.state();
    if (state?.ending !== null || state.progress.toolCallsWorked === savedCalls) return;
    [savedCalls, dueAt] = [state.progress.toolCallsWorked, Infinity];
    void sendCheckpoint()
      .catch(() => (savedCalls = -1))
      .then(() => (dueAt = performance.now() + CHECKPOINT_MS));
  };
}

async function sendCheckpoint(): Promise<void> {
  const file = `/tmp/checkpoint-${process.pid}.bundle`;
  try {
    await (await import('./cargo.ts')).bundleWork(folder, file);
    await send('checkpoint.bundle', file);
  } finally {
    rmSync(file, { force: true });
  }
}

async function send(cargo: Cargo, file: string): Promise<void> {
  for await (const chunk of chunksOf(file, 0)) await tell({ kind: 'cargo', cargo }, chunk);
  await tell({ kind: 'cargo', cargo });
}

function chunksOf(file: string, start: number): AsyncIterable<Buffer> {
  return createReadStream(file, { start });
}
