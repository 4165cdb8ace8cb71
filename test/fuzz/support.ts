import { appendFileSync } from 'node:fs';
import { basename } from 'node:path';
import * as fc from 'fast-check';
import { expect } from 'vitest';

/** `npm run fuzz` sets these. */
const { FUZZ_SEED = '1', FUZZ_SCALE = '1', FUZZ_TALLY } = process.env;

export const IS_LONG = FUZZ_TALLY !== undefined;

/** `runs` is the number of cases in the suite. */
export async function check(property, runs, options = {}) {
  const numRuns = Math.ceil(runs * Number(FUZZ_SCALE));
  await fc.assert(property, { seed: Number(FUZZ_SEED), numRuns, includeErrorInReport: true, ...options });
  if (IS_LONG) appendFileSync(FUZZ_TALLY, `${JSON.stringify([basename(expect.getState().testPath), numRuns])}\n`);
}

/** Texts made of the pieces, and now and then of any character. */
export function textOf(pieces, maxLength = 12) {
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...pieces) },
    { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 2 }) },
  );
  return fc.array(piece, { maxLength, size: 'max' }).map((parts) => parts.join(''));
}

/** Edits for `damaged`. Each cuts, repeats, or puts in one of the pieces. */
export function damageWith(pieces) {
  const edit = fc.tuple(fc.noBias(fc.nat()), fc.nat(6), fc.constantFrom('', null, ...pieces));
  return fc.array(edit, { minLength: 1, maxLength: 3 });
}

export function damaged(text, edits) {
  return edits.reduce((whole, [place, length, piece]) => {
    const at = place % (whole.length + 1);
    return whole.slice(0, at) + (piece ?? whole.slice(at, at + length).repeat(2)) + whole.slice(at + length);
  }, text);
}

export function chunksOf(bytes, sizes) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length)
    chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]));
  return chunks;
}
