import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { report, unjudged } from './figures.ts';

let measured;

/** Paperclip's figures, taken once in a run of the benchmarks. Null unless `BENCH_PEER` names a folder to install it in. */
export function peer() {
  const cache = process.env.BENCH_PEER;
  if (!cache) return null;
  measured ??= promisify(execFile)(process.execPath, [join(import.meta.dirname, 'paperclip.mjs'), cache]).then(
    ({ stdout }) => {
      const { readyToStartMs, idlePssMb, startMs } = JSON.parse(stdout);
      return { readyToStartMs: readyToStartMs.median, idleMb: (idlePssMb * 2 ** 20) / 1e6, startMs };
    },
  );
  return measured;
}

export async function reportQuarterOfPeer(name, figure, unit, key) {
  const theirs = (await peer())?.[key];
  if (theirs === undefined) unjudged.push(`${name}: ${figure.toFixed(1)} ${unit}. Set BENCH_PEER to compare it.`);
  else report(name, figure, unit, 'Paperclip', theirs, 'ratio at most 0.25', figure <= theirs / 4);
}
