import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { ContainerTerms } from '../executors/container.ts';
import { runMarker } from '../executors/markers.ts';
import { clearStaleLocks } from '../git/commit.ts';
import { type Git, GitError } from '../git/git.ts';
import { hasObject, isAncestor, resolveCommit, treeOf } from '../git/refs.ts';
import { commitSnapshot, renewBaseline, saveCommit, snapshotTree } from '../git/snapshot.ts';
import { isStopped } from '../governance/latch.ts';
import { Refusal } from '../model/problem.ts';
import type { Run } from '../model/run.ts';
import { Box, type BoxState } from '../sandbox/box.ts';
import { fetchParcel, UnreadableClone } from '../sandbox/carry.ts';
import type { Parcel } from '../sandbox/parcel.ts';
import { containerTermsFor, isPod } from '../sandbox/terms.ts';
import { agentSince, writtenFiles } from './examine.ts';
import { cargoOf, openCargo, peekInPod } from './pods.ts';
import type { Project } from './project.ts';
import { noteSaved } from './saved.ts';

type LocalBox = BoxState & { terms: ContainerTerms };

/**
 * Brings a confined run's work out of its clone, so that its worktree holds what an agent on this machine would have left.
 * It can be repeated, and does nothing for any other run. No container may be at work. Returns the run as it then stands.
 */
export async function collect(project: Project, run: Run): Promise<Run> {
  const { store } = project;
  const box = new Box(run.workspace.path);
  const state = box.state();
  let { baselineTree } = run.workspace;
  if (state?.isAhead) {
    try {
      const git = await project.git.inert();
      const { terms } = state;
      const parcel = isPod(terms)
        ? await openCargo(project, run, state)
        : await look(project, run, { ...state, terms }, run.id);
      if (!parcel?.baseline && !(await hasObject(git, baselineTree ?? state.tree))) baselineTree = null;
      box.setState(
        parcel
          ? await layOut(project, run, git, state, parcel)
          : { ...state, isAhead: false, flaw: 'Nothing came out of its pod.' },
      );
      if (isPod(terms) && run.continues !== null && parcel?.baseline) {
        const { path, baseSha } = run.workspace;
        baselineTree = await renewBaseline(
          git.inWorktree(path),
          { baseSha, baselineTree },
          state.tree,
          parcel.baseline,
        );
      }
    } catch (error) {
      if (!(error instanceof UnreadableClone || error instanceof GitError)) throw error;
      box.setState({ ...state, flaw: error.message });
    }
  } else if (!run.workspace.isInClone) return run;
  const left = box.state();
  const clone = left && isPod(left.terms) ? (cargoOf(run, 'clone.tar.gz') ?? box.dir) : box.mounts.workspace;
  const keptClone = left && (left.isAhead || left.nested.length > 0) ? clone : undefined;
  const now = store.runs.update(run.id, ({ workspace }) => ({
    workspace: { ...workspace, baselineTree, isInClone: undefined, keptClone },
  }));
  return now ?? run;
}

/** A commit of the files in a run's clone at this moment. Null where the worktree is as good. */
export async function peek(project: Project, run: Run): Promise<string | null> {
  if (!run.workspace.isInClone) return null;
  return project.peeks.share(run.id, async () => {
    const state = new Box(run.workspace.path).state();
    if (!state?.isAhead) return null;
    const { terms } = state;
    // A container goes under a marker of its own, or the end of the run would end it.
    const parcel = isPod(terms)
      ? await peekInPod(project, run, state)
      : await look(project, run, { ...state, terms }, 'peek');
    return parcel && (parcel.files ?? parcel.head);
  });
}

/** Where the run's own runtime or image will not do, those that the config names by now are tried. */
async function look(project: Project, run: Run, state: LocalBox, id: string): Promise<Parcel> {
  try {
    return await lookWith(project, run, state, id);
  } catch (error) {
    if (!(error instanceof Refusal) || error instanceof UnreadableClone) throw error;
    const { config } = project.configSource.peek();
    const terms =
      config?.sandbox.enabled && config.sandbox.runtime !== 'kubernetes'
        ? containerTermsFor(config, project.env, run.route.runner)
        : state.terms;
    if (isDeepStrictEqual([terms.runtime, terms.image], [state.terms.runtime, state.terms.image])) throw error;
    return lookWith(project, run, { ...state, terms }, id);
  }
}

function lookWith(project: Project, run: Run, { terms, head }: LocalBox, id: string): Promise<Parcel> {
  const { git, store } = project;
  const { path, localBranch: branch, baselineTree } = run.workspace;
  if (isStopped(store))
    throw new Refusal(`Signalbox is stopped, so the work of ${run.id} stays in its sandbox.`, 'Run signalbox resume.');
  return fetchParcel(
    { box: new Box(path), terms, git, stateDir: store.dir, marker: runMarker(store.dir, id) },
    {
      kind: 'collect',
      branch,
      known: head,
      baselineTree,
      since: agentSince(project, run),
      written: writtenFiles(project, run),
    },
  );
}

/** Makes the worktree like the clone. Its index holds all but the ignored files. */
async function layOut(project: Project, run: Run, git: Git, state: BoxState, parcel: Parcel): Promise<BoxState> {
  const { path, localBranch } = run.workspace;
  const worktree = git.inWorktree(path);
  const head = parcel.head ?? state.head;
  const tree = await treeOf(git, parcel.files ?? head);
  const save = async (sha: string): Promise<string> => {
    const ref = await saveCommit(git, run.id, sha);
    noteSaved(project, [run.id], ref);
    return ref;
  };
  const strays: string[] = [];
  for (const sha of new Set(parcel.strays)) strays.push(await save(sha));

  const tip = await resolveCommit(git, `refs/heads/${localBranch}`);
  if (!existsSync(path)) {
    await project.sharedGit.removeWorktree(git, path);
    await project.sharedGit.addPlainWorktree(git, path, tip ?? state.head, localBranch);
    await worktree.run(['read-tree', '-u', '--reset', state.tree]);
  }
  // A person may have been at work in the worktree, not knowing that it was behind.
  await clearStaleLocks(worktree);
  const [at, found] = await Promise.all([resolveCommit(worktree, 'HEAD'), snapshotTree(worktree)]);
  const commits = [at ?? [], tip ?? []].flat();
  const isNews = async (sha: string): Promise<boolean> => sha !== state.head && !(await isAncestor(git, sha, head));
  if ((found !== state.tree && found !== tree) || (await Promise.all(commits.map(isNews))).includes(true)) {
    strays.push(await save(await commitSnapshot(git, found, commits)));
    await worktree.run(['read-tree', '--reset', found]);
  }

  await worktree.run(['read-tree', '-u', '--reset', parcel.withIgnored ?? tree]);
  if (parcel.withIgnored !== parcel.files) await worktree.run(['read-tree', '--reset', tree]);
  await worktree.run(['update-ref', `refs/heads/${localBranch}`, head]);
  await worktree.run(['symbolic-ref', 'HEAD', `refs/heads/${localBranch}`]);
  const { flaw, nested } = parcel;
  return { ...state, head, tree: await snapshotTree(worktree), isAhead: parcel.files === null, flaw, nested, strays };
}
