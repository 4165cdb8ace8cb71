/** Where things are in a pod, besides `INSIDE`. The agent's container has none of these. */
export const IN_POD = {
  folder: '/keeper',
  /** What the courier has packed. */
  cargo: '/cargo',
  /** The whole volume, as the first container has it. */
  volume: '/pod',
  /** The folders of the other containers appear here, all at once. */
  supplied: '/pod/supplied',
} as const;

/** The files that come out of a pod whole. */
export const CARGO = ['work.bundle', 'checkpoint.bundle', 'home.tar.gz', 'clone.tar.gz'] as const;
export type Cargo = (typeof CARGO)[number];

/** The keeper makes the archive of the clone, so that there is one even where the courier has failed. */
export function cargoInPod(cargo: Cargo): string {
  return `${cargo === 'clone.tar.gz' ? IN_POD.folder : IN_POD.cargo}/${cargo}`;
}

/** The files of a run's folder that only grow. */
export const LOGS = ['events.jsonl', 'raw.log', 'denials.jsonl'] as const;
export type Log = (typeof LOGS)[number];

/** The one ref in a bundle of work. Its commit's message is the parcel, and its parents are the commits that this names. */
export const PARCEL_REF = 'refs/signalbox/parcel';

/** Where a run is in its cluster. */
export interface PodStanding {
  job: string;
  /** Null until the cluster has made it, and for `node` until it is scheduled. */
  name: string | null;
  node: string | null;
  /** Why it has not started, or cannot be followed just now. */
  waiting: string | null;
}

/** What the cluster did to a run. None of them says anything of the agent or its work. */
export const POD_MISHAPS = ['unschedulable', 'image_pull', 'pod_not_started', 'evicted', 'pod_lost'] as const;
export type PodMishap = (typeof POD_MISHAPS)[number];

export function describePod({ job, name, node, waiting }: PodStanding): string {
  const where = name === null ? `Job ${job}` : `Pod ${name}${node === null ? '' : ` on ${node}`}`;
  return waiting === null ? where : `${where}: ${waiting}`;
}
