import { mkdtempSync } from 'node:fs';
import { afterAll, describe } from 'vitest';
import { Clusters } from '../../main/cluster/clusters.ts';
import { defaultConfig } from '../../main/config/layers.ts';
import { openPod } from '../../main/sandbox/pod-visit.ts';
import { termsFor } from '../../main/sandbox/terms.ts';
import { describeExecutor } from '../executors/conformance.ts';
import { shared } from './support.ts';

/** One pod serves all of the suite. */
export function describeExecutorInPod() {
  describe('in a real pod', () => {
    let opening = null;
    const open = async () => ({ executor: await (opening ??= openTestPod()), cwd: '/workspace', home: '/home/agent' });
    afterAll(async () => (await opening)?.[Symbol.asyncDispose]());
    describeExecutor({ name: 'Kubernetes', isLacking: () => false, open });
  });
}

async function openTestPod() {
  const { cluster } = shared;
  const [{ namespace, token }, dir] = [await cluster.newNamespace(), mkdtempSync(cluster.path('project-'))];
  const env = { KUBECONFIG: cluster.writeKubeconfig(`${dir}/config`, cluster.line.url, token, namespace) };
  const [config, clusters] = [defaultConfig(), new Clusters()];
  const sandbox = { ...config.sandbox, runtime: 'kubernetes', image: 'localhost/plain', max_memory: '512m' };
  return openPod(clusters, dir, await termsFor({ clusters, env }, { ...config, sandbox }, null));
}
