// A real driver and a real API server with its Job controller and garbage collector. The pods are simulated.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { lacksCluster, TestCluster } from '../support/cluster.ts';
import { report, reportFlat, unjudged } from './figures.ts';
import { cpuMs, residentMb, until, withLoop } from './measure.ts';
import { SimulatedPods } from './simulated-pods.ts';

const FLEETS = [100, 1000];
const STEADY_MS = 20_000;

export async function benchCluster() {
  if (lacksCluster()) return void unjudged.push('cluster: it needs Kubernetes.');
  const cluster = await TestCluster.start();
  try {
    const fleets = [];
    for (const jobs of FLEETS) {
      const fleet = await measureFleet(cluster, jobs);
      fleets.push(fleet);
      console.log(
        `       ${jobs} simulated pods: the driver holds ${fleet.totalMb.toFixed(0)} MB and uses ${fleet.cpuPercent.toFixed(0)}% of a core;`,
        `a stop's order reaches the last in ${fleet.orderedS.toFixed(1)} s`,
      );
      const { stopS, jobsGoneS, podsGoneS } = fleet;
      const name = `Stop, with ${jobs} simulated pods`;
      report(
        name,
        stopS,
        's',
        'kubectl delete, which leaves the pods to go later',
        jobsGoneS,
        'ratio at most 2',
        stopS <= 2 * jobsGoneS,
      );
      report(
        name,
        stopS,
        's',
        'the same until its pods are gone',
        podsGoneS,
        'ratio at most 2',
        stopS <= 2 * podsGoneS,
      );
    }
    const [small, large] = fleets;
    const [floor, name] = [`with ${small.jobs}`, `with ${large.jobs} simulated pods`];
    reportFlat(`The driver's memory for each further Job, ${name}`, large.kbPerJob, floor, small.kbPerJob, 'kB');
    reportFlat(`API calls for each Job, start to stop, ${name}`, large.callsPerJob, floor, small.callsPerJob, 'calls');
  } finally {
    await cluster.stop();
  }
}

async function measureFleet(cluster, jobs) {
  const { namespace, token } = await cluster.newNamespace();
  const pods = await SimulatedPods.start(cluster, namespace);
  const kubectl = (...args) => cluster.kubectl(`--namespace=${namespace}`, ...args);
  const env = { KUBECONFIG: cluster.writeKubeconfig(join(cluster.dir, namespace), pods.url, token, namespace) };
  const config = {
    parallel: { max_workers: jobs },
    budget: { daily_usd: 1e6, weekly_usd: 1e6, per_issue_usd: 1e6 },
    approval: { threshold_usd: 1e6 },
    sandbox: { enabled: true, runtime: 'kubernetes', image: 'simulated' },
  };
  try {
    return await withLoop({ config, env }, async ({ project, api, engine, pid, driver }) => {
      const working = () => engine.store.runs.live().filter(({ progress }) => progress.steps > 0).length;
      const grow = async (size) => {
        for (let count = working(); count < size; count += 1) await api.items.add({ title: 'Work', ready: true });
        for (let count = working(); count < size; count = working())
          await until(async () => (await delay(3000), working() > count));
        const before = cpuMs(pid);
        await delay(STEADY_MS);
        return { mb: residentMb(pid), cpuPercent: ((cpuMs(pid) - before) / STEADY_MS) * 100 };
      };
      const [one, all] = [await grow(1), await grow(jobs)];
      const manifests = JSON.parse(await kubectl('get', 'jobs', '--output=json')).items;

      // The harder case: a driver would pass the order on over the connections that it has.
      await driver.kill();
      const start = performance.now();
      const { killed } = await project.json('stop');
      const stopS = (performance.now() - start) / 1000;
      const left = await kubectl('get', 'jobs,pods', '--output=name');
      if (killed.length !== jobs || left !== '')
        throw new Error(`The stop killed ${killed.length} runs, and left: ${left}`);
      return {
        jobs,
        totalMb: all.mb,
        cpuPercent: all.cpuPercent,
        kbPerJob: ((all.mb - one.mb) * 1000) / (jobs - 1),
        callsPerJob: pods.calls / jobs,
        stopS,
        orderedS: (pods.lastOrderAt - start) / 1000,
        ...(await timeKubectl(kubectl, manifests)),
      };
    });
  } finally {
    pods.close();
  }
}

/** The same Jobs are made again, less what the server gave them, and have their pods before they are deleted. */
async function timeKubectl(kubectl, manifests) {
  const items = manifests.map(({ apiVersion, kind, metadata: { name, labels }, spec: { template, ...spec } }) => ({
    apiVersion,
    kind,
    metadata: { name, labels },
    spec: { ...spec, selector: undefined, template: { metadata: { labels }, spec: template.spec } },
  }));
  await kubectl('create', '--filename=-', { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  const isSettled = async () => {
    await delay(2000);
    const active = await kubectl('get', 'jobs', '--output=jsonpath={.items[*].status.active}');
    return active.split(' ').filter((count) => count === '1').length === items.length;
  };
  await until(isSettled);

  const start = performance.now();
  await kubectl('delete', 'jobs', '--selector=app.kubernetes.io/managed-by=signalbox');
  const jobsGoneS = (performance.now() - start) / 1000;
  await until(
    async () =>
      (await kubectl('get', '--raw', `/api/v1/namespaces/${manifests[0].metadata.namespace}/pods?limit=1`)).includes(
        '"items":[]',
      ) || delay(200, false),
  );
  return { jobsGoneS, podsGoneS: (performance.now() - start) / 1000 };
}
