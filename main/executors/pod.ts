import { type Duplex, PassThrough } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { SECOND } from '../model/time.ts';
import type { Executor, Exit, Launch } from './executor.ts';
import { type Frame, readFrames, sendFrame } from './frames.ts';

/** To the porter. The body of a `start` is the program's stdin. */
export type Request = { id: number } & (
  | { kind: 'start'; launch: Omit<Launch, 'stdin'> }
  | { kind: 'signal'; signal: NodeJS.Signals }
  | { kind: 'sweep'; graceMs: number }
);

/** From the porter. Output with an empty body is the end of that stream. */
export type Reply = { id: number } & (
  { kind: 'stdout' | 'stderr' } | { kind: 'exit'; exit: Exit } | { kind: 'swept'; survivors: number }
);

interface Child {
  stdout: PassThrough;
  stderr: PassThrough;
  exit: PromiseWithResolvers<Exit>;
  swept: PromiseWithResolvers<number> | null;
}

/** Longer than a sweep tries for after its grace. */
const ANSWER_MS = 15 * SECOND;

export interface PodExecutor extends Executor {
  /** The porter is gone, and with it the container and all that ran there. */
  readonly isBroken: boolean;
}

/** Runs programs in the agent's container of a pod. `link` leads to the porter there, `pod/porter.ts`. */
export function podExecutor(link: Duplex): PodExecutor {
  const children: Child[] = [];
  const ask = (request: Request, body?: Buffer): void => void sendFrame(link, request, body);
  let isBroken = false;
  const breakOff = (): void => {
    isBroken = true;
    children.forEach(endWithContainer);
  };
  const listen = async (): Promise<void> => {
    for await (const frame of readFrames<Reply>(link)) take(children[frame.head.id], frame);
  };
  link.on('error', breakOff);
  listen().then(breakOff, breakOff);

  return {
    get isBroken() {
      return isBroken;
    },
    start({ file, args, cwd, env, marker, stdin }) {
      const [stdout, stderr] = [new PassThrough(), new PassThrough()];
      const child: Child = { stdout, stderr, exit: Promise.withResolvers(), swept: null };
      const id = children.push(child) - 1;
      if (isBroken) endWithContainer(child);
      else ask({ id, kind: 'start', launch: { file, args, cwd, env, marker } }, Buffer.from(stdin));
      return {
        id: null,
        stdout,
        stderr,
        exited: child.exit.promise,
        signal: (signal) => ask({ id, kind: 'signal', signal }),
        async sweep(graceMs) {
          if (isBroken) return 0;
          if (!child.swept) ask({ id, kind: 'sweep', graceMs });
          child.swept ??= Promise.withResolvers();
          return Promise.race([child.swept.promise, delay(graceMs + ANSWER_MS, 1, { ref: false })]);
        },
      };
    },
  };
}

function take(child: Child | undefined, { head, body }: Frame<Reply>): void {
  if (head.kind === 'exit') child?.exit.resolve(head.exit);
  else if (head.kind === 'swept') child?.swept?.resolve(head.survivors);
  else if (child?.[head.kind].writable) {
    if (body.length > 0) child[head.kind].write(body);
    else child[head.kind].end();
  }
}

function endWithContainer({ stdout, stderr, exit, swept }: Child): void {
  for (const stream of [stdout, stderr]) if (stream.writable) stream.end();
  exit.resolve({ code: null, signal: 'SIGKILL' });
  swept?.resolve(0);
}
