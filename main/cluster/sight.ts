import type { V1ContainerStateTerminated, V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import type { Ending } from '../model/run.ts';
import { clip, oneLine } from '../model/text.ts';
import type { Instant } from '../model/time.ts';
import { CONTAINERS } from './job.ts';
import { LABELS } from './place.ts';

/** The little that is kept of a pod. */
export interface Sight {
  job: string;
  name: string;
  node: string | null;
  /** `open` waits for its supply, `kept` has its keeper's container running, and in one that is `over` that has ended. */
  stage: 'pending' | 'open' | 'kept' | 'over' | 'gone';
  /** Why it is pending, as the ending that it will have if that lasts. `hope` is whether it may pass. */
  obstacle: (Ending & { hope: 'much' | 'little' | 'none' }) | null;
  /** What the cluster has done to it. */
  fate: Ending | null;
  /** The end of its grace, once it has been deleted. */
  goneBy: Instant | null;
  /** Why the agent's container ended, in the kubelet's word. */
  agentEnd: string | null;
  /** The keeper's termination message. */
  lastWords: string;
}

const IMAGE_HOPE: Record<string, 'little' | 'none'> = {
  ErrImagePull: 'little',
  ImagePullBackOff: 'little',
  RegistryUnavailable: 'little',
  ErrImageNeverPull: 'none',
  InvalidImageName: 'none',
};

export function sightOf(pod: V1Pod, isGone = false): Sight {
  const { metadata = {}, status = {} } = pod;
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const [supply, keeper, agent] = Object.values(CONTAINERS).map(
    (name) => containers.find((one) => one.name === name)?.state,
  );
  const isOver = status.phase === 'Failed' || status.phase === 'Succeeded' || keeper?.terminated !== undefined;
  return {
    job: metadata.labels?.[LABELS.job] ?? '',
    name: metadata.name ?? '',
    node: pod.spec?.nodeName ?? null,
    stage: isGone ? 'gone' : isOver ? 'over' : keeper?.running ? 'kept' : supply?.running ? 'open' : 'pending',
    obstacle: obstacleOf(pod, containers),
    fate: fateOf(pod, supply?.terminated, keeper?.terminated),
    goneBy: metadata.deletionTimestamp ? new Date(metadata.deletionTimestamp).getTime() : null,
    agentEnd: agent?.terminated ? (agent.terminated.reason ?? '') : null,
    lastWords: keeper?.terminated?.message ?? '',
  };
}

function obstacleOf({ status }: V1Pod, containers: V1ContainerStatus[]): Sight['obstacle'] {
  const unscheduled = status?.conditions?.find(
    ({ type, status: holds }) => type === 'PodScheduled' && holds === 'False',
  );
  if (unscheduled)
    return { kind: 'unschedulable', detail: `No node can take its pod: ${words(unscheduled)}`, hope: 'much' };
  for (const { state, image } of containers) {
    const reason = state?.waiting?.reason ?? '';
    const hope = IMAGE_HOPE[reason];
    if (hope)
      return { kind: 'image_pull', detail: `The image ${image} cannot be pulled: ${words(state?.waiting)}`, hope };
    if (reason.endsWith('Error'))
      return {
        kind: 'pod_not_started',
        detail: `Its container cannot be made: ${words(state?.waiting)}`,
        hope: 'little',
      };
  }
  return null;
}

function fateOf(
  { metadata, status }: V1Pod,
  supply?: V1ContainerStateTerminated,
  keeper?: V1ContainerStateTerminated,
): Ending | null {
  const disruption = status?.conditions?.find(
    ({ type, status: holds }) => type === 'DisruptionTarget' && holds === 'True',
  );
  if (/^DeletionBy(TaintManager|PodGC)$/.test(disruption?.reason ?? ''))
    return { kind: 'pod_lost', detail: `Its pod was lost with its node: ${words(disruption)}` };
  if (status?.reason === 'Evicted') return { kind: 'evicted', detail: `Its pod was evicted: ${words(status)}` };
  if (disruption) return { kind: 'evicted', detail: `Its pod was evicted: ${words(disruption)}` };
  if (metadata?.deletionTimestamp)
    return { kind: 'pod_lost', detail: "Its pod was deleted, by someone else or at its Job's deadline." };
  if (keeper?.reason === 'OOMKilled')
    return { kind: 'out_of_memory', detail: "The container of its pod's keeper ran out of memory." };
  if (supply?.exitCode)
    return {
      kind: 'pod_not_started',
      detail: `Its pod did not start. The image needs /bin/sh and Node. ${words(supply)}`,
    };
  if (keeper?.exitCode)
    return { kind: 'pod_lost', detail: `The keeper in its pod exited with code ${keeper.exitCode}.` };
  return status?.phase === 'Failed' ? { kind: 'pod_lost', detail: `Its pod failed: ${words(status)}` } : null;
}

function words(said: { reason?: string; message?: string } | undefined): string {
  return clip(oneLine(said?.message || said?.reason || 'the cluster gives no reason.'), 1000);
}
