import type { Git } from './git.ts';
import { currentBranch, isAncestor, resolveCommit } from './refs.ts';
import { NETWORK, remoteTip } from './remote.ts';

/**
 * Puts the worktree back on its branch if the agent only went ahead of it elsewhere. Returns what is wrong where its
 * state cannot be published as it is, else null.
 */
export async function tidyHead(worktree: Git, branch: string): Promise<string | null> {
  const unmerged = await worktree.fields(['diff', '-z', '--name-only', '--diff-filter=U']);
  if (unmerged.length > 0) return `The agent left unresolved conflicts in ${unmerged.slice(0, 5).join(', ')}.`;
  const head = await currentBranch(worktree);
  if (head === branch) return null;
  const tip = await resolveCommit(worktree, `refs/heads/${branch}`);
  if (tip !== null && !(await isAncestor(worktree, tip, 'HEAD'))) {
    return `The agent left ${branch} for ${head ?? 'a detached head'}, and the two hold different work.`;
  }
  await worktree.run(['update-ref', `refs/heads/${branch}`, 'HEAD']);
  await worktree.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  return null;
}

/** Commits what is uncommitted, with the operator's identity, hooks and signing. Returns the head. */
export async function commitAll(
  worktree: Git,
  message: string,
  setup: { from: string; tree: string } | null,
): Promise<string> {
  await worktree.run(['add', '--all']);
  if (setup) await unstageSetup(worktree, setup.from, setup.tree);
  if (!(await worktree.test(['diff', '--cached', '--quiet']))) {
    await worktree.run(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], { input: message });
  }
  return worktree.text(['rev-parse', 'HEAD']);
}

/** Leaves out the files that setup wrote and the agent did not touch. */
async function unstageSetup(worktree: Git, from: string, tree: string): Promise<void> {
  const names = ['diff', '-z', '--name-only', '--no-renames'];
  const touched = new Set(await worktree.fields([...names, '--cached', tree]));
  const untouched = (await worktree.fields([...names, from, tree])).filter((path) => !touched.has(path));
  if (untouched.length === 0) return;
  const args = ['--literal-pathspecs', 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'];
  await worktree.run(args, { input: untouched.join('\0') });
}

/** Replaces the remote branch only if it is still at `leaseSha`, or holds nothing that `sha` lacks. */
export async function pushWithLease(
  worktree: Git,
  remote: string,
  sha: string,
  branch: string,
  leaseSha: string | null,
): Promise<void> {
  const tip = await remoteTip(worktree, remote, branch);
  if (tip === sha) return;
  const fastForward = tip === null || (await isAncestor(worktree, tip, sha));
  const lease = `--force-with-lease=refs/heads/${branch}:${(fastForward ? tip : leaseSha) ?? ''}`;
  await worktree.run(['push', '--no-follow-tags', lease, remote, `${sha}:refs/heads/${branch}`], NETWORK);
}
