import { runInThisContext } from 'node:vm';

const FIRST_SIZE = 4096;
const STEP = 4;

/** Several times what the slowest parser takes in linear time, and far less than quadratic time takes. */
const allowedMs = (size) => 1000 + Math.min(size / 200, 10_000);

/** A flood is a start, a unit that is repeated, a middle, a second such unit and an end. */
export function floodOf([start, unit, middle = '', second = '', end = ''], size) {
  const times = Math.floor((size - (start + middle + end).length) / (unit + second).replaceAll('№', '1234567').length);
  let number = 1_000_000;
  return [start, unit.repeat(times), middle, second.repeat(times), end].join('').replaceAll('№', () => (number += 1));
}

/** Throws if `work` does, or takes more processor time than a text of that size may. Returns the time. */
function inTime(work, size) {
  const before = process.threadCpuUsage();
  const started = performance.now();
  Object.assign(globalThis, { work });
  runInThisContext('work()', { timeout: Math.ceil(10 * allowedMs(size)) });
  const { user, system } = process.threadCpuUsage(before);
  const ms = (user + system) / 1000;
  if (ms > allowedMs(size)) throw new Error(`${size} characters took ${Math.round(ms)} ms.`);
  // Some systems count processor time in coarse ticks.
  return Math.min(ms || Infinity, performance.now() - started);
}

/** Gives the parser ever more of the flood, for as long as its time grows faster than that. `whole` goes to the end. */
export function climb({ parse, most }, flood, whole = false) {
  for (let [size, last] = [Math.min(FIRST_SIZE, most), 0]; ; size = Math.min(size * STEP, most)) {
    const text = floodOf(flood, size);
    const ms = inTime(() => parse(text), size);
    if (size === most || !(whole || (ms > 1 && ms > last * STEP * 1.7))) return ms;
    last = ms;
  }
}
