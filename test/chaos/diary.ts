import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Milliseconds on a clock that all processes share, and that no fault moves. */
export const now = () => Number(process.hrtime.bigint() / 1000n) / 1000;

/** The evidence: one line for each thing that an agent, a gate, a person or the harness did. The product never sees it. */
export class Diary {
  constructor(dir) {
    this.file = join(dir, 'diary.jsonl');
  }

  note(what, fields = {}) {
    appendFileSync(this.file, `${JSON.stringify({ at: now(), what, ...fields })}\n`);
  }

  /** Oldest first. */
  read() {
    const lines = existsSync(this.file) ? readFileSync(this.file, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }
}

/** Each time that an agent was started, oldest first, with all that it went on to note. */
export function launchesIn(entries) {
  const byLaunch = Map.groupBy(entries, ({ launch }) => launch);
  return entries
    .filter(({ what }) => what === 'launch')
    .map((start) => {
      const own = byLaunch.get(start.launch);
      const all = (what) => own.filter((entry) => entry.what === what);
      return { ...start, lastAt: own.at(-1).at, begun: all('turn'), told: all('told'), end: all('end')[0] };
    });
}
