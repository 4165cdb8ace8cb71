import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

const HEAP_MB = 512;
const DEADLINE_MS = 240_000;

/** Asks hunter.ts, in a process with a capped heap. One that dies or hangs fails its case, and is replaced. */
export class Capped {
  #child = null;

  async ask(hunt, ...args) {
    const child = (this.#child ??= fork(join(import.meta.dirname, 'hunter.ts'), {
      execArgv: [`--max-old-space-size=${HEAP_MB}`, '--expose-gc'],
      env: { PATH: process.env.PATH },
    }));
    const done = new AbortController();
    const deadline = setTimeout(() => child.kill('SIGKILL'), DEADLINE_MS);
    const died = async () => {
      const [code, signal] = await once(child, 'exit', done);
      this.#child = null;
      throw new Error(`It ended with ${signal ?? code}: over ${HEAP_MB} MB of heap, or over ${DEADLINE_MS} ms.`);
    };
    try {
      child.send({ hunt, args });
      const [{ value, error }] = await Promise.race([once(child, 'message', done), died()]);
      if (error) throw new Error(error);
      return value;
    } finally {
      clearTimeout(deadline);
      done.abort();
    }
  }

  end() {
    this.#child?.kill('SIGKILL');
  }
}
