import type { Clusters } from '../cluster/clusters.ts';
import type { ConfigSource } from '../config/layers.ts';
import type { Config } from '../config/schema.ts';
import { MARKER_VARIABLE, runMarker } from '../executors/markers.ts';
import type { Git } from '../git/git.ts';
import type { Remote } from '../git/remote.ts';
import type { SharedGit } from '../git/shared.ts';
import { refuseIfStopped } from '../governance/latch.ts';
import type { Recorder } from '../governance/recorder.ts';
import type { Coalescer } from '../model/coalescer.ts';
import type { KnownSecrets } from '../model/secrets.ts';
import type { Clock } from '../model/time.ts';
import { isNeverPassed } from '../runners/environment.ts';
import type { PriceList } from '../runners/price-list.ts';
import type { CassetteShelf } from '../runners/replay/cassettes.ts';
import type { Store } from '../store/store.ts';
import type { Backend } from '../trackers/tracker.ts';
import type { ClaimDesk } from './claim/desk.ts';

/** An open project. All of this works with a broken config and no network. */
export interface Project {
  root: string;
  env: NodeJS.ProcessEnv;
  secrets: KnownSecrets;
  clock: Clock;
  store: Store;
  git: Git;
  sharedGit: SharedGit;
  claimDesk: ClaimDesk;
  configSource: ConfigSource;
  cassettes: CassetteShelf;
  prices: PriceList;
  /** Looks into the clones of confined runs, each of which takes a container. */
  peeks: Coalescer<string | null>;
  clusters: Clusters;
  record: Recorder;
  /** Throws a `Refusal` if the config has never been good, or names a tracker that cannot be used. */
  connect(): Promise<Context>;
}

/** A project with one reading of its config, and the tracker which that names. */
export interface Context extends Project, Backend {
  config: Config;
  name: string;
  /** `owner/name`, where there is one. */
  repo: string | null;
  remote: Remote | null;
}

/** Git for the work of one run or check. A stop ends the command under way, hooks and all, and lets no next one start. */
export function gitFor({ git, store }: Project, id: string): Git {
  return git.withEnv({ [MARKER_VARIABLE]: runMarker(store.dir, id) }).guardedBy(() => refuseIfStopped(store));
}

/** For a command that runs hooks, and through them code that the agent wrote, and that needs no forge token. */
export function withoutSecrets({ env }: Project, git: Git): Git {
  return git.withEnv(
    Object.fromEntries(Object.keys(env).flatMap((name) => (isNeverPassed(name) ? [[name, undefined]] : []))),
  );
}
