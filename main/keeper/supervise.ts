import { finished } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { Exit, Launch } from '../executors/executor.ts';
import type { Ending } from '../model/run.ts';
import { clip, plural, tail } from '../model/text.ts';
import type { Clock } from '../model/time.ts';
import type { RunFolder } from './folder.ts';
import type { Journal } from './journal.ts';
import { LineSplitter, MAX_LINE_BYTES } from './lines.ts';
import type { Plan } from './plan.ts';
import { StreamRedactor } from './redaction.ts';
import type { Sweeper } from './sweeper.ts';
import type { Venue } from './venue.ts';
import type { Watchdog } from './watchdog.ts';

/** What the parts of one keeper share. */
export interface Keeping {
  plan: Plan;
  folder: RunFolder;
  venue: Venue;
  /** What is kept out of the logs. */
  secrets: string[];
  clock: Clock;
  journal: Journal;
  watchdog: Watchdog;
  sweeper: Sweeper;
}

/**
 * - `may_wake`: it has given its result, and a command of its own still runs, such as a server or a slow test.
 * - `asleep`: it is waiting out a usage limit.
 */
export type Standing = 'working' | 'may_wake' | 'concluded' | 'asleep';

interface Supervision extends Pick<Launch, 'file' | 'args' | 'env' | 'stdin'> {
  /** How its plain output is labelled in the log. */
  source?: 'setup' | 'check';
  /** Returns false for a line of stdout that it has no use for, which is then logged as plain output. */
  consume?(line: string): boolean;
  standing?(): Standing;
  /** Called many times a second while it runs. */
  tend?: (() => void) | undefined;
  /** It says nothing until its end, and then its stdout is kept whole. */
  silent?: boolean;
  interrupt?: NodeJS.Signals | null;
}

export interface Supervised {
  /** Null where the keeper ended it. */
  exit: Exit | null;
  /** A limit of its container that it ran into, whoever ended it. */
  shortage?: Ending | undefined;
  /** The end of its plain output. */
  output: string;
  /** The start of a silent program's stdout. */
  stdout: string;
}

const LINGER_MS = 10_000;
const INTERRUPT_MS = 1000;
const TEND_MS = 50;
const DRAIN_MS = 2000;
const OUTPUT_KEPT = 4000;
const STDOUT_KEPT = 200_000;

/** Runs one process until it exits or must be ended, then ends all that it started. */
export async function supervise(keeping: Keeping, job: Supervision): Promise<Supervised> {
  const { plan, journal, watchdog, venue } = keeping;
  const result: Supervised = { exit: null, output: '', stdout: '' };
  // First, or a keeper that died just after the start would leave no sign of an agent.
  journal.save();
  watchdog.checkOrders();
  if (watchdog.ending) return result;

  const child = venue.executor.start({ ...job, cwd: plan.cwd, marker: plan.marker });
  journal.state.child = child.id;
  watchdog.setWorking(true);
  journal.save();

  let said = Buffer.alloc(0);
  const flushes = (['stdout', 'stderr'] as const).map((stream) => {
    const splitter = new LineSplitter({
      line(text) {
        if (stream === 'stdout' && job.consume?.(text)) return;
        journal.log({ type: 'output', source: job.source ?? stream, text: clip(text, OUTPUT_KEPT) });
        result.output = tail(`${result.output}\n${text}`, OUTPUT_KEPT);
      },
      tooLong: (bytes) =>
        journal.notice(
          `Dropped a line of ${bytes} bytes, over the limit of ${MAX_LINE_BYTES / 2 ** 20} MB.`,
          'warning',
        ),
    });
    const redactor = new StreamRedactor(keeping.secrets);
    const take = (chunk: Buffer): void => {
      if (stream === 'stdout' && job.silent && said.length < STDOUT_KEPT) said = Buffer.concat([said, chunk]);
      try {
        splitter.push(chunk);
        journal.flush();
      } finally {
        if (stream === 'stdout') journal.raw(chunk);
      }
    };
    child[stream].on('data', (chunk: Buffer) => {
      watchdog.silentMs = 0;
      take(redactor.push(chunk));
    });
    return () => {
      take(redactor.end());
      splitter.end();
    };
  });
  const drained = Promise.allSettled([finished(child.stdout), finished(child.stderr)]);

  let ours = false;
  void child.exited.then((exit) => {
    if ('code' in exit) result.shortage = exit.shortage;
    if (ours) return;
    result.exit = exit;
    // A stop signals the agent and the keeper at once. The agent's death must not be taken for a crash.
    watchdog.checkOrders();
    watchdog.wake();
  });
  const tending = job.tend && setInterval(() => job.tend?.(), TEND_MS);
  await watchdog.until(() => result.exit !== null || isOver(watchdog, job));
  clearInterval(tending);
  ours = true;
  watchdog.setWorking(false);

  if (result.exit === null && job.interrupt && !watchdog.isCancelled()) {
    child.signal(job.interrupt);
    await Promise.race([child.exited, delay(INTERRUPT_MS)]);
  }
  const survivors = await keeping.sweeper.end(child, drained);
  if (survivors > 0) journal.notice(`${plural(survivors, 'process', 'processes')} could not be ended.`, 'warning');
  await Promise.race([drained, delay(DRAIN_MS)]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  for (const flush of flushes) flush();
  if (result.shortage) journal.notice(result.shortage.detail, 'warning');
  journal.state.child = null;
  return { ...result, output: result.output.trim(), stdout: said.toString() };
}

/** A program that has concluded and then hangs is ended, and what it said stands. */
function isOver(watchdog: Watchdog, job: Supervision): boolean {
  const overdue = watchdog.overdue(job.silent);
  const standing = job.standing?.() ?? 'working';
  if (overdue && standing === 'working') watchdog.ending ??= overdue;
  return overdue !== null || standing === 'asleep' || (standing === 'concluded' && watchdog.silentMs >= LINGER_MS);
}

/** A program that went quiet after running short of memory or processes did so for that reason. */
export function explained(ending: Ending, { shortage }: Supervised): Ending {
  return shortage && ending.kind === 'silence'
    ? { ...shortage, detail: `${shortage.detail} ${ending.detail}` }
    : ending;
}

export function describeExit(exit: Exit | null): string {
  if (exit === null) return 'was ended';
  if ('unstartable' in exit) return `could not be started (${exit.unstartable})`;
  return exit.code === null ? `was ended by ${exit.signal}` : `exited with code ${exit.code}`;
}

export function exitCodeOf(exit: Exit | null): number | null {
  return exit && 'code' in exit ? exit.code : null;
}
