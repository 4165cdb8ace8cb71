/** Where things are, as a program in a container sees them. */
export const INSIDE = {
  workspace: '/workspace',
  home: '/home/agent',
  /** Read-only: the guard, Signalbox's other programs, and the prompt. */
  kit: '/signalbox',
  /** Starts the image's Node. */
  node: '/signalbox/node',
} as const;

export type KitProgram = 'guard' | 'lemonade' | 'replay' | 'courier' | 'pod';

export function kitProgram(name: KitProgram): string {
  return `${INSIDE.kit}/out/main/${name}.js`;
}

/** What a run was confined by. */
export interface Confinement {
  runtime: 'docker' | 'podman' | 'kubernetes';
  image: string;
  /** Null for the runtime's default. */
  network: string | null;
  /** On Kubernetes. */
  context?: string;
  namespace?: string;
}

export function describeConfinement(sandbox: Confinement | undefined): string {
  if (!sandbox) return 'No sandbox: on this machine, as you';
  const { runtime, image, network, context, namespace } = sandbox;
  const place = context === undefined ? runtime : `${runtime} (${context}, namespace ${namespace})`;
  return `${place} with ${image}, on ${network === null ? 'its default network' : `the network "${network}"`}`;
}

/** What an ended run's worktree lacks, if anything. */
export function noteOnClone(
  { kept, isInClone, keptClone }: { kept: boolean; isInClone?: boolean; keptClone?: string },
  isPod: boolean,
): string | null {
  const work = isPod ? 'What came out of its pod' : 'Its work is still in its sandbox. It';
  if (isInClone) return `${work} is brought into the worktree once Signalbox is driving and not stopped.`;
  return kept && keptClone !== undefined
    ? `Work that could not be brought out stays in ${keptClone}. Copy files from there, but run nothing in it, not even git.`
    : null;
}
