import { clearStaleLocks } from '../git/commit.ts';
import type { Git } from '../git/git.ts';
import { unpack } from '../git/pack.ts';
import { hasObject } from '../git/refs.ts';
import { stageWork } from '../git/snapshot.ts';
import type { Delivery } from './parcel.ts';

/** Makes a clone like the worktree that `pack` has the objects of. */
export async function deliver(git: Git, { branch, change }: Delivery, pack: string): Promise<void> {
  const clone = await git.inert();
  await clearStaleLocks(clone);
  if (change === null) return;
  await unpack(clone, pack);
  // A file that git does not know of would be left where it is.
  await stageWork(clone, null);
  await clone.run(['read-tree', '-u', '--reset', change.tree]);
  await clone.run(['update-ref', `refs/heads/${branch}`, change.head]);
  await clone.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  // Left staged, what setup wrote would go into the agent's next commit.
  const { start } = change;
  if (start.baselineTree !== null && (await hasObject(clone, start.baselineTree))) await stageWork(clone, start);
}
