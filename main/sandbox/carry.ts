// Moves work between a clone and the operator's repository, as packs of objects that git checks on the way in.
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { ContainerTerms } from '../executors/container.ts';
import { type Mounts, reach } from '../executors/mounts.ts';
import { type Git, GitError } from '../git/git.ts';
import { pack, unpack } from '../git/pack.ts';
import { describeExit } from '../keeper/supervise.ts';
import { Refusal } from '../model/problem.ts';
import { INSIDE, kitProgram } from '../model/sandbox.ts';
import { clip, tail } from '../model/text.ts';
import { MINUTE } from '../model/time.ts';
import { type Box, handOver, removeFolder } from './box.ts';
import { stockKit } from './kit.ts';
import { type Collection, commitsOf, type Delivery, OUTGOING_PACK, PACK, type Parcel } from './parcel.ts';
import { visit } from './visit.ts';

export interface Trip {
  box: Box;
  terms: ContainerTerms;
  /** The operator's repository. */
  git: Git;
  stateDir: string;
  marker: string;
}

/** The fault is in what the clone holds, so trying again will not help. Any other `Refusal` is the runtime's. */
export class UnreadableClone extends Refusal {}

/** A limit that the agent ran into must not keep its work from coming out. */
const LEAST = { pids: 256, memoryBytes: 2 ** 30 };
const DEADLINE_MS = 10 * MINUTE;

const commit = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/);
const words = z.string().transform((text) => clip(text, 2000));
const parcelSchema: z.ZodType<Parcel> = z.object({
  head: commit.nullable(),
  files: commit.nullable(),
  withIgnored: commit.nullable(),
  baseline: commit.nullable(),
  flaw: words.nullable(),
  nested: z.array(words).transform((paths) => paths.slice(0, 100)),
  strays: z.array(commit).max(200),
});

/** Brings a clone's objects into the repository. It changes no ref and no file, on either side. */
export function fetchParcel(trip: Trip, job: Collection): Promise<Parcel> {
  return withCourier(trip, async (mounts) => {
    const answer = await send(trip, mounts, job);
    return soundParcel(trip.git, job.known, async () => {
      const file = reach(mounts, OUTGOING_PACK);
      if (file === null) throw new UnreadableClone('No objects came out of the clone.');
      await unpack(trip.git, file);
      return answer;
    });
  });
}

/** `receive` unpacks the objects, and resolves to a text whose last line is the parcel. All that it names must then be here. */
export async function soundParcel(git: Git, known: string, receive: () => Promise<string>): Promise<Parcel> {
  try {
    const parcel = parcelSchema.parse(JSON.parse((await receive()).trim().split('\n').at(-1) ?? ''));
    const input = commitsOf(parcel)
      .map((sha) => `${sha}^{commit}\n`)
      .join('');
    await git.run(['rev-list', '--objects', '--quiet', '--stdin'], { input: `${input}^${known}\n` });
    return parcel;
  } catch (error) {
    if (error instanceof GitError)
      throw new UnreadableClone(`What came out of the clone is not sound. ${error.message}`);
    if (error instanceof SyntaxError || error instanceof z.ZodError)
      throw new UnreadableClone('What came out of the clone cannot be read.');
    throw error;
  }
}

/** `files` is a commit on top of `head`, and `known` one that the clone has. */
export function deliverParcel(
  trip: Trip,
  job: Delivery,
  objects: { files: string; known: string } | null,
): Promise<void> {
  return withCourier(trip, async (mounts) => {
    if (objects) await pack(trip.git, [objects.files], objects.known, join(mounts.kit, PACK));
    await handOver(mounts.kit);
    await send(trip, mounts, job);
  });
}

/** A courier has a home and a kit of its own, so it can look in while the agent works. */
async function withCourier<Result>({ box }: Trip, work: (mounts: Mounts) => Promise<Result>): Promise<Result> {
  const dir = mkdtempSync(join(box.dir, 'courier-'));
  const mounts = { workspace: box.mounts.workspace, home: join(dir, 'home'), kit: join(dir, 'kit') };
  try {
    mkdirSync(mounts.home);
    stockKit(mounts.kit, ['courier']);
    await handOver(mounts.home);
    return await work(mounts);
  } finally {
    await removeFolder(dir);
  }
}

async function send(
  { box, terms, stateDir, marker }: Trip,
  mounts: Mounts,
  job: Collection | Delivery,
): Promise<string> {
  const limits = {
    pids: Math.max(terms.pids, LEAST.pids),
    memoryBytes: Math.max(terms.memoryBytes, LEAST.memoryBytes),
  };
  const container = { ...terms, ...limits, network: 'none', mounts, isWorkspaceReadOnly: job.kind === 'collect' };
  const program = {
    file: INSIDE.node,
    args: [kitProgram('courier')],
    stdin: JSON.stringify(job),
    env: { TMPDIR: INSIDE.home },
  };
  const { exit, stdout, stderr } = await visit(container, { ...program, stateDir, marker, deadlineMs: DEADLINE_MS });
  const code = exit && 'code' in exit ? exit.code : null;
  if (code === 0) return stdout;
  const cause =
    `The container that reads it ${exit ? describeExit(exit) : 'gave no answer'}. ${tail(stderr, 2000)}`.trim();
  if (exit === null || code === 1 || ('code' in exit && exit.shortage))
    throw new UnreadableClone(`The clone cannot be read. ${cause}`);
  throw new Refusal(
    `The work in ${box.mounts.workspace} is safe, but cannot be reached now. ${cause}`,
    `See that ${terms.runtime.name} runs, and that ${terms.image} passes signalbox sandbox check, or name another in sandbox.image.`,
  );
}
