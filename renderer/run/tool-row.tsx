import { Check, ChevronDown, ChevronRight, CircleX, LoaderCircle, Minus } from 'lucide-react';
import { memo, useMemo, type ReactNode } from 'react';
import { toolKind, toolSubject } from '../../main/model/tools.ts';
import type { TranscriptRow } from '../../main/model/views.ts';
import { Age } from '../ui/age.tsx';
import { classes } from '../ui/classes.ts';
import { formatBrief } from '../ui/format.ts';
import { Output } from '../ui/output.tsx';
import { plainText } from '../ui/plain-text.ts';
import { Revealed } from '../ui/revealed.tsx';
import { Glyph, TEXT, type Status } from '../ui/status.tsx';
import { DiffStat, FileDiff } from './file-diff.tsx';
import { editOf, subjectOf, summaryOf, verbOf } from './tool-call.ts';

type Call = Extract<TranscriptRow, { type: 'tool_call' }>;

/** An edit of more lines than this starts closed. */
const SHORT_EDIT = 40;

interface ToolRowProps {
  row: Call;
  root: string;
  /** Whether a result can still come. */
  live: boolean;
  /** Undefined until the operator chooses. */
  open: boolean | undefined;
  onToggle: (offset: number, open: boolean) => void;
}

export const ToolRow = memo(function ToolRow({ row, root, live, open: chosen, onToggle }: ToolRowProps): ReactNode {
  const { result } = row;
  const failed = result?.isError === true;
  const edit = useMemo(() => (failed ? null : editOf(row)), [row, failed]);
  const isEdit = toolKind(row.name) === 'edit';
  const open = chosen ?? (failed || (isEdit && edit !== null && edit.added + edit.removed <= SHORT_EDIT));
  const { word, ...look } = statusOf(row, live);
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <div className={classes(open && 'py-1.5')}>
      <div className={classes('overflow-hidden rounded-lg', open && 'border', open && failed && 'border-failed/50')}>
        <button
          type="button"
          aria-expanded={open}
          onClick={() => onToggle(row.offset, !open)}
          className={classes(
            'flex w-full items-center gap-2 text-left text-sm -outline-offset-2 hover:bg-active',
            open ? 'h-7.5 border-b bg-card px-2.5' : 'h-6.5 px-2.75',
          )}
        >
          <Chevron className="size-3 text-subtle" />
          <Glyph {...look} />
          <span className="max-w-40 min-w-11.5 shrink-0 truncate font-medium text-muted">{verbOf(row)}</span>
          <code className={classes('flex-1 truncate', !open && 'text-muted')}>
            <Revealed text={subjectOf(row, root)} />
          </code>
          {edit && result ? (
            <DiffStat {...edit} />
          ) : (
            <span className={classes('shrink-0', look.tone === 'waiting' ? 'text-subtle' : TEXT[look.tone])}>
              {word}
            </span>
          )}
          <span className="min-w-10 shrink-0 text-right text-subtle tabular-nums">
            {result ? formatBrief(result.durationMs) : live && <Age since={row.at} />}
          </span>
        </button>
        {open && (edit ? <FileDiff {...edit} numbered={!isEdit} /> : <Details row={row} />)}
      </div>
    </div>
  );
});

function statusOf(row: Call, live: boolean): Status {
  if (row.result?.isError) return { tone: 'failed', icon: CircleX, word: 'Failed' };
  if (row.result) return { tone: 'waiting', icon: Check, word: summaryOf(row, plainText(row.result.output)) };
  return live
    ? { tone: 'running', icon: LoaderCircle, word: 'Running' }
    : { tone: 'waiting', icon: Minus, word: 'No result' };
}

function Details({ row }: { row: Call }): ReactNode {
  const subject = toolSubject(row);
  const said = Object.entries(row.input).filter(([key, value]) => key !== 'description' && value !== subject);
  const cut = toolKind(row.name) === 'run' && (subject.includes('\n') || subject.length > 50);
  const input = said.length > 0 ? JSON.stringify(row.input, null, 2) : cut ? subject : null;
  return (
    <div className="divide-y">
      {input !== null && <Output text={input} exact className="max-h-40" />}
      <Output text={row.result?.output || 'No output.'} failed={row.result?.isError} className="max-h-60" />
    </div>
  );
}
