import type { Clusters } from '../cluster/clusters.ts';
import type { PodTerms } from '../cluster/place.ts';
import type { Config } from '../config/schema.ts';
import { Refusal } from '../model/problem.ts';
import { isNamedLikeSecret } from '../model/secrets.ts';
import { DAY, MINUTE } from '../model/time.ts';

const NAMES = {
  namespace: /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/,
  secret: /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/,
};

/** What the config asks of a pod, besides its image and limits. It reads the kubeconfig, and asks no cluster. */
export async function clusterTermsFor(
  { clusters, env }: { clusters: Clusters; env: NodeJS.ProcessEnv },
  { network, kubernetes }: Config['sandbox'],
): Promise<Pick<PodTerms, 'place' | 'network' | 'secret' | 'startMs' | 'keepMs'>> {
  if (network !== undefined && network !== 'host') {
    throw new Refusal(
      `sandbox.network is "${network}", and a pod cannot be put on a network by name.`,
      'Unset it (in a kew.toml, set it to "open"), and limit what pods reach as in build/kubernetes/network-policy.yaml.',
    );
  }
  for (const key of ['namespace', 'secret'] as const) {
    const name = kubernetes[key];
    if (name !== undefined && !NAMES[key].test(name))
      throw new Refusal(
        `sandbox.kubernetes.${key} is "${name}", which Kubernetes does not take as a name.`,
        'Use lower-case letters, digits and hyphens.',
      );
  }
  return {
    place: await clusters.locate(env, kubernetes),
    network: network ?? null,
    secret: kubernetes.secret ?? null,
    startMs: kubernetes.start_minutes * MINUTE,
    keepMs: kubernetes.keep_days * DAY,
  };
}

/** The variables from which a pod's are chosen. A secret of this machine's is among them only if `agent.pass_env` names it. */
export function podEnvironment(
  env: NodeJS.ProcessEnv,
  { agent }: Config,
  secret: Record<string, string>,
): NodeJS.ProcessEnv {
  const own = Object.entries(env).filter(([name]) => !isNamedLikeSecret(name) || agent.pass_env.includes(name));
  return { ...Object.fromEntries(own), ...secret };
}
