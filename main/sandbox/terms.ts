import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import which from 'which';
import type { Clusters } from '../cluster/clusters.ts';
import type { PodTerms } from '../cluster/place.ts';
import { ALLOWLIST_NETWORK } from '../config/kew-keys.ts';
import type { Config } from '../config/schema.ts';
import type { ContainerTerms } from '../executors/container.ts';
import { ask, listContainers, type Runtime, RUNTIME_VARIABLES } from '../executors/runtime.ts';
import { Refusal } from '../model/problem.ts';
import type { Confinement } from '../model/sandbox.ts';
import { shellQuote } from '../model/text.ts';
import { RUNNERS } from '../runners/registry.ts';
import { clusterTermsFor } from './pod-terms.ts';

/** Under `localhost/`, so that no registry is ever asked for it. */
export const SHIPPED_IMAGE = 'localhost/signalbox-agents';

const DEFAULTS = { pids: 2048, memory: '4g', cpus: 2 };
const SMALLEST_MEMORY = 6 * 2 ** 20;

export type Terms = ContainerTerms | PodTerms;

export function isPod(terms: Terms): terms is PodTerms {
  return 'place' in terms;
}

/** What the config asks of the containers for a runner, or with null for one that runs no agent. It starts nothing. */
export async function termsFor(
  project: { clusters: Clusters; env: NodeJS.ProcessEnv },
  config: Config,
  runner: string | null,
): Promise<Terms> {
  const { sandbox } = config;
  if (sandbox.runtime !== 'kubernetes') return containerTermsFor(config, project.env, runner);
  return { ...imageAndLimits(sandbox, runner), ...(await clusterTermsFor(project, sandbox)) };
}

/** The same on this machine. */
export function containerTermsFor({ sandbox }: Config, env: NodeJS.ProcessEnv, runner: string | null): ContainerTerms {
  const runtime = locateRuntime(sandbox.runtime, env);
  const { cpus, ...rest } = imageAndLimits(sandbox, runner);
  // Docker refuses more than the machine has.
  return { runtime, ...rest, network: sandbox.network ?? null, cpus: Math.min(cpus, availableParallelism()) };
}

function imageAndLimits(
  sandbox: Config['sandbox'],
  runner: string | null,
): Pick<Terms, 'image' | 'pids' | 'memoryBytes' | 'cpus'> {
  return {
    image: imageFor(sandbox, runner),
    pids: sandbox.pids_limit ?? DEFAULTS.pids,
    memoryBytes: bytesOf(sandbox.max_memory ?? DEFAULTS.memory),
    cpus: cpusOf(sandbox.max_cpus ?? DEFAULTS.cpus),
  };
}

export function confinementOf(terms: Terms): Confinement {
  const { image, network } = terms;
  if (!isPod(terms)) return { runtime: terms.runtime.name, image, network };
  return { runtime: 'kubernetes', image, network, context: terms.place.context, namespace: terms.place.namespace };
}

/** Throws unless containers could start on these terms, as far as can be told without starting one. */
export async function requireReady(clusters: Clusters, terms: Terms): Promise<void> {
  await requireRuntime(clusters, terms);
  if (!isPod(terms)) await requireKewNetwork(terms);
}

/** The same, whatever the network. */
export async function requireRuntime(clusters: Clusters, terms: Terms): Promise<void> {
  await (isPod(terms) ? clusters.vet(terms) : requireImage(terms));
}

/** Throws unless the runtime answers and has the image. Nothing is ever pulled. */
async function requireImage({ runtime, image }: ContainerTerms): Promise<void> {
  if ((await ask(runtime, ['image', 'inspect', '--format={{.Id}}', image])).ok) return;
  await listContainers(runtime, 'signalbox-');
  throw new Refusal(
    `${runtime.name} has no image ${image}, and nothing runs outside the sandbox instead.`,
    image === SHIPPED_IMAGE
      ? 'Run signalbox sandbox build.'
      : `Build it, run ${runtime.name} pull ${shellQuote(image)}, or correct sandbox.image or sandbox.images.`,
  );
}

/** A `kew.toml` asks for this network without naming it, so its absence is explained before a run trips over it. */
async function requireKewNetwork({ runtime, network }: ContainerTerms): Promise<void> {
  if (network !== ALLOWLIST_NETWORK || (await ask(runtime, ['network', 'inspect', network])).ok) return;
  throw new Refusal(
    `${runtime.name} has no network ${network}, which is where a kew.toml puts agents by default.`,
    `Run ${runtime.name} network create ${network} and put your firewall rules on it, or set sandbox.network = "open" in kew.toml.`,
  );
}

export function requireImageName(image: string, source: string): string {
  if (/^[a-z\d][\w./:@-]*$/i.test(image)) return image;
  throw new Refusal(`${source} is "${image}", which is not the name of an image.`, 'Use one such as shop-agents:2.');
}

/** For a cluster it is whichever this machine has, with which to build an image. */
export function locateRuntime(wanted: Config['sandbox']['runtime'], env: NodeJS.ProcessEnv): Runtime {
  const find = (program: string): string | null => which.sync(program, { path: env.PATH ?? '', nothrow: true });
  const name =
    wanted !== 'kubernetes' ? wanted : find('podman') !== null && find('docker') === null ? 'podman' : 'docker';
  const file = find(name);
  if (file === null) {
    const other = name === 'docker' ? 'podman' : 'docker';
    throw new Refusal(
      `The sandbox's runtime, ${name}, was not found on PATH, and nothing runs outside the sandbox instead.`,
      find(other) === null ? 'Install Docker or Podman.' : `Install it, or set sandbox.runtime = "${other}".`,
    );
  }
  const own = Object.entries(env).flatMap(([key, value]): [string, string][] =>
    value !== undefined && RUNTIME_VARIABLES.test(key) ? [[key, value]] : [],
  );
  return { name, file: resolve(file), env: Object.fromEntries(own) };
}

/** A runner's key may be written as in `[agent]`, where it is `claude_code`. */
function imageFor({ image, images }: Config['sandbox'], runner: string | null): string {
  const byRunner = new Map(Object.entries(images).map(([key, name]) => [key.replaceAll('_', '-'), name]));
  const names = RUNNERS.map(({ name }) => name);
  const unknown = [...byRunner.keys()].find((key) => !names.includes(key));
  if (unknown !== undefined)
    throw new Refusal(`sandbox.images names "${unknown}", which is no runner.`, `Use one of ${names.join(', ')}.`);
  const own = runner === null ? undefined : byRunner.get(runner);
  return own === undefined
    ? requireImageName(image ?? SHIPPED_IMAGE, 'sandbox.image')
    : requireImageName(own, `sandbox.images.${runner}`);
}

function bytesOf(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i.exec(text) ?? [];
  const bytes = Math.round(Number(amount) * 1024 ** (unit === '' ? 0 : 'kmgt'.indexOf(unit.toLowerCase()) + 1));
  if (bytes >= SMALLEST_MEMORY) return bytes;
  throw new Refusal(
    `sandbox.max_memory is "${text}", which is no size of 6 MB or more.`,
    'Write it as "512m" or "4g".',
  );
}

function cpusOf(given: number | string): number {
  const text = String(given);
  const cpus = text.endsWith('m') ? Number(text.slice(0, -1)) / 1000 : Number(text);
  if (cpus >= 0.01) return cpus;
  throw new Refusal(`sandbox.max_cpus is "${text}", which is no number of 0.01 or more.`, 'Write it as 2 or 0.5.');
}
