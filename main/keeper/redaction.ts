import { redact } from '../model/secrets.ts';

/** Takes secrets out of a stream of bytes, also where one spans two chunks. All other bytes pass unchanged. */
export class StreamRedactor {
  /** As Latin-1, where a character is a byte. */
  readonly #secrets: string[];
  #held = '';

  constructor(secrets: string[]) {
    this.#secrets = secrets.map((secret) => Buffer.from(secret).toString('latin1'));
  }

  push(chunk: Buffer): Buffer {
    const [longest] = this.#secrets;
    if (longest === undefined) return chunk;
    const text = redact(this.#held + chunk.toString('latin1'), this.#secrets);
    let end = Math.max(0, text.length - longest.length);
    while (end < text.length && !this.#secrets.some((secret) => secret.startsWith(text.slice(end)))) end += 1;
    this.#held = text.slice(end);
    return Buffer.from(text.slice(0, end), 'latin1');
  }

  /** What was held back, since it might have been the start of a secret. */
  end(): Buffer {
    return Buffer.from(this.#held, 'latin1');
  }
}
