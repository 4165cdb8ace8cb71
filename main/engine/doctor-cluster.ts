import type { PodTerms } from '../cluster/place.ts';
import { requireLogin, requireNamespace, requirePermissions, requireSecret } from '../cluster/vet.ts';
import type { Project } from '../dispatch/project.ts';
import { requireTrust } from '../governance/trust.ts';
import { find, type Finding } from '../model/finding.ts';

/** The context, namespace, permissions and Secret. It stops where the rest could only fail alike. */
export async function diagnoseCluster({ clusters, store }: Project, terms: PodTerms): Promise<Finding[]> {
  const { place, secret } = terms;
  const api = await clusters.api(place);
  const context = await find('context', async () => {
    requireTrust(store, 'no cluster is asked anything for it');
    await requireLogin(api);
    return `${place.context}, at ${place.server}`;
  });
  if (context.status !== 'ok') return [context];
  const permissions = await find(
    'permissions',
    async () => (await requirePermissions(api, terms), 'all that a run needs'),
  );
  if (permissions.status !== 'ok') return [context, permissions];
  const namespace = await find(
    'namespace',
    async () => (await requireNamespace(api, terms), `${place.namespace} takes a run's Job`),
  );
  if (namespace.status !== 'ok') return [context, permissions, namespace];
  const holds = async (): Promise<string> =>
    secret === null
      ? 'none is named'
      : `${secret} holds ${Object.keys(await requireSecret(api, terms)).join(', ') || 'nothing'}`;
  return [context, permissions, namespace, await find('secret', holds)];
}
