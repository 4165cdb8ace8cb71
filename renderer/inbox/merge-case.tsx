import { useQuery } from '@tanstack/react-query';
import { Clock, GitMerge, GitPullRequestClosed } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { api } from '../api/client.ts';
import { formatDate } from '../ui/format.ts';
import { Notice } from '../ui/notice.tsx';
import { Loaded } from '../ui/states.tsx';
import { DecisionBar } from './decision-bar.tsx';
import { Checks, Conditions } from './gate.tsx';
import { planMerge } from './merge-plan.ts';
import { ChangesEvidence, Report, RunFigures, useRun } from './run-evidence.tsx';
import { Code, Sheet, type CaseProps } from './sheet.tsx';
import { useEvidence } from './use-evidence.ts';

export function MergeCase({ entry, pull: id, onDecide }: CaseProps & { pull: string }): ReactNode {
  const { merge, closePull } = useItemActions();
  const run = useRun(entry).data;
  const query = useEvidence(['gate', id], () => api.pulls.gate({ id }), [entry.summary, run?.pullRequest]);
  const gate = query.isSuccess ? query.data : undefined;
  const head = gate?.pull.headSha;
  const changes = useQuery({
    queryKey: ['pull changes', id, head],
    queryFn: () => api.pulls.changes({ id }),
    enabled: head !== undefined,
    staleTime: 'static',
  });
  const { label, obstacle, ...terms } = planMerge(gate?.conditions ?? []);
  const isOrdered = Boolean(gate?.order) && !terms.approve && !terms.withoutChecks;
  const commit = <Code>{head?.slice(0, 7)}</Code>;
  return (
    <>
      <Sheet
        entry={entry}
        about={
          gate && (
            <>
              PR {formatId(id)} merges <Code>{gate.pull.branch}</Code> at {commit} into <Code>{gate.base}</Code>
            </>
          )
        }
      >
        <Loaded query={query} what="the merge gate">
          {({ order, conditions, checks, readAt }) => (
            <>
              {order && (
                <Notice
                  tone="running"
                  icon={Clock}
                  word={order.state === 'queued' ? 'In the merge queue.' : 'It merges once the gate is met.'}
                >
                  Asked for by {order.by}, {formatDate(order.at)}.
                </Notice>
              )}
              <Conditions conditions={conditions} readAt={readAt} />
              {checks.length > 0 && <Checks checks={checks} />}
              {run && <RunFigures run={run} entry={entry} />}
              {run && <Report run={run} />}
              <ChangesEvidence key={head} query={changes} />
            </>
          )}
        </Loaded>
      </Sheet>
      <DecisionBar
        decisions={[
          { command: 'closePull', label: 'Close PR', icon: GitPullRequestClosed, run: () => closePull(id) },
          {
            command: terms.withoutChecks ? 'mergeUnchecked' : 'approve',
            label,
            icon: GitMerge,
            run:
              head !== undefined &&
              !changes.isPending &&
              !obstacle &&
              !isOrdered &&
              (() => merge({ id, head, ...terms })),
          },
        ]}
        version={changes.isPending ? undefined : head}
        changed="A new commit was pushed. The gate and the changes are now those of the new one."
        onDecide={onDecide}
      >
        {obstacle
          ? `It cannot be merged yet. ${obstacle.text}`
          : isOrdered
            ? 'The merge has been asked for already.'
            : gate && <>For {commit} only. A new push needs a new decision.</>}
      </DecisionBar>
    </>
  );
}
