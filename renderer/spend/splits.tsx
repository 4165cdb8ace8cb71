import { lazy, useState, type ReactNode } from 'react';
import { formatMoney } from '../../main/model/money.ts';
import { tablesOf } from '../../main/model/spend-words.ts';
import { outcomesOf, type SpendReport } from '../../main/model/spend.ts';
import { hrefOf, runPane } from '../shell/route.ts';
import { Choice } from './choice.tsx';
import { Key } from './looks.tsx';
import { ChartPanel, Figures, Panel } from './panel.tsx';
import { dayStacks, modelStacks, MOST_DAYS, MOST_MODELS, outcomeStacks, withOutcomes } from './series.ts';

const DayChart = lazy(async () => ({ default: (await import('./chart.tsx')).DayChart }));
const RankChart = lazy(async () => ({ default: (await import('./chart.tsx')).RankChart }));

type Grouping = 'routes' | 'runners' | 'complexities';
const GROUPINGS: [Grouping, string][] = [
  ['routes', 'Route'],
  ['runners', 'Runner'],
  ['complexities', 'Complexity'],
];

export function Splits({ report }: { report: SpendReport }): ReactNode {
  const { total, dailyLimitMicros, items, models } = report;
  const [grouping, setGrouping] = useState<Grouping>('routes');
  const tables = tablesOf(report);
  const days = dayStacks(report);
  const dayTable = withOutcomes(tables.days, report.days, total);
  const dayNote = [
    days.length === MOST_DAYS && `The last ${MOST_DAYS} days`,
    'UTC',
    dailyLimitMicros !== null && `limit ${formatMoney(dailyLimitMicros)} a day`,
  ];

  const drawItem = (text: string, row: number, column: string): ReactNode => {
    const item = items[row];
    if (item && column === 'Latest run') return <Key outcome={item.latestOutcome} />;
    if (!item || column !== 'Title') return text;
    return (
      <a
        href={hrefOf({ screen: 'spend', pane: runPane(item.latestRun) })}
        title={text}
        className="block max-w-56 truncate text-base font-medium text-fg hover:underline @5xl:max-w-120"
      >
        {text}
      </a>
    );
  };

  return (
    <>
      <ChartPanel table={{ ...dayTable, rows: dayTable.rows.toReversed() }} note={dayNote.filter(Boolean).join(', ')}>
        <DayChart stacks={days} limitMicros={dailyLimitMicros} />
        <p className="flex flex-wrap gap-x-4 px-1 pt-1 text-sm text-muted">
          {outcomesOf(total).map(({ outcome }) => (
            <Key key={outcome} outcome={outcome} />
          ))}
          {total.unmeteredRuns > 0 && <span>? Some cost is unknown</span>}
        </p>
      </ChartPanel>
      <div className="grid gap-3 @3xl:grid-cols-2">
        <ChartPanel table={tables.outcomes}>
          <RankChart stacks={outcomeStacks(report)} />
        </ChartPanel>
        <ChartPanel
          table={withOutcomes(tables.models, models, total)}
          note={models.length > MOST_MODELS ? `The ${MOST_MODELS} dearest of ${models.length}` : 'Coloured by outcome'}
        >
          <RankChart stacks={modelStacks(report)} />
        </ChartPanel>
      </div>
      <Panel
        title={tables[grouping].title}
        action={<Choice label="Group by" options={GROUPINGS} value={grouping} onChange={setGrouping} />}
      >
        <Figures table={tables[grouping]} />
      </Panel>
      <Panel title="Dearest items">
        <Figures table={tables.items} draw={drawItem} />
      </Panel>
    </>
  );
}
