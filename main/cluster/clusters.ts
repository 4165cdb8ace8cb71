import type { KnownSecrets } from '../model/secrets.ts';
import { MINUTE } from '../model/time.ts';
import type { ClusterApi } from './api.ts';
import type { Place, PodTerms } from './place.ts';
import { vet } from './vet.ts';
import { PodWatch } from './watch.ts';

/** So that a fleet's start asks the cluster once, and not for each run. */
const VETTED_MS = MINUTE / 2;

/** A project's connections to clusters. The library is loaded with the first. */
export class Clusters {
  readonly #secrets: KnownSecrets | null;
  readonly #apis = new Map<string, Promise<ClusterApi>>();
  readonly #watches = new Map<string, PodWatch>();
  readonly #learnt = new Set<string>();
  readonly #vetted = new Map<string, { secret: Promise<Record<string, string>>; until: number }>();

  /** `secrets` learns what a Secret holds, so that none of it is published. */
  constructor(secrets: KnownSecrets | null = null) {
    this.#secrets = secrets;
  }

  async locate(...args: Parameters<typeof import('./api.ts').locate>): Promise<Place> {
    return (await import('./api.ts')).locate(...args);
  }

  api(place: Place): Promise<ClusterApi> {
    return kept(this.#apis, place, async () => new (await import('./api.ts')).ClusterApi(place));
  }

  /** The one watch on a project's pods there. It runs while anything follows a Job through it. */
  watch(place: Place, project: string): PodWatch {
    return kept(this.#watches, [place, project], () => new PodWatch(this.api(place), project));
  }

  /** For a run that another process may have begun. Once is enough. */
  async learnSecret({ place, secret }: PodTerms): Promise<void> {
    const key = JSON.stringify([place, secret]);
    if (secret === null || this.#learnt.has(key)) return;
    this.#secrets?.addVariables((await (await this.api(place)).readSecret(secret)) ?? {});
    this.#learnt.add(key);
  }

  /** Throws unless a run could start on these terms. Resolves to what their Secret holds. */
  async vet(terms: PodTerms): Promise<Record<string, string>> {
    const key = JSON.stringify(terms);
    if ((this.#vetted.get(key)?.until ?? 0) < performance.now()) this.#vetted.delete(key);
    const { secret } = kept(this.#vetted, terms, () => ({
      secret: this.api(terms.place).then((api) => vet(api, terms)),
      until: performance.now() + VETTED_MS,
    }));
    try {
      this.#secrets?.addVariables(await secret);
      return await secret;
    } catch (error) {
      this.#vetted.delete(key);
      throw error;
    }
  }
}

function kept<Value>(values: Map<string, Value>, name: unknown, make: () => Value): Value {
  const key = JSON.stringify(name);
  const value = values.get(key) ?? make();
  values.set(key, value);
  return value;
}
