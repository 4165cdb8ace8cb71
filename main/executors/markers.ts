import { createHash } from 'node:crypto';

/** In the environment of every process of a run. */
export const MARKER_VARIABLE = 'SIGNALBOX_RUN_MARKER';
/** In the keeper's own environment instead, so that a sweep can leave it until last. */
export const KEEPER_VARIABLE = 'SIGNALBOX_KEEPER';

export function projectKey(stateDir: string): string {
  return createHash('sha256').update(stateDir).digest('hex').slice(0, 12);
}

/** A marker matches every marker that starts with it: a project's matches those of all its runs. */
export function projectMarker(stateDir: string): string {
  return `${projectKey(stateDir)}:`;
}

export function runMarker(stateDir: string, id: string): string {
  return `${projectMarker(stateDir)}${id}:`;
}
