const LF = 0x0a;
export const MAX_LINE_BYTES = 16 * 1024 * 1024;
/** Smaller parts are joined: to hold a part takes some hundred bytes, however short it is. */
const SMALL_BYTES = 1024;

interface LineHandlers {
  line(text: string): void;
  tooLong(bytes: number): void;
}

/** Splits bytes on LF alone. A line is decoded only when whole, so a character may span chunks. */
export class LineSplitter {
  readonly #on: LineHandlers;
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(handlers: LineHandlers) {
    this.#on = handlers;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
      if (this.#bytes === 0 && end - start <= MAX_LINE_BYTES) this.#emit(chunk.toString('utf8', start, end));
      else {
        this.#hold(chunk.subarray(start, end));
        this.end();
      }
      start = end + 1;
    }
    if (start < chunk.length) this.#hold(chunk.subarray(start));
  }

  /** Gives out the line so far. */
  end(): void {
    if (this.#bytes > MAX_LINE_BYTES) this.#on.tooLong(this.#bytes);
    else if (this.#bytes > 0) this.#emit(Buffer.concat(this.#parts).toString());
    this.#parts = [];
    this.#bytes = 0;
  }

  #hold(part: Buffer): void {
    this.#bytes += part.length;
    const last = this.#parts.at(-1);
    if (this.#bytes > MAX_LINE_BYTES) this.#parts = [];
    else if (last && last.length + part.length <= SMALL_BYTES) this.#parts.splice(-1, 1, joined(last, part));
    else this.#parts.push(part);
  }

  #emit(line: string): void {
    const text = line.trimEnd();
    if (text !== '') this.#on.line(text);
  }
}

/** `Buffer.concat` would cut it from a shared pool, and keep all of that alive. */
function joined(first: Buffer, second: Buffer): Buffer {
  const both = Buffer.allocUnsafeSlow(first.length + second.length);
  second.copy(both, first.copy(both));
  return both;
}
