// Prints each figure beside its floor from the same run. It exits 1 if a target is missed.
import { availableParallelism, cpus } from 'node:os';
import { lacksWindow } from '../e2e/window.ts';
import { measureIdleOnGithub } from './github.ts';
import { bareNodeMb } from './measure.ts';
import { measureStart } from './start.ts';
import { measureStream } from './stream.ts';
import { measureWindowMemory } from './window-memory.ts';

const STREAM_MB = 500;
/** What counts as not growing, for ten times the stream. A heap's own slack is about this much. */
const FLAT = 1.15;

function report(name, figure, unit, floorName, floor, target, isMet) {
  const amount = (value) => `${value.toFixed(1)} ${unit}`;
  console.log(`${isMet ? 'met   ' : 'MISSED'} ${name}: ${amount(figure)}`);
  console.log(`       ${floorName}: ${amount(floor)}; ratio ${(figure / floor).toFixed(2)}; target ${target}`);
  if (!isMet) process.exitCode = 1;
}

const reportFlat = (name, large, floorName, small) =>
  report(name, large, 'MB', floorName, small, `ratio at most ${FLAT}`, large <= FLAT * small);

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}\n`);

const { startMs, floorMs, idleMb } = await measureStart();
const nodeMb = await bareNodeMb();
report(
  'Ready to agent start',
  startMs,
  'ms',
  'git worktree add plus a bare Node start',
  floorMs,
  'ratio at most 4',
  startMs <= 4 * floorMs,
);
const reportIdle = (name, megabytes) =>
  report(name, megabytes, 'MB', 'a bare Node', nodeMb, 'at most 120 MB', megabytes <= 120);
reportIdle('Idle run --loop after 21 runs, local tracker', idleMb);
reportIdle('Idle run --loop after 10 runs, GitHub fake', await measureIdleOnGithub());

const { small, large } = await measureStream(STREAM_MB);
reportFlat(`Keeper after ${STREAM_MB} MB of stream`, large.keeperMb, 'after a tenth', small.keeperMb);
reportFlat(`Engine after ${STREAM_MB} MB of stream`, large.engineMb, 'after a tenth', small.engineMb);

if (!lacksWindow()) {
  const { smallMb, largeMb } = await measureWindowMemory();
  reportFlat("The window's heap after 50,000 events", largeMb, 'after a tenth', smallMb);
}
