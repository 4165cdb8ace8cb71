// The process that capped.ts asks.
import { StreamRedactor } from '../../main/keeper/redaction.ts';
import { climb } from './flood.ts';
import { PARSERS } from './parsers.ts';
import { newReading } from './reading.ts';

/** More than any reader remembers. */
const LINES = 20_000;

const HUNTS = {
  time: (name, flood, whole) => climb(PARSERS[name], flood, whole),

  /** The bytes that each further round of lines leaves behind. Each `№` becomes the round's number. */
  leak(runner, opening, round) {
    const { splitter } = newReading(runner, () => {});
    splitter.push(Buffer.from(`${opening.join('\n')}\n`));
    let number = 1e6;
    const [before, after] = [0, 1].map(() => {
      for (let left = LINES; left > 0; left -= 1)
        splitter.push(Buffer.from(`${round.join('\n').replaceAll('№', (number += 1))}\n`));
      return held();
    });
    splitter.end();
    return (after - before) / LINES;
  },

  /** The bytes that are held of a line that has no end. */
  endless(chunkBytes, chunks) {
    const { splitter } = newReading('command', () => {});
    const redactor = new StreamRedactor(['aaaaaaaa']);
    const before = held();
    for (let left = chunks; left > 0; left -= 1) {
      const chunk = Buffer.allocUnsafeSlow(chunkBytes).fill(left % 64 === 0 ? 'a' : 'b');
      splitter.push(chunkBytes === 1 ? chunk : redactor.push(chunk));
    }
    const bytes = held() - before;
    splitter.push(redactor.end());
    return bytes;
  },
};

function held() {
  // Buffers are freed a collection later.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

process.on('message', ({ hunt, args }) => {
  try {
    process.send({ value: HUNTS[hunt](...args) });
  } catch (error) {
    process.send({ error: String(error.stack).slice(0, 1000) });
  }
});
