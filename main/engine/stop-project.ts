import { Clusters } from '../cluster/clusters.ts';
import { noteMissedStop } from '../config/known-projects.ts';
import { defaultConfig } from '../config/layers.ts';
import { stopFleet } from '../dispatch/cancel.ts';
import { projectMarker } from '../executors/markers.ts';
import { sweep } from '../executors/sweep.ts';
import type { Location } from '../git/locate.ts';
import { endStopping } from '../governance/latch.ts';
import { stopEverything, type Stopped, withPodsStopped } from '../governance/stop.ts';
import type { Actor } from '../model/audit.ts';
import { problemOf } from '../model/problem.ts';
import { SECOND } from '../model/time.ts';
import { hasStore } from '../store/connection.ts';
import { openStore } from '../store/store.ts';
import { type Engine, engineOn } from './engine.ts';

export interface ProjectStopped extends Stopped {
  killed: string[];
}

export async function stopEngine(engine: Engine, actor: Actor): Promise<ProjectStopped> {
  let last: number | null = null;
  const onCount = (alive: number): void => {
    if (alive !== last) engine.store.notify();
    last = alive;
  };
  return stopFleet(engine, actor, onCount).finally(() => endStopping(engine.store.dir));
}

/** Whether the project is no longer where it was. */
export function isGone({ stateDir }: Location): boolean {
  return !hasStore(stateDir);
}

/** Stops a project that is not open here. Nothing is made in the place of one that is gone. */
export async function stopProject(location: Location, env: NodeJS.ProcessEnv, actor: Actor): Promise<ProjectStopped> {
  const { root, stateDir } = location;
  if (isGone(location)) return stopGone(stateDir, env, actor);
  let engine: Engine;
  try {
    engine = engineOn(openStore(stateDir), root, env, Date.now);
  } catch (error) {
    return stopWithoutStore(stateDir, error);
  }
  return stopEngine(engine, actor).finally(() => engine.close());
}

/** Its latch is set when it is next opened or driven. */
async function stopGone(stateDir: string, env: NodeJS.ProcessEnv, actor: Actor): Promise<ProjectStopped> {
  const sweeping = sweep({ marker: projectMarker(stateDir) }, defaultGraceMs());
  const warnings: string[] = [];
  try {
    noteMissedStop(env, stateDir, actor);
  } catch (error) {
    warnings.push(`It will not be stopped when it is back. ${problemOf(error).message}`);
  }
  return { killed: [], survivors: await sweeping, warnings };
}

/** The marker in their environment still finds the processes. */
export async function stopWithoutStore(stateDir: string, cause: unknown): Promise<ProjectStopped> {
  const order = { stateDir, graceMs: defaultGraceMs(), folders: () => [] };
  const stopped = await withPodsStopped(stopEverything(order), new Clusters(), stateDir).finally(() =>
    endStopping(stateDir),
  );
  return { killed: [], ...stopped, warnings: [problemOf(cause).message, ...stopped.warnings] };
}

/** Stops them all at once. One that fails holds up no other, and counts as having a survivor. */
export function stopEach<Place extends Location>(
  places: Place[],
  stop: (place: Place) => Promise<ProjectStopped>,
): Promise<(ProjectStopped & { root: string })[]> {
  return Promise.all(
    places.map(async (place) => {
      try {
        return { root: place.root, ...(await stop(place)) };
      } catch (error) {
        return { root: place.root, killed: [], survivors: 1, warnings: [problemOf(error).message] };
      }
    }),
  );
}

function defaultGraceMs(): number {
  return defaultConfig().agent.stop_grace_seconds * SECOND;
}
