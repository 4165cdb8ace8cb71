import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { formatMoney } from '../../main/model/money.ts';
import { describeCost, describeCostPerMerge, percent } from '../../main/model/spend-words.ts';
import { type Allowance, decidedTries, mergeRate, type Slice } from '../../main/model/spend.ts';
import { plural } from '../../main/model/text.ts';
import { queries } from '../api/client.ts';
import { classes } from '../ui/classes.ts';

const GRID = 'grid shrink-0 gap-px overflow-hidden rounded-lg border bg-line tabular-nums *:bg-canvas *:px-4 *:py-3';

export function Headline({ total }: { total: Slice }): ReactNode {
  const { merged, open, closed } = total.pulls;
  const rate = mergeRate(total);
  const figures = [
    [
      'Per merged pull request',
      describeCostPerMerge(total),
      merged > 0 ? 'All spend, failures included' : 'None has been merged',
    ],
    ['Total', describeCost(total), plural(total.runs, 'run')],
    ['Merged pull requests', String(merged), `${open} open, ${closed} rejected`],
    [
      'Merge rate',
      rate === null ? '–' : percent(rate),
      `${merged} of ${plural(decidedTries(total), 'decided try', 'decided tries')}`,
    ],
  ];
  return (
    <dl className={classes(GRID, 'grid-cols-2 @3xl:grid-cols-4')}>
      {figures.map(([label, value, detail]) => (
        <div key={label}>
          <dt className="text-sm text-subtle">{label}</dt>
          <dd className="text-xl font-semibold">{value}</dd>
          <dd className="text-sm text-muted">{detail}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Live spend against the limits that admission holds it to. */
export function Allowances(): ReactNode {
  const { data } = useQuery(queries.spend.pulse.queryOptions({ select: (pulse) => pulse.allowances }));
  if (!data) return null;
  return (
    <section aria-label="Limits" className={classes(GRID, '@2xl:grid-cols-2')}>
      <Limit label="Today (UTC)" {...data.today} />
      <Limit label="Last seven days" {...data.week} />
    </section>
  );
}

function Limit({ label, ...allowance }: Allowance & { label: string }): ReactNode {
  const { spentMicros, reservedMicros, limitMicros, unmeteredRuns } = allowance;
  const used = spentMicros + reservedMicros;
  const width = (micros: number): { width: string } => ({ width: `${(100 * micros) / Math.max(limitMicros, used)}%` });
  const isTight = used >= 0.9 * limitMicros;
  return (
    <div className="flex flex-col gap-1.5 text-sm">
      <p className="flex flex-wrap justify-between gap-x-3">
        <span className="text-subtle">{label}</span>
        <span className={isTight ? 'font-medium text-attention' : 'text-muted'}>
          {formatMoney(Math.abs(limitMicros - used))} {used > limitMicros ? 'over' : 'left of'}{' '}
          {formatMoney(limitMicros)}
        </span>
      </p>
      <div aria-hidden className="flex h-1.5 overflow-hidden rounded-full bg-track">
        <div className="bg-muted" style={width(spentMicros)} />
        <div className="bg-running" style={width(reservedMicros)} />
      </div>
      <p className="flex flex-wrap gap-x-4 text-muted">
        <Part colour="bg-muted">Spent {describeCost({ micros: spentMicros, unmeteredRuns })}</Part>
        <Part colour="bg-running">Reserved {formatMoney(reservedMicros)}</Part>
      </p>
    </div>
  );
}

function Part({ colour, children }: { colour: string; children: ReactNode }): ReactNode {
  return (
    <span className="flex items-center gap-1.5">
      <span aria-hidden className={classes('size-2 rounded-full', colour)} />
      {children}
    </span>
  );
}
