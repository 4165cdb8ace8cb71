import { createHash } from 'node:crypto';

/** The same words give the same numbers. */
export function randomFrom(...words) {
  let drawn = 0;
  const next = () =>
    createHash('sha256')
      .update(`${words.join(' ')} ${drawn++}`)
      .digest()
      .readUInt32BE() /
    2 ** 32;
  return {
    next,
    /** A whole number, both ends included. */
    between: (least, most) => least + Math.floor(next() * (most - least + 1)),
    pick: (list) => list[Math.floor(next() * list.length)],
    shuffled: (list) =>
      list
        .map((entry) => [next(), entry])
        .sort(([a], [b]) => a - b)
        .map(([, entry]) => entry),
  };
}
