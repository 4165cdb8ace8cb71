import { TriangleAlert } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { Diff, type FileData, type HunkTokens, type RenderToken } from 'react-diff-view';
import { Notice } from '../ui/notice.tsx';
import { Revealed } from '../ui/revealed.tsx';
import { type LineCounts, readPatch } from './patch.ts';

interface FileDiffProps extends LineCounts {
  patch: string;
  numbered: boolean;
}

/** One file's part of a unified diff, with a warning if it does not hold the lines that were counted. */
export function FileDiff({ patch, added, removed, numbered }: FileDiffProps): ReactNode {
  const { parts, isWhole } = useMemo(() => readPatch(patch, { added, removed }), [patch, added, removed]);
  const shown = parts.filter(({ hunks }) => hunks.length > 0);
  if (isWhole && shown.length === 0) {
    return <p className="bg-canvas px-3.5 py-2 text-sm text-subtle">No lines changed.</p>;
  }
  return (
    <div className="divide-y bg-canvas">
      {!isWhole && (
        <Notice tone="failed" icon={TriangleAlert} word="This may not be the whole change." className="px-3">
          The lines here are not the {added} added and {removed} removed that were counted. Read it on the branch.
        </Notice>
      )}
      {shown.map((part, index) => (
        <Hunks key={index} part={part} numbered={numbered} />
      ))}
    </div>
  );
}

const renderLine: RenderToken = ({ value }, _, index) => <Revealed key={index} text={String(value)} />;

function Hunks({ part, numbered }: { part: FileData; numbered: boolean }): ReactNode {
  const tokens = useMemo(() => tokensOf(part), [part]);
  return (
    <Diff
      viewType="unified"
      diffType={part.type}
      hunks={part.hunks}
      gutterType={numbered ? 'default' : 'none'}
      tokens={tokens}
      renderToken={renderLine}
    />
  );
}

/** Each line as one token, which is how the library lets a line be drawn. The CR of a CRLF is left out. */
function tokensOf({ hunks }: FileData): HunkTokens {
  const tokens: HunkTokens = { old: [], new: [] };
  for (const change of hunks.flatMap(({ changes }) => changes)) {
    const number = change.type === 'normal' ? change.newLineNumber : change.lineNumber;
    const value = change.content.replace(/\r$/, '');
    tokens[change.type === 'delete' ? 'old' : 'new'][number - 1] = [{ type: 'text', value }];
  }
  return tokens;
}

export function DiffStat({ added, removed }: LineCounts): ReactNode {
  return (
    <span className="flex shrink-0 gap-1 tabular-nums">
      {added > 0 && <span className="text-done">+{added}</span>}
      {removed > 0 && <span className="text-failed">−{removed}</span>}
    </span>
  );
}
