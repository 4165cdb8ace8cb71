// Preloaded into the driver and the keepers. It moves their wall clock by the milliseconds in the file CHAOS_CLOCK.
import { readFileSync } from 'node:fs';

const RealDate = Date;
let [offset, readAt] = [0, -Infinity];

function now() {
  if (performance.now() - readAt > 10) {
    offset = Number(readFileSync(process.env.CHAOS_CLOCK, 'utf8'));
    readAt = performance.now();
  }
  return RealDate.now() + offset;
}

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, subclass) => Reflect.construct(target, args.length === 0 ? [now()] : args, subclass),
  get: (target, key) => (key === 'now' ? now : target[key]),
});
