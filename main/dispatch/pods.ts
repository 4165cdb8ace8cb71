// How a confined run's work gets into a pod and back. Its box holds no clone that an agent has had, only what is on its way.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { jobName } from '../cluster/job.ts';
import { fetchCheckpoint } from '../cluster/mirror.ts';
import type { PodTerms } from '../cluster/place.ts';
import { cargoPath, isLeased, type PodOrder, podRunIn, projectLabel } from '../cluster/pod-run.ts';
import { hasEnded } from '../cluster/record.ts';
import { pack } from '../git/pack.ts';
import { hasObject } from '../git/refs.ts';
import { commitSnapshot } from '../git/snapshot.ts';
import { RunFolder } from '../keeper/folder.ts';
import type { Plan } from '../keeper/plan.ts';
import { type Cargo, IN_POD } from '../model/pod.ts';
import { Refusal } from '../model/problem.ts';
import type { Run } from '../model/run.ts';
import { Box, type BoxState } from '../sandbox/box.ts';
import { openBundle } from '../sandbox/bundle.ts';
import { UnreadableClone } from '../sandbox/carry.ts';
import { deliver } from '../sandbox/deliver.ts';
import { packSupply } from '../sandbox/outfit.ts';
import { type Delivery, PACK, type Parcel } from '../sandbox/parcel.ts';
import { podEnvironment } from '../sandbox/pod-terms.ts';
import type { Job } from './confined.ts';
import type { Context, Project } from './project.ts';

/** Writes the order for a Job to a folder, and returns the plan as its keeper is to have it. Work is kept only for a `branch`. */
export async function orderPod(
  context: Context,
  folder: RunFolder,
  job: Job,
  terms: PodTerms,
  plan: Plan,
  branch: string | null,
): Promise<Plan> {
  const { store, clusters, env, config } = context;
  const box = new Box(job.worktree);
  const known = box.state()?.head ?? '';
  await packSupply(job.git, box);
  const secret = await clusters.vet(terms);
  const given = podEnvironment(env, config, secret);
  const names = [...new Set([...plan.passEnv, ...(plan.agent?.passEnv ?? [])])].filter(
    (name) => name !== 'PATH' && name in given,
  );
  const order: PodOrder = {
    format: 1,
    terms,
    project: projectLabel(store.dir),
    id: job.id,
    job: jobName(job.id),
    deadlineMs: terms.startMs + plan.caps.timeoutMs + terms.keepMs,
    box: box.dir,
    fromSecret: names.filter((name) => name in secret),
    fromHere: names.filter((name) => !(name in secret)),
    keepsWork: branch !== null,
    graceMs: plan.graceMs,
  };
  folder.create();
  folder.replace('pod.json', order);
  const work = branch === null ? null : { branch, known };
  // A stop reaches it as an order. Where a node is this machine, no sweep here must find its agent and not its keeper.
  return { ...plan, latch: `${IN_POD.folder}/stopped`, marker: `${order.job}:`, pod: { work } };
}

/** As a courier would, for a clone that has just been made. `files` is a commit on top of `known`. */
export async function deliverHere(
  { git, worktree }: Job,
  delivery: Delivery,
  objects: { files: string; known: string } | null,
): Promise<void> {
  const box = new Box(worktree);
  const baseline = delivery.change?.start.baselineTree ?? null;
  if (objects) {
    const hasBaseline = baseline !== null && (await hasObject(git, baseline));
    const more = hasBaseline ? [await commitSnapshot(git, baseline, [objects.known])] : [];
    await pack(git, [objects.files, ...more], objects.known, join(box.dir, PACK));
  }
  await deliver(git.inWorktree(box.mounts.workspace), delivery, join(box.dir, PACK));
}

/** The work that a run's pod has handed over, or else its last checkpoint. Null where nothing came out. */
export async function openCargo({ git, store }: Project, run: Run, { head }: BoxState): Promise<Parcel | null> {
  const pod = podRunIn(store.dir, new RunFolder(run.folder));
  if (pod && isLeased(pod) && !hasEnded(pod))
    throw new Refusal(`The work of ${run.id} is still in its pod.`, 'See that its cluster answers.');
  const work = cargoOf(run, 'work.bundle');
  if (work === null && cargoOf(run, 'clone.tar.gz'))
    throw new UnreadableClone('The clone in its pod could not be read.');
  const bundle = work ?? cargoOf(run, 'checkpoint.bundle');
  return bundle === null ? null : openBundle(git, bundle, head);
}

/** The work in a run's pod at this moment. Where that cannot be reached, as it was last seen. */
export async function peekInPod(
  { git, store, clusters }: Project,
  run: Run,
  { head }: BoxState,
): Promise<Parcel | null> {
  const pod = podRunIn(store.dir, new RunFolder(run.folder));
  const name = pod?.folder.state()?.progress.pod?.name;
  if (pod && name && pod.folder.has('pod-started') && !hasEnded(pod)) {
    const api = await clusters.api(pod.order.terms.place);
    await fetchCheckpoint(api, pod.order, name).catch((error: unknown) => {
      if (!hasEnded(pod) && cargoOf(run, 'checkpoint.bundle') === null) throw error;
    });
  }
  const bundle = cargoOf(run, 'work.bundle') ?? cargoOf(run, 'checkpoint.bundle');
  return bundle === null ? null : openBundle(git, bundle, head);
}

/** Null where it has not come. */
export function cargoOf({ id, workspace }: Run, cargo: Cargo): string | null {
  const path = cargoPath({ box: new Box(workspace.path).dir, id }, cargo);
  return existsSync(path) ? path : null;
}

/** A pod's work is not published until the scan can know the values that its agent had. */
export async function learnPodSecret({ store, clusters }: Project, run: Run): Promise<void> {
  const order = podRunIn(store.dir, new RunFolder(run.folder))?.order;
  if (order && order.fromSecret.length > 0) await clusters.learnSecret(order.terms);
}
