// What a run needs of a cluster. `doctor` shows each of these, and a start is refused for any.
import type { V1ResourceAttributes } from '@kubernetes/client-node';
import { Refusal } from '../model/problem.ts';
import { MINUTE } from '../model/time.ts';
import type { ClusterApi } from './api.ts';
import { jobFor, jobName } from './job.ts';
import { ClusterError, type PodTerms } from './place.ts';

/** As in `build/kubernetes/rbac.yaml`. */
const NEEDED: V1ResourceAttributes[] = [
  ...['create', 'list', 'delete'].map((verb) => ({ verb, group: 'batch', resource: 'jobs' })),
  ...['list', 'watch', 'delete'].map((verb) => ({ verb, resource: 'pods' })),
  ...['get', 'create'].map((verb) => ({ verb, resource: 'pods', subresource: 'exec' })),
  { verb: 'list', resource: 'events' },
];

/** Resolves to what the Secret holds. */
export async function vet(api: ClusterApi, terms: PodTerms): Promise<Record<string, string>> {
  await requireLogin(api);
  await requirePermissions(api, terms);
  await requireNamespace(api, terms);
  return requireSecret(api, terms);
}

/** By itself, since a server that turns a login down cuts off the calls beside it. */
export async function requireLogin(api: ClusterApi): Promise<void> {
  await api.isAllowed({ verb: 'list', resource: 'pods' });
}

export async function requirePermissions(api: ClusterApi, { place, secret }: PodTerms): Promise<void> {
  const needed = [...NEEDED, ...(secret === null ? [] : [{ verb: 'get', resource: 'secrets', name: secret }])];
  const answers = await Promise.all(needed.map((attributes) => api.isAllowed(attributes)));
  const missing = needed
    .filter((_, index) => !answers[index])
    .map(
      ({ verb, resource, subresource, name }) => `${verb} ${[resource, subresource ?? name ?? []].flat().join('/')}`,
    );
  if (missing.length === 0) return;
  throw new Refusal(
    `In the namespace ${place.namespace}, the context "${place.context}" may not: ${missing.join(', ')}.`,
    missing.length === needed.length
      ? 'See that sandbox.kubernetes.namespace names a namespace that is there, and that build/kubernetes/rbac.yaml is applied to it.'
      : "Grant that as in build/kubernetes/rbac.yaml, with your Secret's name in it.",
  );
}

/** The cluster judges a Job like a run's, and makes none. */
export async function requireNamespace(api: ClusterApi, terms: PodTerms): Promise<void> {
  const trial = {
    terms,
    project: 'trial',
    id: 'trial',
    job: jobName('trial'),
    deadlineMs: MINUTE,
    fromSecret: [],
    keepsWork: true,
  };
  try {
    await api.createJob(jobFor(trial, 'keep'), true);
  } catch (error) {
    if (!(error instanceof ClusterError) || error.status !== 404) throw error;
    const { context, namespace } = terms.place;
    throw new Refusal(
      `The cluster of the context "${context}" has no namespace ${namespace}.`,
      'Apply build/kubernetes/rbac.yaml, or correct sandbox.kubernetes.namespace.',
    );
  }
}

export async function requireSecret(api: ClusterApi, { place, secret }: PodTerms): Promise<Record<string, string>> {
  const values = secret === null ? {} : await api.readSecret(secret);
  if (values) return values;
  throw new Refusal(
    `The namespace ${place.namespace} has no Secret ${secret}.`,
    `Run kubectl create secret generic ${secret} --namespace ${place.namespace} --from-env-file FILE, or correct sandbox.kubernetes.secret.`,
  );
}
