import { ArrowLeft, CircleCheck, ExternalLink, FileText, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import type { InboxEntry } from '../../main/model/inbox.ts';
import { openLink } from '../actions/desktop.ts';
import { LANE_STATUS } from '../board/looks.ts';
import { useCard } from '../board/use-cards.ts';
import { useCommands } from '../commands/use-commands.ts';
import { navigate, redirect, runPane } from '../shell/route.ts';
import { Age } from '../ui/age.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { Empty } from '../ui/states.tsx';
import { Pill } from '../ui/status.tsx';
import { HelpCase, WriteCase } from './help-case.tsx';
import { HoldCase } from './hold-case.tsx';
import { statusOf } from './looks.ts';
import { LoopCase } from './loop-case.tsx';
import { MergeCase } from './merge-case.tsx';
import { ReviewCase } from './review-case.tsx';
import type { CaseProps } from './sheet.tsx';

const WORDY = '@max-xl:sr-only';

function backToList(): void {
  redirect({ entry: undefined, pane: null });
}

/** `alone` where the list is out of sight. */
export function Detail({ alone, ...props }: CaseProps & { alone: boolean }): ReactNode {
  const { kind, group, item, since, card, write } = props.entry;
  const [run, pull] = [card?.run, card?.pull];
  const url = pull?.url ?? null;
  const handlers = {
    showItem: () => navigate({ pane: { kind: 'item', id: item } }),
    showRun: run ? () => navigate({ pane: runPane(run.id) }) : undefined,
    openPull: url === null ? undefined : () => openLink(url),
  };
  useCommands(handlers);
  return (
    <>
      <div className="flex h-12 shrink-0 items-center gap-2 border-b px-2 whitespace-nowrap @xl:px-7">
        {alone && <IconButton icon={ArrowLeft} label="Back to the inbox" className="@xl:-ml-2" onClick={backToList} />}
        <Pill {...statusOf(kind)} />
        <span className="mr-auto truncate text-sm text-subtle tabular-nums">
          <span className={WORDY}>Waiting</span> <Age since={since} />
        </span>
        <Button variant="quiet" icon={FileText} title="View issue" onClick={handlers.showItem}>
          <span className={WORDY}>View issue</span>
        </Button>
        {handlers.showRun && (
          <Button variant="quiet" icon={SquareTerminal} title="View run" onClick={handlers.showRun}>
            <span className={WORDY}>View run</span>
          </Button>
        )}
        {pull && handlers.openPull && (
          <Button icon={ExternalLink} onClick={handlers.openPull}>
            <span className={WORDY}>Open PR {formatId(pull.id)}</span>
          </Button>
        )}
      </div>
      {write ? (
        <WriteCase {...props} write={write} />
      ) : group === 'approval' ? (
        <HoldCase {...props} />
      ) : group === 'merge' && pull ? (
        <MergeCase {...props} pull={pull.id} />
      ) : kind === 'review' && pull ? (
        <ReviewCase {...props} pull={pull.id} />
      ) : kind === 'loop' ? (
        <LoopCase {...props} />
      ) : (
        <HelpCase {...props} />
      )}
    </>
  );
}

/** What an address shows once its entry has gone. */
export function Departed({ entry }: { entry: InboxEntry['key'] }): ReactNode {
  const card = useCard(entry.replace(/^item-/, ''), entry.startsWith('item-'));
  return (
    <Empty icon={CircleCheck} title="This is not waiting for you now">
      <p className="wrap-anywhere">
        {card
          ? `${formatId(card.id)} is in ${LANE_STATUS[card.lane].word}: ${card.note.text}`
          : 'It was decided or closed elsewhere.'}
      </p>
      <Button onClick={backToList}>Back to the inbox</Button>
    </Empty>
  );
}
