import { useState, type ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { costOf, type Run } from '../../main/model/run.ts';
import { formatDuration } from '../../main/model/time.ts';
import { LoopMark } from '../loop/looks.tsx';
import { ConfinementMark } from '../run/confinement.tsx';
import { PURPOSE_WORDS, runStatus } from '../run/looks.ts';
import { hrefOf, runPane } from '../shell/route.ts';
import { classes } from '../ui/classes.ts';
import { formatCost, formatDate, sentenceCase } from '../ui/format.ts';
import { ReplayMark, StatusText } from '../ui/status.tsx';

const COLUMNS: { name: string; style: string; cell: (run: Run) => ReactNode }[] = [
  { name: 'Run', style: 'w-20 pl-4 @max-lg:hidden', cell: ({ id }) => id },
  { name: 'Issue', style: '@max-lg:pl-4', cell: (run) => <Issue {...run} /> },
  {
    name: 'Outcome',
    style: 'w-44',
    cell: (run) => (
      <span className="flex">
        <StatusText {...runStatus(run)} />
      </span>
    ),
  },
  { name: 'Reason', style: 'w-36 @max-3xl:hidden', cell: reasonOf },
  { name: 'Route', style: 'w-44 @max-5xl:hidden', cell: ({ route }) => route.model ?? route.runner },
  { name: 'Cost', style: 'w-22 text-right @max-3xl:pr-4', cell: ({ progress }) => formatCost(costOf(progress)) },
  { name: 'Steps', style: 'w-16 text-right @max-3xl:hidden', cell: ({ progress }) => progress.steps },
  {
    name: 'Time',
    style: 'w-20 text-right @max-3xl:hidden',
    cell: ({ progress }) => formatDuration(progress.elapsedMs),
  },
  { name: 'Started', style: 'w-32 pr-4 text-right @max-3xl:hidden', cell: ({ createdAt }) => formatDate(createdAt) },
];

function reasonOf(run: Run): ReactNode {
  if (run.verdict) return run.verdict.verdict;
  const words = run.reason && sentenceCase(run.reason);
  return !(run.loop && words && runStatus(run).word.toLowerCase().endsWith(words.toLowerCase())) && words;
}

function scrollIntoView(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: 'nearest' });
}

export function RunTable({ runs, opened }: { runs: Run[]; opened: string | undefined }): ReactNode {
  // While the pointer is on the table, newer runs wait, so that no row moves under it.
  const [heldTop, setHeldTop] = useState<string>();
  const shown = runs.slice(
    Math.max(
      0,
      runs.findIndex(({ id }) => id === heldTop),
    ),
  );
  return (
    <table
      onPointerEnter={() => setHeldTop(runs[0]?.id)}
      onPointerLeave={() => setHeldTop(undefined)}
      className="w-full table-fixed text-left text-sm text-muted tabular-nums"
    >
      <thead className="sticky top-0 z-10 bg-inset text-subtle">
        <tr className="h-8 border-y">
          {COLUMNS.map(({ name, style }) => (
            <th key={name} className={classes('px-2 font-medium', style)}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {shown.map((run) => (
          <tr
            key={run.id}
            ref={run.id === opened ? scrollIntoView : undefined}
            aria-current={run.id === opened}
            className="relative h-9 scroll-mt-8 border-b hover:bg-inset aria-[current=true]:bg-active"
          >
            {COLUMNS.map(({ name, style, cell }) => (
              <td key={name} className={classes('truncate px-2', style)}>
                {cell(run)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Issue(run: Run): ReactNode {
  const { id, item, title, harness, outcome, loop, errand } = run;
  return (
    <a
      href={hrefOf({ screen: 'runs', pane: runPane(id) })}
      draggable={false}
      className="flex items-center gap-2 after:absolute after:inset-0"
    >
      <span className="text-subtle">{formatId(item)}</span>
      <span className="truncate text-base font-medium text-fg normal-nums">{title}</span>
      {loop && <LoopMark id={loop.id} />}
      {errand && (
        <span className="shrink-0 rounded-sm border border-line-strong px-1 text-xs text-muted">
          {PURPOSE_WORDS[errand.kind]}
        </span>
      )}
      {harness === 'replay' && outcome === null && <ReplayMark />}
      <ConfinementMark run={run} quiet />
    </a>
  );
}
