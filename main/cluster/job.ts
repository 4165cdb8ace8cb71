import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { V1Container, V1Job, V1VolumeMount } from '@kubernetes/client-node';
import { TEMPLATES } from '../config/installation.ts';
import { IN_POD } from '../model/pod.ts';
import { INSIDE, kitProgram } from '../model/sandbox.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { LABELS, type PodTerms } from './place.ts';

export interface JobOrder {
  terms: PodTerms;
  /** The value of the project's label. */
  project: string;
  /** The run's or check's. */
  id: string;
  job: string;
  deadlineMs: number;
  /** The keys of the Secret that the keeper gets as variables. */
  fromSecret: string[];
  keepsWork: boolean;
}

/** The client's classes, as the plain objects that are sent. */
type Container = Pick<V1Container, keyof V1Container>;
type Mount = Pick<V1VolumeMount, keyof V1VolumeMount>;

export const CONTAINERS = { supply: 'supply', keeper: 'keeper', agent: 'agent', courier: 'courier' } as const;

/** A pod that is deleted ends its agent at once, and has this long to hand its work over. */
const GRACE_MS = 10 * MINUTE;
/** A limit that the agent ran into must not keep its work from coming out. */
const HELPER_LEAST_BYTES = 2 ** 30;
const HELPER_REQUESTS = { cpu: '25m', memory: '128Mi' };

const UNTIL_ENDED = "process.on('SIGTERM', () => process.exit(1)); setInterval(() => {}, 1e9);";
/** Its end also ends the command that supplied it, which is given a moment to answer. */
const UNTIL_SUPPLIED = `${UNTIL_ENDED} setInterval(() => fs.existsSync('${IN_POD.supplied}') && setTimeout(process.exit, 200), 25);`;
/** Shells name the limit on processes differently. The shell stays, to reap orphans. */
const PORTER = 'ulimit -u "$0" 2>/dev/null || ulimit -p "$0"; "$@"; exit';

export function jobName(id: string): string {
  return `signalbox-${id}-${randomBytes(4).toString('hex')}`;
}

/** For a pod that has no kit yet. */
export function inImageNode(script: string): string[] {
  return ['/bin/sh', '-c', readFileSync(join(TEMPLATES, 'sandbox', 'node.sh'), 'utf8'), 'node', '-e', script];
}

export function podProgram(part: string, ...args: string[]): string[] {
  return [INSIDE.node, '--max-semi-space-size=4', kitProgram('pod'), part, ...args];
}

/**
 * The first container waits for the console to send the checkout. Then the keeper, the agent and the courier have one
 * each, so that the agent can reach neither of the others, nor take them with it when it runs out of memory. A `visit` has no keeper.
 */
export function jobFor(
  { terms, project, id, job, deadlineMs, fromSecret, keepsWork }: JobOrder,
  role: 'keep' | 'visit',
): V1Job {
  const { image, network, pids, memoryBytes, cpus, secret, keepMs } = terms;
  const labels = { [LABELS.manager]: 'signalbox', [LABELS.project]: project, [LABELS.run]: id };
  const container = (name: string, args: string[], volumeMounts: Mount[]): Container => ({
    name,
    image,
    // As in a container on this machine, no registry is asked for one of these.
    ...(image.startsWith('localhost/') && { imagePullPolicy: 'Never' }),
    args,
    workingDir: '/',
    volumeMounts,
    securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    resources: {
      requests: HELPER_REQUESTS,
      limits: { cpu: millis(Math.max(cpus, 1)), memory: String(Math.max(memoryBytes, HELPER_LEAST_BYTES)) },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  });
  const shared = [supplied('clone', INSIDE.workspace), supplied('home', INSIDE.home)];
  const keeper: Container = {
    ...container(CONTAINERS.keeper, role === 'keep' ? podProgram('keep') : inImageNode(UNTIL_ENDED), [
      ...shared,
      supplied('kit', INSIDE.kit),
      supplied('keeper', IN_POD.folder),
      readOnly(supplied('cargo', IN_POD.cargo)),
    ]),
    env: fromSecret.map((key) => ({ name: key, valueFrom: { secretKeyRef: { name: secret ?? '', key } } })),
  };
  const porter = [
    '/bin/sh',
    '-c',
    PORTER,
    String(pids),
    ...podProgram('porter', JSON.stringify({ pids, memoryBytes })),
  ];
  const agent: Container = {
    ...container(CONTAINERS.agent, porter, [
      ...shared,
      readOnly(supplied('kit', INSIDE.kit)),
      { name: 'memory', mountPath: '/tmp' },
    ]),
    // An agent mostly waits for its model. Its memory is reserved whole, since a node that runs short evicts.
    resources: {
      requests: { cpu: millis(cpus / 4), memory: String(memoryBytes) },
      limits: { cpu: millis(cpus), memory: String(memoryBytes) },
    },
  };
  const courier = container(CONTAINERS.courier, podProgram('courier'), [
    ...[...shared, supplied('kit', INSIDE.kit), supplied('keeper', IN_POD.folder)].map(readOnly),
    supplied('cargo', IN_POD.cargo),
    supplied('tmp', '/tmp'),
  ]);
  const user = userFor(job);
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: job, labels },
    spec: {
      backoffLimit: 0,
      podReplacementPolicy: 'Failed',
      activeDeadlineSeconds: seconds(deadlineMs),
      ttlSecondsAfterFinished: seconds(role === 'keep' ? keepMs : MINUTE),
      template: {
        metadata: {
          labels,
          annotations: {
            'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false',
            'karpenter.sh/do-not-disrupt': 'true',
          },
        },
        spec: {
          restartPolicy: 'Never',
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          terminationGracePeriodSeconds: role === 'keep' ? seconds(GRACE_MS) : 1,
          ...(network === 'host' && { hostNetwork: true }),
          securityContext: {
            runAsNonRoot: true,
            runAsUser: user,
            runAsGroup: user,
            seccompProfile: { type: 'RuntimeDefault' },
          },
          volumes: [
            { name: 'disk', emptyDir: {} },
            { name: 'memory', emptyDir: { medium: 'Memory' } },
          ],
          initContainers: [
            container(CONTAINERS.supply, inImageNode(UNTIL_SUPPLIED), [{ name: 'disk', mountPath: IN_POD.volume }]),
          ],
          containers: [keeper, agent, ...(keepsWork ? [courier] : [])],
        },
      },
    },
  };
}

/** A folder that the pod's own user has made, as git wants of a repository. A volume's top is root's. */
function supplied(name: string, mountPath: string): Mount {
  return { name: 'disk', subPath: `${IN_POD.supplied.slice(IN_POD.volume.length + 1)}/${name}`, mountPath };
}

function readOnly(mount: Mount): Mount {
  return { ...mount, readOnly: true };
}

/** A pod cannot ask for a limit on processes, but a user can have one. So each pod has a user of its own. */
function userFor(job: string): number {
  return 1_000_000 + (createHash('sha256').update(job).digest().readUInt32BE() % 1_000_000_000);
}

function millis(cpus: number): string {
  return `${Math.ceil(cpus * 1000)}m`;
}

function seconds(ms: number): number {
  return Math.min(Math.ceil(ms / SECOND), 2 ** 31 - 1);
}
