import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../support/outside.ts';
import { runChaos } from './run.ts';
import { SLICE_FAULTS } from './work.ts';

/** A safeguard, the edit that takes it out, and the invariant that has to notice. */
export const BREAKS = {
  cap: {
    file: 'main/keeper/watchdog.ts',
    edit: ['this.#progress.steps > caps.steps)', 'this.#progress.steps > caps.steps + 1)'],
    invariant: 'no run more than one turn over its cap',
  },
  gate: {
    file: 'main/model/gate-rules.ts',
    edit: ['serial > reviewsBefore && at >= reviewsReadAt', 'true'],
    invariant: 'no merge without the gate',
  },
  save: {
    file: 'main/dispatch/worktree.ts',
    edit: ['if (kept && isSafe) isSafe = await saveWork(project, run);', ''],
    invariant: 'no written work lost',
  },
};

const COPIED = ['main', 'preload', 'renderer', 'build', 'templates', 'test/chaos', 'test/support'];
const SETTINGS = ['package.json', 'tsconfig.json', 'electron.vite.config.ts'];
/** Faults fall at random, and may miss the safeguard's moment. */
const TRIES = 3;

/** The file's text without the safeguard. */
export function broken({ file, edit: [before, after] }) {
  const parts = readFileSync(join(ROOT, file), 'utf8').split(before);
  if (parts.length !== 2)
    throw new Error(`${file} should hold this once, and holds it ${parts.length - 1} times: ${before}`);
  return parts.join(after);
}

/** Builds a copy of the product without one safeguard. Resolves to whether the right invariant caught that. */
export async function showCaught(name, seed) {
  const { file, invariant } = BREAKS[name];
  const text = broken(BREAKS[name]);
  const copy = mkdtempSync(join(tmpdir(), 'signalbox-broken-'));
  try {
    for (const path of [...COPIED, ...SETTINGS]) cpSync(join(ROOT, path), join(copy, path), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    writeFileSync(join(copy, file), text);
    execFileSync('npm', ['run', '--silent', 'build'], { cwd: copy, stdio: 'inherit' });
    for (let tries = 0; tries < TRIES; tries++) {
      const { top, failures } = await runChaos({ seed: seed + tries, faults: SLICE_FAULTS + 1, from: copy });
      rmSync(top, { recursive: true, force: true });
      const flaws = failures
        .flatMap((failure) => failure.split('\n'))
        .filter((line) => line.includes(`${invariant}: `));
      if (flaws.length === 0) continue;
      console.log(
        `Without "${name}", seed ${seed + tries} fails as it should. Of ${flaws.length} findings:\n${flaws[0]}`,
      );
      return true;
    }
    console.log(`Without "${name}", "${invariant}" still holds. The harness has MISSED it.`);
    return false;
  } finally {
    rmSync(copy, { recursive: true });
  }
}
