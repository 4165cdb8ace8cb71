// `npm run fuzz -- [--seed N] [--scale N] [FILE…]` runs the properties with `scale` times their cases in the suite.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../support/outside.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: String(randomInt(2 ** 31)) }, scale: { type: 'string', default: '50' } },
});
const { seed, scale } = values;
if (!/^\d+$/.test(seed) || !(Number(scale) > 0))
  throw new Error('--seed takes a whole number, and --scale one above 0.');

const folder = mkdtempDisposableSync(join(tmpdir(), 'signalbox-fuzz-'));
const tally = join(folder.path, 'tally');
writeFileSync(tally, '');
console.log(`Seed ${seed}, scale ${scale}`);
const files = positionals.length > 0 ? positionals : ['test/fuzz'];
const { status } = spawnSync(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', '--testTimeout=0', ...files], {
  cwd: ROOT,
  stdio: 'inherit',
  env: { ...process.env, FUZZ_SEED: seed, FUZZ_SCALE: scale, FUZZ_TALLY: tally },
});

const cases = {};
for (const line of readFileSync(tally, 'utf8').split('\n').filter(Boolean)) {
  const [file, count] = JSON.parse(line);
  cases[file] = (cases[file] ?? 0) + count;
}
folder.remove();
console.log('Cases that passed:', cases);
if (status !== 0) console.log(`Failed. To repeat it: npm run fuzz -- --seed ${seed} --scale ${scale}`);
process.exitCode = status ?? 1;
