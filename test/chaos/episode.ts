// One episode, in a process of its own: a fresh project, its faults, time to settle, and the invariants.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DAY } from '../../main/model/time.ts';
import { superviseDriver } from './driver.ts';
import { lookAround, readBooks, unsettledIn } from './evidence.ts';
import { faultsOn, planFaults, signal } from './faults.ts';
import { forgeFolk } from './forge.ts';
import { INVARIANTS } from './invariants.ts';
import { operatorOf, withApi } from './operator.ts';
import { randomFrom } from './random.ts';
import { buildSite } from './site.ts';
import { ENDS, newWork, pullsOf, shortfall, SLICE_FAULTS } from './work.ts';

/** Longer than any back-off that the faults can have earned. */
const STALL_MS = 150_000;
/** For what is only passing: a keeper that has recorded its ending, or one of the driver's gits. */
const EXIT_MS = 60_000;
const LEAST_UNDER_WAY = 5;
/** So that faults fall on top of each other. */
const FAULTS_AT_ONCE = 3;

const { dir, seed, number, count, hasOwnDisk } = JSON.parse(process.argv[2]);
const randomFor = (...purpose) => randomFrom(seed, number, ...purpose);
const site = await buildSite({ dir, hasOwnDisk, isSlice: count <= SLICE_FAULTS }, randomFor('site'));
const { diary, github } = site;
await withApi(site, (api) => api.project.init({ live: true }));
const work = newWork(site, randomFor('work'));
const driver = superviseDriver(site, randomFor('driver'));
const { faults, healed } = faultsOn(site, driver);
let isOn = true;

for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => void endProcesses().then(() => process.exit(130)));
try {
  // A mention counts from when a driver first listens.
  const isListening = () => withApi(site, (_, store) => store.settings.get('mentions'));
  if (!(await within(STALL_MS, isListening))) throw new Error(`The driver did not start. See ${dir}/driver.log.`);
  work.begin();
  const people = [every(400, forgeFolk(site, work)), every(1000, operatorOf(site, work, randomFor('operator')))];
  // Otherwise, on a slow machine, all faults would be over before any work had come to its review or its merge.
  const headStart = site.isSlice ? 0 : randomFor('head start').between(0, 16);
  await within(STALL_MS, () => diary.read().filter(({ what }) => what === 'end').length >= headStart);
  const missed = await makeFaults();
  await healed();
  diary.note('healed');
  await settle();
  // Kept worktrees fall due for pruning, which is where work could go missing.
  site.setClock(site.latestOffsetMs + 30 * DAY);
  isOn = false;
  await Promise.all(people);
  await judge(missed);
} finally {
  await endProcesses();
}
process.exit(0);

async function every(ms, act) {
  while (isOn) await Promise.resolve(act()).then(() => delay(ms));
}

async function within(ms, holds) {
  for (const deadline = performance.now() + ms; performance.now() < deadline; await delay(200))
    if (await holds()) return true;
  return false;
}

function unfinished() {
  const around = lookAround(site);
  const isMerged = ({ item }) => pullsOf(around.pulls, item).some(({ state }) => state === 'merged');
  // One that should not have been merged will not get any better.
  return work.items.filter((one) => shortfall(one, around) && (ENDS[one.kind] === 'merged' || !isMerged(one)));
}

/** One that finds nothing to hit is put off. Returns those that never did. */
async function makeFaults() {
  const plan = planFaults(count, hasOwnDisk, randomFor('plan')).map((kind, index) => ({
    kind,
    random: randomFor('fault', index),
  }));
  let [lastHitAt, lastFiledAt] = [performance.now(), performance.now()];
  const makeInTurn = async () => {
    while (plan.length > 0 && performance.now() - lastHitAt < STALL_MS) {
      const { kind, random } = plan.shift();
      await delay(random.between(100, 2000));
      const isIdle = performance.now() - Math.max(lastHitAt, lastFiledAt) > 30_000;
      if (isIdle || unfinished().length < (site.isSlice ? 2 : LEAST_UNDER_WAY)) {
        work.addOne();
        lastFiledAt = performance.now();
      }
      const hit = await faults[kind](random);
      if (hit) {
        diary.note('fault', { kind, ...hit });
        lastHitAt = performance.now();
      } else plan.splice(FAULTS_AT_ONCE, 0, { kind, random });
    }
  };
  await Promise.all(Array.from({ length: FAULTS_AT_ONCE }, makeInTurn));
  return plan.map(({ kind }) => kind);
}

/** The driver is not restarted for this, and the clock stays where it was left. */
async function settle() {
  for (let left = Infinity; left > 0;) {
    const hasMoved = async () => {
      const now = unfinished().length + work.wishes.length;
      const rest = now > 0 ? now + 1 : Math.min((await unsettledIn(site)).length, 1);
      return rest < left && ((left = rest), true);
    };
    if (!(await within(STALL_MS, hasMoved))) return;
  }
}

async function judge(missed) {
  let [processes, unsettled] = [[], []];
  await within(EXIT_MS, async () => {
    [processes, unsettled] = [await site.processes(), await unsettledIn(site)];
    return processes.length + unsettled.length === 0;
  });
  await driver.end();
  const around = { ...lookAround(site), items: work.items, driverStarts: driver.starts };
  const evidence = { ...around, processes, unsettled, ...(await readBooks(site)) };
  const invariants = Object.entries(INVARIANTS).map(([name, check]) => {
    const findings = [...check(evidence)];
    return { name, checked: findings.length, flaws: findings.filter(Boolean) };
  });
  const troubles = [...github.violations, ...missed.map((kind) => `"${kind}" found nothing to hit.`)];
  const noted = (wanted, key) => around.entries.flatMap((entry) => (entry.what === wanted ? entry[key] : []));
  const tallies = {
    faults: noted('fault', 'kind'),
    items: noted('filed', 'kind'),
    agents: noted('launch', 'purpose'),
    operator: noted('asked', 'act'),
    runs: evidence.runs.map(({ outcome, reason }) => reason ?? outcome),
  };
  writeFileSync(join(dir, 'result.json'), JSON.stringify({ invariants, troubles, tallies }));
  if (troubles.length === 0 && invariants.every(({ flaws }) => flaws.length === 0)) return;
  writeFileSync(join(dir, 'forge.json'), JSON.stringify({ ...around, entries: undefined, requests: github.requests }));
  await endProcesses();
  site.keepDisk();
}

async function endProcesses() {
  isOn = false;
  await driver.end();
  await within(EXIT_MS, async () => (await site.processes()).filter(({ pid }) => signal(pid)).length === 0);
}
