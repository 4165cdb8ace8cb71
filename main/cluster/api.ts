// Every call that Signalbox makes to a cluster. Only `clusters.ts` loads this, and only when a cluster is used.
import type { Duplex } from 'node:stream';
import {
  ApiException,
  AuthorizationV1Api,
  BatchV1Api,
  type ConfigurationOptions,
  CoreV1Api,
  type CoreV1Event,
  type V1Job,
  type V1ListMeta,
  type V1Pod,
  type V1ResourceAttributes,
  Watch,
} from '@kubernetes/client-node';
import { of } from '@kubernetes/client-node/dist/gen/rxjsStub.js';
import { asRecord, asText } from '../model/json.ts';
import { Limiter } from '../model/limiter.ts';
import { Refusal } from '../model/problem.ts';
import { firstLine } from '../model/text.ts';
import { formatDuration, MINUTE, SECOND } from '../model/time.ts';
import { type Command, execIn } from './exec.ts';
import { type Login, loginFor } from './kubeconfig.ts';
import { ClusterError, type Place } from './place.ts';

export { locate } from './kubeconfig.ts';

const ANSWER_MS = 15 * SECOND;
const AT_ONCE = 32;
const PAGE = 500;
/** Tools rewrite a kubeconfig as they renew its token. */
const LOGIN_KEPT_MS = 5 * MINUTE;

export type PodEvent = (type: string, pod: V1Pod) => void;

export class ClusterApi {
  readonly place: Place;
  readonly #calls = new Limiter(AT_ONCE);
  #login: { config: Login; until: number } | null = null;
  #silentSince = 0;

  constructor(place: Place) {
    this.place = place;
  }

  /** With `dryRun` the cluster only judges it. One that is there already is left as it is. */
  async createJob(body: V1Job, dryRun = false): Promise<void> {
    const request = {
      namespace: this.place.namespace,
      body,
      fieldValidation: 'Strict',
      ...(dryRun && { dryRun: 'All' }),
    };
    await this.#call((login, options) => login.makeApiClient(BatchV1Api).createNamespacedJob(request, options), 409);
  }

  /** Without a policy its pod would be left running. */
  async deleteJob(name: string): Promise<void> {
    const request = { namespace: this.place.namespace, name, propagationPolicy: 'Background' };
    await this.#call((login, options) => login.makeApiClient(BatchV1Api).deleteNamespacedJob(request, options), 404);
  }

  /** For one that has nothing to hand over. With no grace at all it would be forgotten before it had ended. */
  async discardPod(name: string): Promise<void> {
    const request = { namespace: this.place.namespace, name, gracePeriodSeconds: 1 };
    await this.#call((login, options) => login.makeApiClient(CoreV1Api).deleteNamespacedPod(request, options), 404);
  }

