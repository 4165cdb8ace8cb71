export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Runs tasks one at a time, in the order given, with a gap from the end of one to the start of the next. */
export class Lane {
  readonly #gapMs: number;
  #last: Promise<unknown> = Promise.resolve();
  #freeAt = 0;

  constructor(gapMs = 0) {
    this.#gapMs = gapMs;
  }

  run<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#last.then(async () => {
      const wait = this.#freeAt - performance.now();
      if (wait > 0) await sleep(wait);
      try {
        return await task();
      } finally {
        this.#freeAt = performance.now() + this.#gapMs;
      }
    });
    this.#last = Promise.allSettled([result]);
    return result;
  }
}
