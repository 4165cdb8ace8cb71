// Copies a pod's run folder to this machine as it grows. `pod/feed.ts` is the other end.
import { randomBytes } from 'node:crypto';
import { appendFileSync, constants, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Duplex } from 'node:stream';
import { readFrames, sendFrame } from '../executors/frames.ts';
import { shortageOf } from '../executors/shortage.ts';
import { sizeOf } from '../keeper/pages.ts';
import type { KeeperState } from '../keeper/plan.ts';
import { type Cargo, type Log, LOGS } from '../model/pod.ts';
import { type Ending, isCancellation } from '../model/run.ts';
import { SECOND } from '../model/time.ts';
import type { ClusterApi } from './api.ts';
import { newsSchema, stateIn } from './hearsay.ts';
import { CONTAINERS, podProgram } from './job.ts';
import { ClusterError } from './place.ts';
import { cargoPath, type PodOrder, type PodRun } from './pod-run.ts';
import { BEAT_MS, type Instruction, type Seal } from './protocol.ts';
import { hasEnded, lostWork, orderedEnding, recordEnding, recordLoss, recordState } from './record.ts';
import type { Sight } from './sight.ts';
import type { Trail } from './watch.ts';

export interface Mirroring {
  api: ClusterApi;
  run: PodRun;
  trail: Trail;
  /** What the keeper is to be told. It is asked again and again, and each is sent once. */
  instructions(): Instruction[];
  signal?: AbortSignal;
}

const INSTRUCT_MS = 500;
const SILENCE_MS = 4 * BEAT_MS;
/** The kubelet tells what became of a container a moment after the keeper does. */
const STATUS_LAG_MS = 10 * SECOND;

/**
 * Resolves once the run's ending and work are safely here, and throws if the connection breaks first. Logs are asked for
 * and written by their offsets, so neither another call nor another process's can leave a gap or a repeat.
 */
export async function mirror(mirroring: Mirroring, pod: string): Promise<void> {
  const { api, run, trail, signal } = mirroring;
  const offsets = Object.fromEntries(LOGS.map((log) => [log, sizeOf(run.folder.path(log))]));
  const argv = podProgram('feed', JSON.stringify(offsets));
  const stream = await api.exec({ pod, container: CONTAINERS.keeper, argv, silenceMs: SILENCE_MS });
  using cleanup = new DisposableStack();
  const abort = (): void => void stream.destroy();
  cleanup.defer(abort);
  signal?.throwIfAborted();
  signal?.addEventListener('abort', abort);
  cleanup.defer(() => signal?.removeEventListener('abort', abort));
  cleanup.adopt(instruct(stream, mirroring), clearInterval);
  const hold = cleanup.use(new Hold(run.order));

  for await (const { head, body } of readFrames(stream)) {
    const news = newsSchema.parse(head);
    if (hasEnded(run)) await sendFrame(stream, { kind: 'landed' } satisfies Instruction);
    else if (news.kind === 'log') await writeLog(run, news.log, news.offset, body);
    else if (news.kind === 'cargo') hold.take(news.cargo, body);
    else if (news.kind === 'state') {
      const state = stateIn(body.toString());
      // The ending counts only once the work is here.
      if (state) recordState(run, { ...state, ending: null }, trail.sight);
    } else if (news.kind === 'end') {
      await land(mirroring, stateIn(body.toString()), news.seal);
      await sendFrame(stream, { kind: 'landed' } satisfies Instruction);
    }
  }
  if (!hasEnded(run)) throw new ClusterError(`The stream from pod ${pod} ended early.`, null);
}

/** Fetches the work in a pod as it is now, as its checkpoint. */
export async function fetchCheckpoint(api: ClusterApi, order: PodOrder, pod: string): Promise<void> {
  const stream = await api.exec({
    pod,
    container: CONTAINERS.courier,
    argv: podProgram('peek'),
    silenceMs: SILENCE_MS,
  });
  using hold = new Hold(order);
  for await (const { head, body } of readFrames(stream)) {
    if (newsSchema.parse(head).kind === 'cargo') hold.take('checkpoint.bundle', body);
  }
}

