// A pod with no keeper, whose executor the console itself drives. It is how an image is tried out on a cluster.
import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ClusterApi } from '../cluster/api.ts';
import type { Clusters } from '../cluster/clusters.ts';
import { endPod } from '../cluster/end.ts';
import { CONTAINERS, jobFor, jobName, podProgram } from '../cluster/job.ts';
import type { PodTerms } from '../cluster/place.ts';
import { type PodOrder, projectLabel, takeLease } from '../cluster/pod-run.ts';
import { supplyPod } from '../cluster/supply.ts';
import type { Executor } from '../executors/executor.ts';
import { podExecutor } from '../executors/pod.ts';
import { RunFolder } from '../keeper/folder.ts';
import { Refusal } from '../model/problem.ts';
import { formatDuration, MINUTE, SECOND } from '../model/time.ts';
import { removeFolder } from './box.ts';
import { stockKit } from './kit.ts';
import { writeSupply } from './outfit.ts';

/** Long enough for a node to pull an image, and not for much else, since a person is waiting. */
const START_MS = 5 * MINUTE;
const UNSCHEDULED_MS = MINUTE;
const STAY_MS = 10 * MINUTE;

/** Its folders are empty, and it has no credential. Disposing of it deletes its Job. */
export async function openPod(
  clusters: Clusters,
  stateDir: string,
  terms: PodTerms,
): Promise<Executor & AsyncDisposable> {
  await using stack = new AsyncDisposableStack();
  const box = stack.adopt(mkdtempSync(join(tmpdir(), 'signalbox-image-')), removeFolder);
  stockKit(join(box, 'kit'), ['pod']);
  mkdirSync(join(box, 'clone'));
  await writeSupply(box, ['clone']);
  const order: PodOrder = {
    format: 1,
    terms,
    project: projectLabel(stateDir),
    id: 'probe',
    job: jobName('probe'),
    deadlineMs: START_MS + STAY_MS,
    box,
    fromSecret: [],
    fromHere: [],
    keepsWork: false,
    graceMs: 0,
  };
  const run = { stateDir, folder: new RunFolder(box), order };
  const api = await clusters.api(terms.place);
  takeLease(run);
  stack.defer(async () => {
    await endPod(clusters, run, 'killed');
  });
  await api.createJob(jobFor(order, 'visit'));

  const pod = await startPod(clusters, api, order);
  const link = await api.exec({ pod, container: CONTAINERS.keeper, argv: podProgram('relay'), silenceMs: STAY_MS });
  stack.defer(() => void link.destroy());
  const [executor, open] = [podExecutor(link), stack.move()];
  return { start: (launch) => executor.start(launch), [Symbol.asyncDispose]: () => open.disposeAsync() };
}

/** Resolves to the pod's name. */
async function startPod(clusters: Clusters, api: ClusterApi, { terms, project, job, box }: PodOrder): Promise<string> {
  const watch = clusters.watch(terms.place, project);
  using trail = watch.follow(job);
  let supplying: Promise<unknown> | null = null;
  for (const start = performance.now(); ; await trail.changed(SECOND)) {
    await watch.requireCurrent();
    const [{ sight }, waited] = [trail, performance.now() - start];
    if (sight?.stage === 'kept') return sight.name;
    // Its command may be cut off by the end of the container that it has set free.
    if (sight?.stage === 'open') supplying ??= supplyPod(api, sight.name, box, {}).catch((error: unknown) => error);
    const failure = await supplying;
    if (failure && sight?.stage === 'open' && (await trail.changed(10 * SECOND), trail.sight?.stage === 'open'))
      throw failure;

    const refusal = !sight && waited > 3 * SECOND ? (await watch.census()).refusals.get(job) : undefined;
    if (refusal !== undefined)
      throw new Refusal(`The cluster refuses a pod: ${refusal}`, "See to the namespace's policies and quotas.");
    const obstacle = sight?.obstacle?.hope !== 'much' || waited > UNSCHEDULED_MS ? sight?.obstacle : null;
    const { kind, detail } = sight?.fate ?? obstacle ?? {};
    if (detail !== undefined) throw new Refusal(detail, FIXES[kind ?? ''] ?? null);
    if (waited > START_MS)
      throw new Refusal(`A pod did not start within ${formatDuration(START_MS)}.`, `See kubectl describe job ${job}.`);
  }
}

const FIXES: Record<string, string> = {
  image_pull: 'Push the image to a registry that the cluster can pull from, and name it in sandbox.image.',
  unschedulable: 'Lower sandbox.max_memory or sandbox.max_cpus, or add a node.',
};
