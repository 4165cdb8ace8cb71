import type { Limits } from '../executors/shortage.ts';
import { Refusal } from '../model/problem.ts';

/** A namespace of a cluster, and how to get there. It holds no secret. */
export interface Place {
  kubeconfig: string[];
  context: string;
  /** What the context pointed to. A Job is never taken for gone because another cluster lacks it. */
  server: string;
  namespace: string;
}

/** What the config asks of a run's pod. */
export interface PodTerms extends Limits {
  place: Place;
  image: string;
  network: 'host' | null;
  cpus: number;
  secret: string | null;
  /** How long it may take to start, and how long it waits to be collected. */
  startMs: number;
  keepMs: number;
}

export const LABELS = {
  manager: 'app.kubernetes.io/managed-by',
  project: 'signalbox/project',
  run: 'signalbox/run',
  /** Kubernetes puts it on a Job's pods. */
  job: 'batch.kubernetes.io/job-name',
} as const;

export class ClusterError extends Refusal {
  /** The API server's status code. Null where it gave no answer. */
  readonly status: number | null;

  constructor(message: string, fix: string | null, status: number | null = null) {
    super(message, fix);
    this.status = status;
  }
}

/** Whether the same call may work later with nobody's help. */
export function mayPass(error: unknown): boolean {
  return error instanceof ClusterError && (error.status === null || error.status === 429 || error.status >= 500);
}

/** A command reached its pod, and did not exit 0. */
export class CommandFailed extends ClusterError {}
