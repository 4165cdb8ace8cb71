// A program of its own: all that Signalbox runs in a pod. Each part loads only what it needs.
import { setFlagsFromString } from 'node:v8';
import { problemOf } from '../model/problem.ts';

setFlagsFromString('--no-opt --no-maglev');

const [, , part = '', argument = ''] = process.argv;
const PARTS: Record<string, () => Promise<void>> = {
  unpack: async () => (await import('./unpack.ts')).unpackSupply(argument),
  porter: async () => (await import('./porter.ts')).serveKeeper(argument),
  keep: async () => (await import('./attend.ts')).attend(),
  feed: async () => (await import('./feed.ts')).feed(argument),
  courier: async () => (await import('./courier.ts')).serveAsCourier(),
  peek: async () => (await import('./courier.ts')).peek(),
  relay: async () => (await import('./link.ts')).relay(),
};

try {
  await PARTS[part]?.();
  process.exit(0);
} catch (error) {
  console.error(problemOf(error).message);
  process.exit(1);
}
