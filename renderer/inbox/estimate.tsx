import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { explainEstimate, type Estimate } from '../../main/model/holds.ts';
import { formatId } from '../../main/model/ids.ts';
import { formatMoney, type Micros } from '../../main/model/money.ts';
import { queries } from '../api/client.ts';
import { navigate, runPane } from '../shell/route.ts';
import { Meter } from '../ui/meter.tsx';
import { BOX, Figures, Section, type Figure } from './sheet.tsx';

export function EstimateEvidence(props: { estimate: Estimate; thresholdMicros: Micros | null }): ReactNode {
  const { micros, method, samples, capMicros } = props.estimate;
  const today = useQuery(queries.fleet.overview.queryOptions()).data?.today;
  const figures: Figure[] = [
    { label: 'Estimate', value: formatMoney(micros), note: method === 'median' ? 'median' : 'the cap' },
    ...(props.thresholdMicros === null ? [] : [{ label: 'Threshold', value: formatMoney(props.thresholdMicros) }]),
    { label: 'The run’s cap', value: formatMoney(capMicros) },
  ];
  if (today) {
    const left = Math.max(0, today.limitMicros - today.spentMicros);
    figures.push({ label: 'Left today', value: formatMoney(left), note: `of ${formatMoney(today.limitMicros)}` });
  }
  return (
    <>
      <Section title="Cost">
        <Figures figures={figures} />
      </Section>
      <Section title="How it was estimated">
        <div className={`${BOX} divide-y`}>
          <p className="px-3.5 py-2.5 text-muted">{explainEstimate(props.estimate)}</p>
          {samples.map(({ run, item, costMicros }) => (
            <button
              key={run}
              type="button"
              onClick={() => navigate({ pane: runPane(run) })}
              className="flex h-7 w-full items-center gap-3 px-3.5 text-left text-sm text-subtle tabular-nums -outline-offset-2 hover:bg-active max-sm:h-10"
            >
              <span className="min-w-10">{run}</span>
              <span className="min-w-10 text-muted">{formatId(item)}</span>
              <Meter value={costMicros} max={capMicros} className="flex-1" />
              <span className="min-w-14 text-right text-fg">{formatMoney(costMicros)}</span>
            </button>
          ))}
        </div>
      </Section>
    </>
  );
}
