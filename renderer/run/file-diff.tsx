import { useMemo, type ReactNode } from 'react';
import { Diff, parseDiff } from 'react-diff-view';

/** One file's part of a unified diff. */
export function FileDiff({ patch, numbered }: { patch: string; numbered: boolean }): ReactNode {
  const [file] = useMemo(() => parseDiff(patch), [patch]);
  if (file === undefined || file.hunks.length === 0) {
    return <p className="bg-canvas px-3.5 py-2 text-sm text-subtle">No lines changed.</p>;
  }
  return (
    <div className="bg-canvas">
      <Diff viewType="unified" diffType={file.type} hunks={file.hunks} gutterType={numbered ? 'default' : 'none'} />
    </div>
  );
}

export function DiffStat({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="flex shrink-0 gap-1 tabular-nums">
      {added > 0 && <span className="text-done">+{added}</span>}
      {removed > 0 && <span className="text-failed">−{removed}</span>}
    </span>
  );
}