function instruct(stream: Duplex, mirroring: Mirroring): NodeJS.Timeout {
  const sent = new Set<Instruction['kind']>();
  let beatAt = 0;
  const sendNew = (): void => {
    try {
      if (performance.now() > beatAt && sent.delete('beat')) beatAt = performance.now() + BEAT_MS;
      for (const instruction of [...mirroring.instructions(), { kind: 'beat' } as const]) {
        if (!sent.has(instruction.kind)) void sendFrame(stream, instruction);
        sent.add(instruction.kind);
      }
    } catch (error) {
      stream.destroy(error as Error);
    }
  };
  sendNew();
  return setInterval(sendNew, INSTRUCT_MS);
}

async function writeLog({ folder }: PodRun, log: Log, offset: number, bytes: Buffer): Promise<void> {
  if (offset > sizeOf(folder.path(log))) throw new ClusterError(`The pod skipped a part of ${log}.`, null);
  await using file = await open(folder.path(log), constants.O_WRONLY | constants.O_CREAT);
  await file.write(bytes, 0, bytes.length, offset);
}

/** Takes in files that come in parts. Each appears whole, and is on the disk before its pod is let go. */
class Hold implements Disposable {
  readonly #order: PodOrder;
  readonly #drafts = new Map<Cargo, string>();

  constructor(order: PodOrder) {
    this.#order = order;
  }

  take(cargo: Cargo, part: Buffer): void {
    const path = cargoPath(this.#order, cargo);
    const draft = this.#drafts.get(cargo) ?? `${path}.${randomBytes(4).toString('hex')}.tmp`;
    if (!this.#drafts.has(cargo)) mkdirSync(this.#order.box, { recursive: true, mode: 0o700 });
    this.#drafts.set(cargo, draft);
    appendFileSync(draft, part, { flush: part.length === 0 });
    if (part.length > 0) return;
    renameSync(draft, path);
    this.#drafts.delete(cargo);
  }

  [Symbol.dispose](): void {
    for (const draft of this.#drafts.values()) rmSync(draft, { force: true });
  }
}

async function land({ run, trail }: Mirroring, state: KeeperState | null, seal: Seal): Promise<void> {
  if (!state?.ending) {
    const detail = seal.failure ?? "The keeper's last record cannot be read.";
    return recordLoss(run, trail.sight, orderedEnding(run) ?? { kind: 'keeper_died', detail });
  }
  const truer = await truerEnding(run, trail, state.ending, seal);
  const { kind, detail } = truer ?? state.ending;
  const told = [...new Set([detail, seal.failure, lostWork(run)])].filter(Boolean).join('\n');
  if (truer || told !== detail) recordEnding(run, state, trail.sight, { kind, detail: told });
  else recordState(run, state, trail.sight);
}

/** Null where the keeper's own stands. */
async function truerEnding(run: PodRun, trail: Trail, { kind }: Ending, seal: Seal): Promise<Ending | null> {
  const { order } = run;
  const ordered = orderedEnding(run);
  const until = async (isKnown: (sight: Sight) => boolean): Promise<Sight | null> => {
    const end = performance.now() + STATUS_LAG_MS;
    while (trail.sight && !isKnown(trail.sight) && performance.now() < end) await trail.changed(SECOND);
    return trail.sight;
  };
  if (isCancellation(kind))
    return ordered ? null : { kind: 'interrupted', detail: 'It was ended from inside its pod.' };
  if (kind === 'interrupted') return ordered ?? (await until(({ fate }) => fate !== null))?.fate ?? null;
  // With a failure, it is not known to be whole.
  if (order.keepsWork && (seal.failure !== null || !existsSync(cargoPath(order, 'work.bundle'))))
    return { kind: 'keeper_died', detail: seal.failure ?? 'Its work did not come out of its pod.' };
  if (!seal.lostContainer || !['crashed', 'agent_failed', 'setup_failed', 'check_failed'].includes(kind)) return null;
  const sight = await until(({ agentEnd, obstacle, fate }) => (agentEnd ?? obstacle ?? fate) !== null);
  if (sight?.agentEnd === 'OOMKilled') return shortageOf('memory', order.terms);
  const cause = sight?.fate ?? sight?.obstacle;
  if (cause) return { kind: cause.kind, detail: cause.detail };
  // A command that never came to its own end has not failed.
  return kind.endsWith('_failed') && kind !== 'agent_failed'
    ? { kind: 'pod_lost', detail: "Its pod's container ended under it." }
    : null;
}
