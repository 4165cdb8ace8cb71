import { Clusters } from '../cluster/clusters.ts';
import { forgetMissedStop, noteProject } from '../config/known-projects.ts';
import { ConfigSource } from '../config/layers.ts';
import { ClaimDesk } from '../dispatch/claim/desk.ts';
import { sparesAllowed } from '../dispatch/places.ts';
import type { Project } from '../dispatch/project.ts';
import { Git, type GitLogin } from '../git/git.ts';
import { type Location, locateProject } from '../git/locate.ts';
import { SharedGit } from '../git/shared.ts';
import { recorderFor } from '../governance/recorder.ts';
import { Coalescer } from '../model/coalescer.ts';
import { problemOf } from '../model/problem.ts';
import { KnownSecrets } from '../model/secrets.ts';
import type { Clock } from '../model/time.ts';
import { PriceList } from '../runners/price-list.ts';
import { CassetteShelf } from '../runners/replay/cassettes.ts';
import { hasStore } from '../store/connection.ts';
import { openStore, type Store } from '../store/store.ts';
import { connector } from './connect.ts';
import { type DriveOptions, Driver } from './driver.ts';
import { followMove, keepMissedStop } from './moved.ts';

/** One open project. It holds no process-wide state, so a process can open several. */
export interface Engine extends Project {
  /** This process's driver, whether or not it holds the lock yet. */
  driver: Driver | null;
  /** Drives as soon as the driver lock is free. */
  drive(options: DriveOptions): Driver;
  close(): void;
}

export interface EngineOptions {
  dir: string;
  env: NodeJS.ProcessEnv;
  clock?: Clock;
}

/** Throws for a folder that is no repository, or a store that cannot be opened. The config is not read yet. */
export async function openEngine({ dir, env, clock = Date.now }: EngineOptions): Promise<Engine> {
  return openEngineAt(await locateProject(dir, env), env, clock);
}

export async function openEngineAt(
  { root, stateDir }: Location,
  env: NodeJS.ProcessEnv,
  clock: Clock,
): Promise<Engine> {
  // A new clone is not the project that was stopped in its place.
  if (!hasStore(stateDir)) forgetMissedStop(env, stateDir);
  const engine = engineOn(openStore(stateDir), root, env, clock);
  try {
    keepMissedStop(engine);
    await followMove(engine);
    return engine;
  } catch (error) {
    engine.close();
    throw error;
  }
}

export function engineOn(store: Store, root: string, env: NodeJS.ProcessEnv, clock: Clock): Engine {
  const configSource = new ConfigSource(root, env, () => store.settings.get('overrides') ?? {});
  const secrets = new KnownSecrets(env);
  const findLogin = async (): Promise<GitLogin | null> => (await engine.connect()).forge.app?.gitLogin() ?? null;
  const parts = {
    root,
    env,
    secrets,
    clock,
    store,
    git: new Git(root, env).withLogin(findLogin),
    sharedGit: new SharedGit((): number => sparesAllowed(engine)),
    claimDesk: new ClaimDesk(),
    configSource,
    record: recorderFor(store, configSource, clock, secrets),
    cassettes: new CassetteShelf(root),
    prices: new PriceList(clock),
    clusters: new Clusters(secrets),
    peeks: new Coalescer<string | null>(),
  };
  const engine: Engine = {
    ...parts,
    connect: connector(parts),
    driver: null,
    drive: (options) => {
      list(engine);
      return (engine.driver = new Driver(engine, options));
    },
    close: () => store.close(),
  };
  return engine;
}

/** So that `stop --all` finds it. A home folder that cannot be written does not keep a project from being driven. */
function list({ env, root, store }: Project): void {
  try {
    noteProject(env, { root, stateDir: store.dir });
  } catch (error) {
    console.error(`signalbox stop --all will not find this project. ${problemOf(error).message}`);
  }
}
