import { GitBranch } from 'lucide-react';
import type { ReactNode } from 'react';
import { shortSha } from '../../main/model/merging.ts';
import { metersOf } from '../../main/model/meters.ts';
import { formatMoney } from '../../main/model/money.ts';
import { usesSlot, type Run } from '../../main/model/run.ts';
import { formatDuration } from '../../main/model/time.ts';
import { navigate, runPane } from '../shell/route.ts';
import { formatCost, sentenceCase } from '../ui/format.ts';
import { Meter } from '../ui/meter.tsx';
import { ReplayMark } from '../ui/status.tsx';
import { ConfinementMark } from './confinement.tsx';
import { PURPOSE_WORDS } from './looks.ts';

export function Summary({ run }: { run: Run }): ReactNode {
  const { id, route, workspace, progress, continues, loop, errand } = run;
  const { used, caps } = metersOf(run);
  const named = (label: string): string => (loop ? `Loop ${label}` : sentenceCase(label));
  const live = usesSlot(run);
  return (
    <div className="shrink-0 px-5 pb-2 text-sm text-subtle">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-0.5">
        {run.harness === 'replay' && <ReplayMark />}
        <Fact label="Run">{id}</Fact>
        {loop && (
          <Fact label="Loop">
            <code>{loop.id}</code>, iteration {loop.iteration}
          </Fact>
        )}
        {errand && (
          <Fact label="Purpose">
            {PURPOSE_WORDS[errand.kind]} at <code>{shortSha(errand.head)}</code>
            {errand.kind === 'review' && (errand.isSecond ? ', second reviewer' : `, round ${errand.round}`)}
          </Fact>
        )}
        <Fact label="Runner">{route.runner}</Fact>
        {route.model !== null && <Fact label="Model">{route.model}</Fact>}
        <Fact label={<GitBranch className="size-3" />}>{errand?.branch ?? workspace.branch}</Fact>
        <ConfinementMark run={run} />
        {progress.pod && (
          <Fact label={progress.pod.name === null ? 'Job' : 'Pod'}>
            <code className="select-all">{progress.pod.name ?? progress.pod.job}</code>
          </Fact>
        )}
        {progress.pod?.node && <Fact label="Node">{progress.pod.node}</Fact>}
        {continues !== null && !loop && (
          <Fact label="Continues">
            <button type="button" className="underline" onClick={() => navigate({ pane: runPane(continues) })}>
              {continues}
            </button>
          </Fact>
        )}
      </div>
      <dl className="mt-3.5 grid grid-cols-3 gap-4 @xl:gap-6">
        <Gauge
          label={named(run.billing === 'subscription' && run.harness === 'live' ? 'list price' : 'cost')}
          used={formatCost(progress.unmetered ? null : used.budgetMicros)}
          cap={progress.unmetered ? null : formatMoney(caps.budgetMicros)}
        >
          <Meter live={live} value={used.budgetMicros} max={caps.budgetMicros} />
        </Gauge>
        <Gauge label={named('steps')} used={String(used.steps)} cap={String(caps.steps)}>
          <Meter live={live} value={used.steps} max={caps.steps} />
        </Gauge>
        <Gauge label={named('time')} used={formatDuration(used.timeoutMs)} cap={formatDuration(caps.timeoutMs)}>
          <Meter live={live} value={used.timeoutMs} max={caps.timeoutMs} />
        </Gauge>
      </dl>
    </div>
  );
}

function Fact({ label, children }: { label: ReactNode; children: ReactNode }): ReactNode {
  return (
    <span className="flex items-center gap-1">
      {label} <span className="text-muted">{children}</span>
    </span>
  );
}

function Gauge(props: { label: string; used: string; cap: string | null; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap content-between justify-between gap-y-1.5 whitespace-nowrap">
      <dt>{props.label}</dt>
      <dd className="tabular-nums">
        <span className="font-medium text-fg">{props.used}</span>
        {props.cap !== null && ` of ${props.cap}`}
      </dd>
      <dd className="w-full">{props.children}</dd>
    </div>
  );
}
