import { closeSync, ftruncateSync, fstatSync, globSync, openSync, rmSync, statSync, writeSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DAY, HOUR, MINUTE } from '../../main/model/time.ts';
import { refuse } from '../support/github-fake/replies.ts';
import { launchesIn } from './diary.ts';

/** How many of each are in a deck. */
const SHARES = {
  'kill the driver': 2,
  'kill the driver in a write': 1,
  'kill a keeper': 2,
  'kill an agent': 2,
  'time out': 2,
  'rate-limit': 1,
  lag: 3,
  'lose a reply': 2,
  'lose a reply and lag': 1,
  'fill the disk': 2,
  'clock forwards': 1,
  'clock backwards': 1,
};

export const faultKinds = (hasOwnDisk) => Object.keys(SHARES).filter((kind) => hasOwnDisk || kind !== 'fill the disk');

/** One of each kind first, and then whole decks. */
export function planFaults(count, hasOwnDisk, random) {
  const kinds = faultKinds(hasOwnDisk);
  const plan = random.shuffled(kinds);
  while (plan.length < count) plan.push(...random.shuffled(kinds.flatMap((kind) => Array(SHARES[kind]).fill(kind))));
  return plan.slice(0, count);
}

const WRITES = [/^POST .*\/comments$/, /^POST .*\/pulls$/, /^PUT .*\/merge$/, /^(POST|DELETE) .*\/labels/];
const ANY_WRITE = /^(POST|PUT|PATCH|DELETE) \/repos/;
const JUMPS = [2 * MINUTE, HOUR, DAY, 8 * DAY];
/** Longer than the product waits for an answer. */
const SILENCE_MS = 10_500;

/** Each fault resolves to what it hit, or to nothing, and then does not count. `healed` waits until all are over. */
export function faultsOn(site, driver) {
  const { github, diary } = site;
  const healing = [];
  const inForce = new Set();

  /** Of a fault that lasts, one of a kind at a time. */
  async function lasting(kind, ms, begin) {
    if (inForce.has(kind)) return null;
    inForce.add(kind);
    const { hit, end } = begin();
    let isOver = false;
    healing.push(delay(ms).then(() => (end(), inForce.delete(kind), (isOver = true))));
    while (!isOver) {
      if (hit()) return { ms };
      await delay(20);
    }
    return null;
  }

  async function kill(random, isTarget) {
    const target = random.pick((await site.processes()).filter(isTarget));
    return target && signal(target.pid) && target;
  }

  /** `meanwhile` is called as the request arrives, and says whether it hit. */
  async function onRequest(match, effect, { holdMs = 0, meanwhile = () => true } = {}) {
    const arrival = Promise.withResolvers();
    const hold = () => (arrival.resolve(meanwhile()), healing.push(delay(holdMs)), healing.at(-1));
    const callOff = github.onNext(match, { ...effect, hold });
    const isHit = await Promise.race([arrival.promise, delay(2000, 'never')]);
    callOff();
    return isHit !== 'never' && isHit && { match: String(match), ms: holdMs };
  }

  const lag = (random) =>
    lasting('lag', random.between(1000, 4000), () => {
      // Half the time only some replicas are behind, so that a read can go back on the one before it.
      const share = random.pick([1, 0.6]);
      const { lies, end } = github.lag(() => random.next() < share);
      return { hit: () => lies() > 0, end };
    });
  const killDriver = () => driver.isDriving && !driver.child.killed && driver.child.kill('SIGKILL');
  const someWrite = (random) => random.pick([...WRITES, ANY_WRITE, ANY_WRITE]);

  /** A keeper whose state found no room leaves an empty draft of it. */
  const emptyDrafts = () =>
    globSync('.git/signalbox/runs/*/state.json.*.tmp', { cwd: site.root }).filter(
      (path) => statSync(join(site.root, path), { throwIfNoEntry: false })?.size === 0,
    ).length;

  async function jump(ms) {
    if (!driver.isDriving) return null;
    site.setClock(site.offsetMs + ms);
    return { ms };
  }

  const isKeeper = ({ command }) => /\/keeper\.js /.test(command);
  const faults = {
    'kill the driver': async () => killDriver() && {},
    'kill the driver in a write': (random) => onRequest(someWrite(random), {}, { meanwhile: killDriver }),
    async 'kill a keeper'(random) {
      const hit = await kill(random, isKeeper);
      return hit && { run: basename(hit.command).split('-')[0] };
    },
    async 'kill an agent'(random) {
      const atWork = launchesIn(diary.read()).filter(({ end }) => !end);
      const launchOf = ({ pid }) => atWork.findLast((launch) => launch.pid === pid);
      const hit = await kill(random, launchOf);
      return hit && { run: launchOf(hit).run };
    },
    'time out'(random) {
      const reply = refuse(503, 'We could not respond to your request in time.');
      const holdMs = !site.isSlice && random.next() < 0.2 ? SILENCE_MS : 500;
      return onRequest(random.pick([/^GET /, ANY_WRITE]), { reply }, { holdMs });
    },
    'rate-limit'(random) {
      const [kind, seconds, from] = [
        random.pick(['primary', 'secondary']),
        random.between(1, 2),
        github.requests.length,
      ];
      return lasting('limit', seconds * 1000, () => {
        github.rateLimit({ kind, seconds });
        const hit = () => github.requests.slice(from).some(({ status }) => status === 403 || status === 429);
        return { hit, end() {} };
      });
    },
    lag,
    'lose a reply': (random) => onRequest(someWrite(random), { drop: true }),
    'lose a reply and lag': (random) => onRequest(someWrite(random), { drop: true }, { meanwhile: () => lag(random) }),
    async 'fill the disk'(random) {
      if (!(await site.processes()).some(isKeeper)) return null;
      return lasting('disk', random.between(300, 1500), () => {
        const [ballast, said, drafts] = [join(site.disk, 'ballast'), driver.fullDisks, emptyDrafts()];
        const hit = () => driver.fullDisks > said || emptyDrafts() > drafts;
        diary.note('disk full');
        fill(ballast, random.pick([0, 0, 1, 3, 10]) * 4096);
        return { hit, end: () => (rmSync(ballast), diary.note('disk free')) };
      });
    },
    'clock forwards': (random) => jump(random.pick(JUMPS)),
    'clock backwards': (random) => jump(-random.pick(JUMPS)),
  };
  return { faults, healed: () => Promise.all(healing) };
}

/** False where it has ended by itself. */
export function signal(pid) {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
    return false;
  }
}

function fill(path, spareBytes) {
  const [file, chunk] = [openSync(path, 'w'), Buffer.alloc(2 ** 20)];
  try {
    // Twice what the small disk holds, so that no other could ever be filled.
    for (let left = 128; left > 0; left--) writeSync(file, chunk);
    throw new Error(`${path} is not on the small disk.`);
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error;
    ftruncateSync(file, Math.max(0, fstatSync(file).size - spareBytes));
  } finally {
    closeSync(file);
  }
}
