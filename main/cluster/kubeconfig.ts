import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig, loadYaml, type RequestContext, type User } from '@kubernetes/client-node';
import { asRecord, asRecords, asText } from '../model/json.ts';
import { Limiter } from '../model/limiter.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import { firstLine } from '../model/text.ts';
import type { Place } from './place.ts';

/** That of `build/kubernetes/rbac.yaml`. */
const SHIPPED_NAMESPACE = 'signalbox';

/** Finds the cluster as kubectl does, but never takes localhost for one. */
export function locate(
  env: NodeJS.ProcessEnv,
  wanted: { context?: string | undefined; namespace?: string | undefined },
): Place {
  const named = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const paths =
    named.length > 0 ? named.map((path) => resolve(path)) : [join(env.HOME ?? homedir(), '.kube', 'config')];
  const config = readKubeconfig(paths, wanted.context);
  const context = config.getCurrentContext();
  const namespace = wanted.namespace ?? (config.getContextObject(context)?.namespace || SHIPPED_NAMESPACE);
  return { kubeconfig: paths, context, server: config.getCurrentCluster()?.server ?? '', namespace };
}

export function loginFor(place: Place): Login {
  const config = readKubeconfig(place.kubeconfig, place.context);
  const server = config.getCurrentCluster()?.server;
  if (server === place.server) return config;
  throw new Refusal(
    `The context "${place.context}" now leads to ${server}, and the run was started on ${place.server}.`,
    'Point it there again.',
  );
}

/** Where two files define a name, the first stands. */
function readKubeconfig(paths: string[], wanted: string | undefined): Login {
  const files = paths.filter((path) => existsSync(path)).map(readFile);
  if (files.length === 0) {
    throw new Refusal(
      `There is no kubeconfig at ${paths.join(' or ')}, and nothing runs outside the cluster instead.`,
      'Set KUBECONFIG where Signalbox is started, or put the file there.',
    );
  }
  const config = new Login();
  const currentContext = wanted ?? files.find((file) => file.currentContext)?.currentContext;
  const [clusters, users, contexts] = [
    files.flatMap((file) => file.clusters),
    files.flatMap((file) => file.users),
    files.flatMap((file) => file.contexts),
  ];
  config.loadFromOptions({ clusters, users, contexts, currentContext });
  if (config.getCurrentCluster()) return config;
  const names = contexts.map(({ name }) => name).join(', ');
  throw new Refusal(
    currentContext
      ? `The kubeconfig has no context "${currentContext}" with a cluster.`
      : 'The kubeconfig has no current context.',
    names === '' ? `Add one to ${paths[0]}.` : `Set sandbox.kubernetes.context to one of: ${names}.`,
  );
}

function readFile(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const text = readFileSync(path, 'utf8');
    if (text.trim() === '') return config;
    config.loadFromFile(path, { onInvalidEntry: 'filter' });
    const { users } = asRecord(loadYaml(text));
    const written = new Map(asRecords(users).map(({ name, user }) => [name, asRecord(user)]));
    config.users = config.users.map((user) =>
      asInKubectl(user, asText(written.get(user.name)?.tokenFile), dirname(path)),
    );
    return config;
  } catch (error) {
    // The rest quotes the file, tokens and all.
    const cause = firstLine(problemOf(error).message);
    throw new Refusal(`The kubeconfig ${path} cannot be read: ${cause}`, 'See that kubectl config view works.');
  }
}

/** The library passes `tokenFile` over, and would look for a plugin's relative path in the project. */
function asInKubectl(user: User, tokenFile: string, dir: string): User {
  const command = asText(asRecord(user.exec).command);
  return {
    ...user,
    ...(command !== basename(command) && { exec: { ...asRecord(user.exec), command: resolve(dir, command) } }),
    get token(): string {
      return tokenFile === '' ? (user.token ?? '') : readFileSync(resolve(dir, tokenFile), 'utf8').trim();
    },
  };
}

/** By itself the library opens a connection for each call, and runs a login's plugin for each that finds the token expired. */
export class Login extends KubeConfig {
  readonly #turns = new Limiter(1);
  #pool: ReturnType<RequestContext['getDispatcher']>;

  override async applySecurityAuthentication(request: RequestContext): Promise<void> {
    await this.#turns.run(() => super.applySecurityAuthentication(request));
    this.#pool ??= request.getDispatcher();
    if (this.#pool) request.setDispatcher(this.#pool);
  }

  /** Once the calls under way have ended. */
  close(): void {
    this.#pool?.close().catch(() => {});
  }

  override applyToHTTPSOptions(options: RequestOptions): Promise<void> {
    return this.#turns.run(() => super.applyToHTTPSOptions(options));
  }
}
