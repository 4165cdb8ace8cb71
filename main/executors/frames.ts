// Messages on a stream of bytes. Each is two lengths, a head in JSON, and a body.
import type { Writable } from 'node:stream';

export interface Frame<Head = unknown> {
  head: Head;
  body: Buffer;
}

const LENGTHS = 8;
const MOST_BYTES = 32 * 2 ** 20;

/** Resolves once the stream has taken it, or has failed, which its reader hears of. */
export function sendFrame(stream: Writable, head: object, body: Buffer = Buffer.alloc(0)): Promise<void> {
  const [lengths, json] = [Buffer.alloc(LENGTHS), Buffer.from(JSON.stringify(head))];
  lengths.writeUInt32BE(json.length, 0);
  lengths.writeUInt32BE(body.length, 4);
  return new Promise((resolve) => stream.write(Buffer.concat([lengths, json, body]), () => resolve()));
}

/** A frame that the stream breaks off in is not given out. */
export async function* readFrames<Head = unknown>(chunks: AsyncIterable<Buffer>): AsyncGenerator<Frame<Head>> {
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    held = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
    while (held.length >= LENGTHS) {
      const bodyAt = LENGTHS + held.readUInt32BE(0);
      const end = bodyAt + held.readUInt32BE(4);
      if (end > MOST_BYTES) throw new Error(`A message of ${end} bytes is too long.`);
      if (held.length < end) break;
      yield { head: JSON.parse(held.toString('utf8', LENGTHS, bodyAt)) as Head, body: held.subarray(bodyAt, end) };
      held = held.subarray(end);
    }
  }
}