  /** Each gives what it finds to `take`, a page at a time, and resolves to the version of the list. */
  listJobs(labelSelector: string, take: (job: V1Job) => void): Promise<string> {
    return this.#list(take, (login, page, options) =>
      login.makeApiClient(BatchV1Api).listNamespacedJob({ ...page, labelSelector }, options),
    );
  }

  listPods(labelSelector: string, take: (pod: V1Pod) => void): Promise<string> {
    return this.#list(take, (login, page, options) =>
      login.makeApiClient(CoreV1Api).listNamespacedPod({ ...page, labelSelector }, options),
    );
  }

  /** Why Jobs could not make their pods, by their names. */
  async refusedPods(): Promise<Map<string, string>> {
    const reasons = new Map<string, string>();
    const fieldSelector = 'involvedObject.kind=Job,reason=FailedCreate';
    await this.#list<CoreV1Event>(
      ({ involvedObject, message }) => void reasons.set(involvedObject.name ?? '', message ?? ''),
      (login, page, options) => login.makeApiClient(CoreV1Api).listNamespacedEvent({ ...page, fieldSelector }, options),
    );
    return reasons;
  }

  /** Null where there is none. */
  async readSecret(name: string): Promise<Record<string, string> | null> {
    const request = { namespace: this.place.namespace, name };
    const secret = await this.#call(
      (login, options) => login.makeApiClient(CoreV1Api).readNamespacedSecret(request, options),
      404,
    );
    const entries = Object.entries(secret?.data ?? {});
    return secret && Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
  }

  async isAllowed(attributes: Omit<V1ResourceAttributes, 'namespace'>): Promise<boolean> {
    const body = { spec: { resourceAttributes: { ...attributes, namespace: this.place.namespace } } };
    const review = await this.#call((login, options) =>
      login.makeApiClient(AuthorizationV1Api).createSelfSubjectAccessReview({ body }, options),
    );
    return review?.status?.allowed === true;
  }

  /** Resolves when the server ends it or has been quiet for a while, and at `signal`. */
  async watchPods(
    labelSelector: string,
    resourceVersion: string,
    onEvent: PodEvent,
    signal: AbortSignal,
  ): Promise<void> {
    const { promise: ended, resolve } = Promise.withResolvers<unknown>();
    const path = `/api/v1/namespaces/${this.place.namespace}/pods`;
    const query = { labelSelector, resourceVersion, allowWatchBookmarks: true };
    const leave = (): void => resolve(null);
    signal.addEventListener('abort', leave);
    const watching = new Watch(this.#currentLogin()).watch(path, query, onEvent, resolve);
    watching.catch(resolve);
    const error = signal.aborted ? null : await ended;
    signal.removeEventListener('abort', leave);
    void watching.then((request) => request.abort(), leave);
    if (error && asRecord(error).name !== 'TimeoutError') throw this.#explain(error);
  }

  async exec(command: Command): Promise<Duplex> {
    const stream = await this.#call((login) => execIn(login, this.place.namespace, command, ANSWER_MS - SECOND));
    return stream ?? Promise.reject(new Error('A command gave no stream.'));
  }

  async #list<Item>(
    take: (item: Item) => void,
    read: (
      login: Login,
      page: { namespace: string; limit: number; _continue?: string },
      options: ConfigurationOptions,
    ) => Promise<{ items: Item[]; metadata?: V1ListMeta }>,
  ): Promise<string> {
    for (let next = ''; ;) {
      const page = { namespace: this.place.namespace, limit: PAGE, ...(next && { _continue: next }) };
      const list = await this.#call((login, options) => read(login, page, options));
      for (const item of list?.items ?? []) take(item);
      next = list?.metadata?._continue ?? '';
      if (next === '') return list?.metadata?.resourceVersion ?? '';
    }
  }

  /** Null for the status that is `harmless`. */
  #call<Result>(
    send: (login: Login, options: ConfigurationOptions) => Promise<Result>,
    harmless?: number,
  ): Promise<Result | null> {
    const askedAt = performance.now();
    return this.#calls.run(async () => {
      const silent = (): ClusterError => this.#unreachable(`no answer within ${formatDuration(ANSWER_MS)}`);
      // Or a thousand calls would each wait their turn to find that out.
      if (askedAt < this.#silentSince) throw silent();
      const abort = new AbortController();
      const { promise: timeUp, reject } = Promise.withResolvers<never>();
      const timer = setTimeout(() => {
        this.#silentSince = performance.now();
        // Its connection may be dead, as after the machine's sleep.
        this.#dropLogin();
        reject(silent());
        abort.abort();
      }, ANSWER_MS);
      try {
        const once = (): Promise<Result> => send(this.#currentLogin(), endingWith(abort.signal));
        // Servers close shared connections to spread their load, and every call here can be repeated.
        const sending = once().catch((error: unknown) => (error instanceof TypeError ? once() : Promise.reject(error)));
        return await Promise.race([timeUp, sending]);
      } catch (error) {
        if (error instanceof ApiException && error.code === harmless) return null;
        throw this.#explain(error);
      } finally {
        clearTimeout(timer);
      }
    });
  }

  #currentLogin(): Login {
    if (this.#login && this.#login.until < performance.now()) this.#dropLogin();
    this.#login ??= { config: loginFor(this.place), until: performance.now() + LOGIN_KEPT_MS };
    return this.#login.config;
  }

  #dropLogin(): void {
    this.#login?.config.close();
    this.#login = null;
  }

  #explain(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    const { context, namespace } = this.place;
    const { message, cause, statusCode, body } = asRecord(error);
    // A WebSocket that is turned down has its status only in its words.
    const refused = /^Unexpected server response: (\d+)/.exec(asText(message))?.[1];
    const status = error instanceof ApiException ? error.code : Number(statusCode ?? refused);
    if (Number.isNaN(status)) return this.#unreachable(firstLine(asText(asRecord(cause).message) || asText(message)));
    if (status === 401) {
      this.#dropLogin();
      return new ClusterError(
        `The cluster does not accept the login of the context "${context}".`,
        'Log in again, or renew its token.',
        status,
      );
    }
    const said = (typeof body === 'string' && messageIn(body)) || firstLine(asText(message));
    const fix =
      status === 403 && !/quota/.test(said) ? `Apply build/kubernetes/rbac.yaml to the namespace ${namespace}.` : null;
    return new ClusterError(`The cluster answered ${status}: ${said}`, fix, status);
  }

  #unreachable(why: string): ClusterError {
    const { context, server } = this.place;
    return new ClusterError(
      `The cluster of the context "${context}" cannot be reached at ${server}: ${why}`,
      'See that kubectl reaches it with that context.',
    );
  }
}

function endingWith(signal: AbortSignal): ConfigurationOptions {
  return {
    middlewareMergeStrategy: 'append',
    middleware: [{ pre: (request) => (request.setSignal(signal), of(request)), post: of }],
  };
}

function messageIn(body: string): string {
  try {
    return asText(asRecord(JSON.parse(body)).message);
  } catch {
    return firstLine(body);
  }
}
