import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lacks, ROOT } from '../support/outside.ts';
import { Diary } from './diary.ts';
import { faultKinds } from './faults.ts';
import { ownNamespace } from './site.ts';
import { ENDS, SLICE_FAULTS } from './work.ts';

export const EPISODE_FAULTS = 200;

/**
 * Plays the episodes that `faults` take, or `only` one of them. Resolves to the counts, and to `failures`: one text for
 * each episode that went wrong, whose folder is kept. `from` is the checkout whose product and harness are run.
 */
export async function runChaos({ seed, faults, only = null, atOnce = 1, from = ROOT, say = () => {} }) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'signalbox-chaos-')));
  const namespace = ownNamespace(top);
  const hasOwnDisk = !lacks('a disk to fill', namespace, 'It takes Linux, and leave to run unshare --mount.');
  const episodes = Array.from({ length: Math.ceil(faults / EPISODE_FAULTS) }, (_, index) => ({
    seed,
    hasOwnDisk,
    number: index + 1,
    dir: join(top, `episode-${index + 1}`),
    count: Math.min(EPISODE_FAULTS, faults - index * EPISODE_FAULTS),
  })).filter(({ number }) => only === null || number === only);

  const [results, failures, waiting] = [[], [], episodes.values()];
  const playInTurn = async () => {
    for (const episode of waiting) {
      const result = await play(episode, namespace ?? [], from);
      const flaws = [
        ...result.invariants.flatMap(({ name, flaws }) => flaws.map((flaw) => `${name}: ${flaw}`)),
        ...result.troubles,
      ];
      results.push(result);
      if (flaws.length > 0) failures.push(describeFailure(episode, faults, flaws));
      else rmSync(episode.dir, { recursive: true });
      say(flaws.length > 0 ? failures.at(-1) : `Episode ${episode.number} holds.`);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, playInTurn));
  if (failures.length === 0) rmdirSync(top);
  return { top, failures, ...addUp(results, hasOwnDisk, faults <= SLICE_FAULTS) };
}

async function play(episode, namespace, from) {
  mkdirSync(episode.dir);
  const [file, ...args] = [
    ...namespace,
    process.execPath,
    join(from, 'test/chaos/episode.ts'),
    JSON.stringify(episode),
  ];
  const child = spawn(file, args, { stdio: ['ignore', 'inherit', 'inherit'], env: { PATH: process.env.PATH } });
  const [code, signal] = await once(child, 'exit');
  const result = join(episode.dir, 'result.json');
  if (existsSync(result)) return JSON.parse(readFileSync(result, 'utf8'));
  return { invariants: [], troubles: [`The harness itself ended with ${signal ?? code}.`], tallies: {} };
}

function describeFailure({ seed, number, dir }, faults, flaws) {
  const log = new Diary(dir).read().filter(({ what }) => what === 'fault');
  return [
    `Episode ${number} of seed ${seed} FAILED.`,
    ...flaws.map((flaw) => `  ${flaw}`),
    'Its faults:',
    ...log.map(({ at, kind, ...hit }) => `  ${Math.round(at)} ${kind} ${JSON.stringify({ ...hit, what: undefined })}`),
    `To repeat it: npm run chaos -- --seed ${seed} --faults ${faults} --episode ${number}`,
    `Its diary, the driver's log and the project are kept in ${dir}`,
  ].join('\n');
}

function addUp(results, hasOwnDisk, isSlice) {
  const tally = (key) => {
    const groups = Map.groupBy(
      results.flatMap(({ tallies }) => tallies[key] ?? []),
      (word) => word,
    );
    return Object.fromEntries([...groups].map(([word, all]) => [word, all.length]).sort(([, a], [, b]) => b - a));
  };
  const counts = Object.fromEntries(['faults', 'items', 'agents', 'runs', 'operator'].map((key) => [key, tally(key)]));
  const invariants = [
    ...Map.groupBy(
      results.flatMap((result) => result.invariants),
      ({ name }) => name,
    ),
  ].map(([name, all]) => ({
    name,
    checked: all.reduce((total, { checked }) => total + checked, 0),
    broken: all.flatMap(({ flaws }) => flaws).length,
  }));
  const wanted = {
    faults: faultKinds(hasOwnDisk),
    items: isSlice ? [] : Object.keys(ENDS),
    agents: ['issue', 'loop', 'review', ...(isSlice ? [] : ['remediate'])],
    runs: isSlice ? [] : ['budget', 'step_cap', 'gate_failed'],
  };
  const unexercised = [
    ...Object.entries(wanted).flatMap(([key, words]) => words.filter((word) => !counts[key][word])),
    ...invariants.flatMap(({ name, checked }) => (checked === 0 ? name : [])),
  ];
  return { counts, invariants, unexercised };
}
