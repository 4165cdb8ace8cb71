import { ChartColumn, Table2 } from 'lucide-react';
import { Suspense, useState, type ReactNode } from 'react';
import type { SpendTable } from '../../main/model/spend-words.ts';
import { Button } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { Scroller } from '../ui/scroller.tsx';
import { Boundary, Loading } from '../ui/states.tsx';

interface PanelProps {
  title: string;
  note?: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, note, action, children }: PanelProps): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col rounded-lg border">
      <div className="flex min-h-10 flex-wrap items-center gap-x-2 py-1.5 pr-1.5 pl-4">
        <h2 className="font-semibold">{title}</h2>
        <p className="min-w-0 flex-1 text-sm text-subtle">{note}</p>
        {action}
      </div>
      {children}
    </section>
  );
}

/** A chart, or on request the same figures as a table. */
export function ChartPanel({
  table,
  note,
  children,
}: {
  table: SpendTable;
  note?: string;
  children: ReactNode;
}): ReactNode {
  const [asTable, setAsTable] = useState(false);
  const toggle = (
    <Button
      variant="quiet"
      icon={asTable ? ChartColumn : Table2}
      aria-label={`${table.title} as a ${asTable ? 'chart' : 'table'}`}
      onClick={() => setAsTable(!asTable)}
    >
      {asTable ? 'Chart' : 'Table'}
    </Button>
  );
  return (
    <Panel title={table.title} note={!asTable && note} action={toggle}>
      {asTable ? (
        <Figures table={table} />
      ) : (
        <Boundary>
          <Suspense fallback={<Loading what="the chart" />}>
            <div aria-hidden className="px-3 pb-3 **:outline-none">
              {children}
            </div>
          </Suspense>
        </Boundary>
      )}
    </Panel>
  );
}

interface FiguresProps {
  table: SpendTable;
  /** What to draw in the place of a cell's text. */
  draw?: (text: string, row: number, column: string) => ReactNode;
}

export function Figures({ table: { title, columns, textColumns, rows }, draw }: FiguresProps): ReactNode {
  const style = (index: number): string =>
    classes(
      'px-2 whitespace-nowrap first:pl-4 last:pr-4',
      index < textColumns ? 'text-left normal-nums' : 'text-right',
    );
  return (
    <Scroller className="max-h-100 rounded-b-lg">
      <table aria-label={title} className="w-full text-sm text-muted tabular-nums">
        <thead className="sticky top-0 bg-inset text-subtle">
          <tr className="h-8 border-t">
            {columns.map((column, index) => (
              <th key={column} scope="col" className={classes('font-medium', style(index))}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ cells }, row) => (
            <tr key={row} className="h-8 border-t">
              {cells.map((text, index) => (
                <td key={index} className={classes(style(index), index === textColumns && 'font-medium text-fg')}>
                  {draw ? draw(text, row, columns[index] ?? '') : text}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
