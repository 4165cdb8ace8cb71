// News for the console, on stdout.
import { createReadStream } from 'node:fs';
import { BEAT_MS, type News } from '../cluster/protocol.ts';
import { sendFrame } from '../executors/frames.ts';
import type { Cargo } from '../model/pod.ts';

export function tell(news: News, body?: Buffer): Promise<void> {
  return sendFrame(process.stdout, news, body);
}

export function beat(): void {
  setInterval(() => void tell({ kind: 'beat' }), BEAT_MS);
}

export async function sendCargo(cargo: Cargo, file: string): Promise<void> {
  for await (const chunk of chunksOf(file, 0)) await tell({ kind: 'cargo', cargo }, chunk);
  await tell({ kind: 'cargo', cargo });
}

export function chunksOf(file: string, start: number): AsyncIterable<Buffer> {
  return createReadStream(file, { start });
}
