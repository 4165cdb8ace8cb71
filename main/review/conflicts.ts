import type { Git } from '../git/git.ts';
import { isAncestor } from '../git/refs.ts';
import { snapshotTree } from '../git/snapshot.ts';
import type { Errand } from '../model/errand.ts';
import { listSome } from '../model/gate.ts';
import type { Run } from '../model/run.ts';

/** Why a resolve's work is no merge that can be pushed, if it is not. A merge commit vouches for both sides being in it. */
export async function unsettledConflicts(
  worktree: Git,
  run: Run,
  errand: Extract<Errand, { kind: 'resolve' }>,
): Promise<string | null> {
  const { head, base, conflicts } = errand;
  const { baseSha: merged } = run.workspace;
  if (!(await isAncestor(worktree, merged, 'HEAD'))) return 'The agent backed out of the merge.';
  const tree = await snapshotTree(worktree);
  const differing = async (commit: string): Promise<Set<string>> =>
    new Set(await worktree.fields(['diff-tree', '-r', '-z', '--name-only', '--no-renames', commit, tree]));
  const [edited, fromHead, fromBase] = await Promise.all([differing(merged), differing(head), differing(base.sha)]);

  // Git labels its markers, and the files that it moves aside, with the two commits. A formatter may have respaced them.
  const pattern = `[<>] (${head}|${base.sha})`;
  const hits = await worktree.text(['grep', '-z', '-l', '--text', '-E', pattern, tree], { tolerate: [1] });
  const marked = hits.split('\0').flatMap((hit) => hit.slice(tree.length + 1) || []);
  const aside = [...fromHead].filter((path) => path.endsWith(`~${head}`) || path.endsWith(`~${base.sha}`));
  const undone = [...edited].filter((path) => !conflicts.includes(path) && !(fromHead.has(path) && fromBase.has(path)));
  const kept = keptPaths(run.progress.report);
  const untouched = conflicts.filter((path) => !edited.has(path) && !kept.includes(path));
  const faults: [string[], string][] = [
    [marked, 'There are still conflict markers in'],
    [aside, 'Git moved these aside, and they are still there:'],
    [undone, "The agent undid one side's change where there was no conflict:"],
    [untouched, 'The agent neither changed nor accepted the conflict in'],
  ];
  const [paths, what] = faults.find(([some]) => some.length > 0) ?? [];
  return paths ? `${what} ${listSome(paths)}.` : null;
}

/** From lines such as `KEPT: path`, where the path may stand in backticks. */
export function keptPaths(report: string): string[] {
  return report
    .replace(/KEPT:\s+/g, 'KEPT: ')
    .split('\n')
    .flatMap((line) => {
      const [mark] = /^\W*KEPT:/.exec(line) ?? [];
      if (mark === undefined) return [];
      const rest = line.slice(mark.length).trimEnd().replace(/`$/, '');
      const start = rest.lastIndexOf('`') + 1;
      return /\w/.test(rest.slice(0, start)) ? [] : rest.slice(start).trim();
    });
}
