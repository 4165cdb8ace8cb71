import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { LABELS } from '../../main/cluster/place.ts';
import { projectLabel } from '../../main/cluster/pod-run.ts';
import { Line } from '../support/cluster.ts';
import { newProject } from '../support/fixtures.ts';
import { SUCCEED } from '../support/script.ts';

export const shared = { cluster: null };

export const SECRET = 'signalbox-credentials';
export const sh = (command) => ({ sh: command });

/** A namespace under the shipped RBAC, which is emptied after the test. */
export async function newSpace() {
  const { cluster } = shared;
  const { namespace, token } = await cluster.newNamespace();
  const kubectl = (...args) => cluster.kubectl(`--namespace=${namespace}`, ...args);
  onTestFinished(async () => {
    await kubectl('delete', 'jobs', '--all', '--wait=false');
    await kubectl('delete', 'pods', '--all', '--grace-period=1', '--wait=false');
  });
  const list = async (...args) => JSON.parse(await kubectl('get', '--output=json', ...args)).items;
  return { namespace, token, kubectl, list };
}

/**
 * A project whose runs are Jobs. It logs in as the shipped service account, over a line of its own. `script` takes what
 * the agent does at each launch, and `scriptFor` the same for another purpose.
 */
export async function podProject({ config = {}, space, secret, ...options } = {}) {
  const { cluster } = shared;
  const [project, line] = await Promise.all([newProject(options), Line.to(cluster.path('api.sock'))]);
  onTestFinished(() => line.close());
  const { namespace, token, kubectl, list } = space ?? (await newSpace());
  cluster.writeKubeconfig(join(project.env.HOME, '.kube/config'), line.url, token, namespace);
  const literals = Object.entries(secret ?? {}).map(([key, value]) => `--from-literal=${key}=${String(value)}`);
  if (secret) await kubectl('create', 'secret', 'generic', SECRET, ...literals);

  const scripts = {};
  const own = (kinds) => list(kinds, `--selector=${LABELS.project}=${projectLabel(project.stateDir)}`);
  Object.assign(project, {
    line,
    namespace,
    kubectl,
    own,
    scriptFor(name, ...launches) {
      scripts[`${name}.json`] = JSON.stringify(launches.map((actions) => actions.flat()));
      const play = 'while [ $# != 0 ]; do printf %s "$2" > ~/"$1"; shift 2; done; exec node /opt/agent.mjs ~';
      project.configure({ agent: { command: { argv: ['sh', '-c', play, 'sh', ...Object.entries(scripts).flat()] } } });
    },
    script: (...launches) => project.scriptFor('default', ...launches),
    /** Waits until a run has been seen to take so many steps, and returns it. */
    async after(steps, id = 'r1') {
      const run = async () => (await project.runs()).find((one) => one.id === id);
      await expect.poll(async () => (await run())?.steps).toBeGreaterThanOrEqual(steps);
      return run();
    },
    inPod: ({ pod }, command, container = 'agent') =>
      kubectl('exec', pod.name, '-c', container, '--', 'sh', '-c', command),
    openInPod: (run, gate) => project.inPod(run, `: > /home/agent/${gate}.open`),
    /** Until its keeper has ended and its work is packed. */
    untilSealed: (run) => project.inPod(run, 'until [ -e /keeper/sealed.json ]; do sleep 0.1; done', 'keeper'),
    events: ({ logs }) =>
      readFileSync(join(logs, 'events.jsonl'), 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((text) => JSON.parse(text)),
  });
  const kubernetes = secret ? { secret: SECRET } : {};
  project.configure({
    agent: { stop_grace_seconds: 2 },
    sandbox: {
      enabled: true,
      runtime: 'kubernetes',
      image: 'localhost/plain',
      max_memory: '512m',
      max_cpus: 1,
      kubernetes,
    },
  });
  project.configure(config);
  project.script(SUCCEED);
  return project;
}
