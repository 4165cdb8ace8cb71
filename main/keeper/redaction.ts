import { redact } from '../model/secrets.ts';

/** A secret that overlaps itself could otherwise hold a stream back for ever. */
const MOST_HELD = 16_384;

/** Takes secrets out of a stream of bytes, also where one spans two chunks. All other bytes pass unchanged. */
export class StreamRedactor {
  /** As Latin-1, where a character is a byte. */
  readonly #secrets: string[];
  readonly #longest: number;
  #held = '';

  constructor(secrets: string[]) {
    this.#secrets = secrets.map((secret) => Buffer.from(secret).toString('latin1'));
    this.#longest = Math.max(0, ...this.#secrets.map(({ length }) => length));
  }

  push(chunk: Buffer): Buffer {
    if (this.#secrets.length === 0) return chunk;
    const text = this.#held + chunk.toString('latin1');
    const end = this.#safeEnd(text);
    this.#held = text.slice(end);
    return this.#redacted(text.slice(0, end));
  }

  /** What was held back, since it might have been the start of a secret. */
  end(): Buffer {
    return this.#redacted(this.#held);
  }

  #redacted(text: string): Buffer {
    return Buffer.from(redact(text, this.#secrets), 'latin1');
  }

  /** The last place that is inside no secret, whatever comes next. One secret may begin or overlap another. */
  #safeEnd(text: string): number {
    let end = Math.max(0, text.length - this.#longest + 1);
    while (end < text.length && !this.#secrets.some((secret) => secret.startsWith(text.slice(end)))) end += 1;
    for (let before = Infinity; end < before && text.length - end < MOST_HELD;) {
      before = end;
      for (const secret of this.#secrets) {
        const start = text.indexOf(secret, end - secret.length + 1);
        if (start !== -1) end = Math.min(end, start);
      }
    }
    return end;
  }
}
