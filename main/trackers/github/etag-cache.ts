export interface Cached {
  etag: string;
  link: string | undefined;
  data: unknown;
}

/** Parsed answers by URL. Past its size, in characters, it forgets those that were used longest ago. */
export class EtagCache {
  readonly #entries = new Map<string, Cached & { size: number }>();
  readonly #maxSize: number;
  #size = 0;

  constructor(maxSize = 16_000_000) {
    this.#maxSize = maxSize;
  }

  get(url: string): Cached | undefined {
    const entry = this.#entries.get(url);
    if (entry === undefined) return undefined;
    this.#entries.delete(url);
    this.#entries.set(url, entry);
    return entry;
  }

  set(url: string, cached: Cached): void {
    this.#delete(url);
    const size = url.length + JSON.stringify(cached).length;
    this.#entries.set(url, { ...cached, size });
    this.#size += size;
    for (const oldest of this.#entries.keys()) {
      if (this.#size <= this.#maxSize) break;
      this.#delete(oldest);
    }
  }

  #delete(url: string): void {
    this.#size -= this.#entries.get(url)?.size ?? 0;
    this.#entries.delete(url);
  }
}
