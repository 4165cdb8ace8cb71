// A confined run has a worktree like any other, which is what people and the rest of Signalbox look at. Its containers
// have a clone instead, and work goes between the two only as git objects.
import { existsSync } from 'node:fs';
import { takeLease } from '../executors/leases.ts';
import { runMarker } from '../executors/markers.ts';
import { give } from '../executors/mounts.ts';
import type { Base } from '../git/base.ts';
import { cloneWorktree } from '../git/clone.ts';
import { clearStaleLocks, tidyHead } from '../git/commit.ts';
import type { Git } from '../git/git.ts';
import { commitSnapshot, snapshotTree } from '../git/snapshot.ts';
import type { RunFolder } from '../keeper/folder.ts';
import type { Plan } from '../keeper/plan.ts';
import { Refusal } from '../model/problem.ts';
import type { Run, Workspace } from '../model/run.ts';
import { INSIDE, type KitProgram } from '../model/sandbox.ts';
import { Box, handOver } from '../sandbox/box.ts';
import { deliverParcel } from '../sandbox/carry.ts';
import { stockKit } from '../sandbox/kit.ts';
import type { Delivery } from '../sandbox/parcel.ts';
import { isPod, type Terms } from '../sandbox/terms.ts';
import { deliverHere, orderPod } from './pods.ts';
import type { Context, Project } from './project.ts';

/** One run or check, and the worktree that its containers are to have a clone of. `git` is inert. */
export interface Job {
  id: string;
  worktree: string;
  terms: Terms;
  git: Git;
}

/** The disk is asked too, since a store that was restored may not know. */
export function isConfined({ sandbox, workspace }: Pick<Run, 'sandbox' | 'workspace'>): boolean {
  return sandbox !== undefined || existsSync(new Box(workspace.path).dir);
}

/** Git for a run's worktree. What a confined agent wrote there is data, and no hook or filter gets to run it. */
export async function worktreeOf(git: Git, run: Run): Promise<Git> {
  return (isConfined(run) ? await git.inert() : git).inWorktree(run.workspace.path);
}

/** Makes the clone, of the worktree's head. No agent has written `base`. */
export async function makeBox(
  { sharedGit }: Project,
  { worktree: path, terms, git }: Job,
  base: Base,
  finish?: (clone: Git) => Promise<void>,
): Promise<void> {
  const [box, worktree] = [new Box(path), git.inWorktree(path)];
  await box.reset();
  await sharedGit.addSubmodules(worktree, base.sha);
  const [ids] = await Promise.all([
    worktree.text(['rev-parse', 'HEAD', 'HEAD^{tree}']),
    cloneWorktree(git, worktree, box.mounts.workspace, base),
  ]);
  const [head = '', tree = ''] = ids.split('\n');
  await finish?.(git.inWorktree(box.mounts.workspace));
  if (!isPod(terms)) await handOver(box.mounts.workspace, box.mounts.home);
  box.setState({ terms, head, tree, isAhead: false, flaw: null, nested: [], strays: [] });
}

/**
 * Gives the clone whatever has happened in the worktree since the two were alike: Signalbox's commit, a merge, a person's
 * edit. Returns true where the clone has been made anew, and so has to be set up: it was gone, or it is a pod's.
 */
export async function refreshBox(project: Project, job: Job, workspace: Workspace): Promise<boolean> {
  const { store } = project;
  const { terms, git } = job;
  const [box, worktree] = [new Box(job.worktree), git.inWorktree(job.worktree)];
  await clearStaleLocks(worktree);
  const flaw = await tidyHead(worktree, workspace.localBranch);
  if (flaw !== null) throw new Refusal(flaw, `Settle that in ${job.worktree}.`);
  const earlier = box.state();
  const isNew = earlier === null || isPod(earlier.terms) || isPod(terms);
  if (isNew && earlier && (earlier.isAhead || earlier.nested.length > 0)) {
    throw new Refusal(
      `The last run left work that commits cannot hold, and that a new clone would lack. ${earlier.flaw ?? earlier.nested.join(', ')}`,
      `Retry from scratch. That work stays in ${box.dir}.`,
    );
  }
  if (isNew) await makeBox(project, job, { name: workspace.base, sha: workspace.baseSha });
  const state = box.state();
  if (state === null) throw new Error(`${box.dir} was removed as it was being made.`);

  const [head, tree] = await Promise.all([worktree.text(['rev-parse', 'HEAD']), snapshotTree(worktree)]);
  const hasChanged = head !== state.head || tree !== state.tree;
  if (hasChanged && state.isAhead) {
    throw new Refusal(
      `The worktree has changed, and so has the clone, whose work could not be brought out. ${state.flaw}`,
      `Retry from scratch. The clone stays in ${box.mounts.workspace}.`,
    );
  }
  const files = hasChanged && (await commitSnapshot(git, tree, [head]));
  const start = { baseSha: workspace.baseSha, baselineTree: workspace.baselineTree };
  const delivery: Delivery = {
    kind: 'deliver',
    branch: workspace.localBranch,
    change: files ? { head, tree, start } : null,
  };
  const objects = files ? { files, known: state.head } : null;
  if (isPod(terms)) await deliverHere(job, delivery, objects);
  else
    await deliverParcel(
      { box, terms, git, stateDir: store.dir, marker: runMarker(store.dir, job.id) },
      delivery,
      objects,
    );
  // A person's new files have to be in the index, or the next collection could not take them away.
  await worktree.run(['read-tree', '--reset', tree]);
  box.setState({ ...state, terms, head, tree });
  return isNew;
}

interface Opening {
  folder: RunFolder;
  /** As it would be on this machine. */
  plan: Plan;
  programs: KitProgram[];
  /** More files for the kit, by their names there. */
  files?: Record<string, Buffer>;
  /** Null where nothing that is written in the clone is kept. */
  branch: string | null;
}

/** From here on containers may have the clone. Returns the plan as it is in them. */
export async function openBox(
  context: Context,
  job: Job,
  { folder, plan, programs, files = {}, branch }: Opening,
): Promise<Plan> {
  const { store } = context;
  const { id, worktree, terms } = job;
  const box = new Box(worktree);
  const state = box.state();
  if (state === null) throw new Error(`${box.dir} holds no clone.`);
  stockKit(box.mounts.kit, isPod(terms) ? [...programs, 'pod'] : programs);
  for (const [name, content] of Object.entries(files)) give(box.mounts, name, content);
  const inside = { ...plan, cwd: INSIDE.workspace };
  if (isPod(terms)) {
    const inPod = await orderPod(context, folder, job, terms, inside, branch);
    box.setState({ ...state, terms, isAhead: true });
    return inPod;
  }
  box.setState({ ...state, terms, isAhead: true });
  takeLease(store.dir, runMarker(store.dir, id), terms.runtime);
  return { ...inside, container: { ...terms, mounts: box.mounts } };
}
