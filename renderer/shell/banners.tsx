import type { UseQueryResult } from '@tanstack/react-query';
import { CirclePause, CircleStop, CircleX, Info, ShieldAlert, TriangleAlert } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { describeProblem } from '../../main/model/problem.ts';
import { plural } from '../../main/model/text.ts';
import type { Overview } from '../../main/model/views.ts';
import { resume, trust } from '../actions/fleet.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { explain } from '../api/problem.ts';
import type { Subscription } from '../api/use-changes.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { Output } from '../ui/output.tsx';

interface BannersProps {
  overview: UseQueryResult<Overview>;
  subscription: Subscription;
}

export function Banners({ overview, subscription }: BannersProps): ReactNode {
  return (
    <div className="max-h-[45%] shrink-0 overflow-y-auto">
      {subscription.problem && (
        <Banner
          tone="failed"
          icon={CircleX}
          word="This window is no longer updating."
          actions={<Button onClick={subscription.reconnect}>Reconnect</Button>}
        >
          {describeProblem(subscription.problem)}
        </Banner>
      )}
      {overview.isError && (
        <Banner
          tone="failed"
          icon={CircleX}
          word="The fleet’s state cannot be read."
          actions={<Button onClick={() => void overview.refetch()}>Try again</Button>}
        >
          {describeProblem(explain(overview.error))}
        </Banner>
      )}
      {overview.data && <FleetBanners {...overview.data} />}
    </div>
  );
}

function Banner(props: ComponentProps<typeof Notice>): ReactNode {
  return <Notice className="border-b px-4" {...props} />;
}

function FleetBanners(overview: Overview): ReactNode {
  const { dispatch, survivors, fault, trusted, trustCovers, problems, refusedWrites, otherDriver } = overview;
  const { resolveWrite } = useItemActions();
  const resumeButton = <Button onClick={resume}>Resume dispatch</Button>;
  return (
    <>
      {dispatch === 'stopped' && (
        <Banner tone="failed" icon={CircleStop} word={survivors ? 'Stopping.' : 'Stopped.'} actions={resumeButton}>
          {survivors !== null && `${plural(survivors, 'process', 'processes')} still alive. `}
          Nothing starts until someone resumes.
        </Banner>
      )}
      {fault && (
        <Banner tone="attention" icon={CirclePause} word="Dispatch paused itself." actions={resumeButton}>
          {describeProblem(fault)}
        </Banner>
      )}
      {!trusted && (
        <Banner
          tone="attention"
          icon={ShieldAlert}
          word="This project is not trusted."
          actions={<Button onClick={trust}>Trust this project</Button>}
        >
          Trusting it lets its settings run commands on this machine.
          {trustCovers.length > 0 && <Output text={trustCovers.join('\n')} className="mt-2 rounded-md border" />}
        </Banner>
      )}
      {problems.map(({ message, fix }) => (
        <Banner key={message} tone="failed" icon={CircleX} word={message}>
          {fix}
        </Banner>
      ))}
      {refusedWrites.map(({ id, item, what, error }) => (
        <Banner
          key={id}
          tone="attention"
          icon={TriangleAlert}
          word={`The tracker refused a write to ${formatId(item)}: ${what}.`}
          actions={
            <>
              <Button onClick={() => resolveWrite(id, 'retry')}>Retry</Button>
              <Button onClick={() => resolveWrite(id, 'drop')}>Drop</Button>
            </>
          }
        >
          {error}
        </Banner>
      ))}
      {otherDriver && (
        <Banner tone="waiting" icon={Info} word="Another process is driving.">
          {otherDriver.command} (process {otherDriver.pid}){' '}
          {otherDriver.startsQueue ? 'starts the work' : 'starts nothing more from the queue'}. This window takes over
          when it ends.
        </Banner>
      )}
    </>
  );
}
