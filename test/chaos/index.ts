// npm run chaos -- [--seed N] [--faults N] [--episode N] [--at-once N] [--break NAME|all]
import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { formatDuration } from '../../main/model/time.ts';
import { BREAKS, showCaught } from './breaks.ts';
import { EPISODE_FAULTS, runChaos } from './run.ts';

const flags = ['seed', 'faults', 'episode', 'at-once', 'break'];
const { values } = parseArgs({ options: Object.fromEntries(flags.map((name) => [name, { type: 'string' }])) });
const seed = whole('seed', randomInt(1, 1e6));
const faults = whole('faults', 1000);
const only = whole('episode', null);
if (only > Math.ceil(faults / EPISODE_FAULTS)) refuse(`${faults} faults have no episode ${only}.`);

console.log(`Seed ${seed}.`);
process.exitCode = (await (values.break === undefined ? showHolding() : showBreaks(values.break))) ? 0 : 1;

async function showHolding() {
  // An episode waits for about half of its time.
  const atOnce = whole('at-once', Math.min(availableParallelism() + 1, 8));
  const { failures, counts, invariants, unexercised } = await runChaos({
    seed,
    faults,
    only,
    atOnce,
    say: console.log,
  });
  for (const [heading, tally] of Object.entries(counts)) {
    const total = Object.values(tally).reduce((sum, count) => sum + count, 0);
    const parts = Object.entries(tally).map((entry) => entry.join(' '));
    console.log(`\n${heading}, ${String(total)} in all: ${parts.join(', ')}`);
  }
  console.table(Object.fromEntries(invariants.map(({ name, ...figures }) => [name, figures])));
  if (unexercised.length > 0) console.log(`Never exercised: ${unexercised.join(', ')}.`);
  const holds = failures.length === 0 && unexercised.length === 0;
  console.log(`Seed ${seed} ${holds ? 'holds' : 'FAILED'}, after ${formatDuration(performance.now())}.`);
  return holds;
}

async function showBreaks(typed) {
  if (typed !== 'all' && !Object.hasOwn(BREAKS, typed))
    refuse(`There is no safeguard "${typed}". Give all, or one of ${Object.keys(BREAKS).join(', ')}.`);
  const caught = [];
  for (const name of typed === 'all' ? Object.keys(BREAKS) : [typed]) caught.push(await showCaught(name, seed));
  return !caught.includes(false);
}

function whole(name, otherwise) {
  if (values[name] === undefined) return otherwise;
  return /^[1-9]\d*$/.test(values[name]) ? Number(values[name]) : refuse(`--${name} takes a whole number above 0.`);
}

function refuse(message) {
  console.error(message);
  process.exit(2);
}
