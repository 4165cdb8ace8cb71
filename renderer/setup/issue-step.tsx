import { useMutation, useQuery } from '@tanstack/react-query';
import { Play, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import type { Card } from '../../main/model/views.ts';
import { resume } from '../actions/fleet.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { queries } from '../api/client.ts';
import { boardQuery } from '../board/use-cards.ts';
import { useCommands } from '../commands/use-commands.ts';
import { BOX, Section } from '../inbox/sheet.tsx';
import { NewIssueDialog } from '../item/new-issue-dialog.tsx';
import { WouldStart } from '../shell/go-live-dialog.tsx';
import { Button } from '../ui/button.tsx';
import { Loaded } from '../ui/states.tsx';
import { report } from '../ui/toasts.tsx';
import { Page } from './page.tsx';

const MAX_LISTED = 6;

export function IssueStep(): ReactNode {
  const board = useQuery(boardQuery);
  const preview = useQuery(queries.fleet.preview.queryOptions({ input: { harness: 'live' } }));
  const isLive = useQuery(queries.fleet.overview.queryOptions()).data?.harness !== 'replay';
  const finish = useMutation(queries.setup.finish.mutationOptions({ onError: report('The set-up did not end') }));
  const [adding, setAdding] = useState(false);
  useCommands({ newIssue: () => setAdding(true) });
  const hasWork = (preview.data?.items.length ?? 0) > 0;
  return (
    <Page
      title="Give it a first issue"
      lead="Start with something small that the tests can prove. An agent takes it in a worktree of its own, and opens a pull request."
      aside={
        <Button variant={hasWork ? 'plain' : 'primary'} icon={Plus} onClick={() => setAdding(true)}>
          Write an issue
        </Button>
      }
      promise={
        isLive
          ? 'Resuming starts agents on the issues that are marked ready. Nothing merges without a person’s approval.'
          : 'The harness is back on replay, so no agent runs until you go live in the header.'
      }
      actions={
        <>
          <Button onClick={() => finish.mutate(undefined)}>Stay paused</Button>
          <Button variant={hasWork ? 'primary' : 'plain'} icon={Play} disabled={!preview.isSuccess} onClick={resume}>
            Resume dispatch
          </Button>
        </>
      }
    >
      <Loaded query={board} what="the issues">
        {({ lanes }) => <OpenIssues cards={[...lanes.backlog, ...lanes.queued].filter(({ epic }) => !epic)} />}
      </Loaded>
      <Section title="When you resume">
        <Loaded query={preview} what="what would start">
          {(data) => <WouldStart {...data} />}
        </Loaded>
      </Section>
      {adding && <NewIssueDialog ready onClose={() => setAdding(false)} />}
    </Page>
  );
}

/** In an order that marking does not change, so that no row moves under the pointer or the focus. */
function OpenIssues({ cards }: { cards: Card[] }): ReactNode {
  const { mark, unmark } = useItemActions();
  const newest = cards.toSorted((a, b) => b.id.localeCompare(a.id, 'en', { numeric: true })).slice(0, MAX_LISTED);
  const more = cards.length - newest.length;
  return (
    <Section title="Open issues" note={more > 0 && `The newest ${newest.length}. The board has ${more} more`}>
      <ul aria-label="Open issues" className={`${BOX} divide-y`}>
        {newest.map(({ id, title, lane }) => {
          const [label, act] = lane === 'queued' ? ['Unmark', unmark] : ['Mark ready', mark];
          return (
            <li key={id} className="flex min-h-10 items-center gap-2 pr-1.5 pl-3.5">
              <span className="text-subtle">{formatId(id)}</span>
              <span className="flex-1 truncate font-medium">{title}</span>
              {lane === 'queued' && <span className="text-sm text-subtle">Queued</span>}
              <Button aria-label={`${label} ${formatId(id)}`} onClick={() => act([id])}>
                {label}
              </Button>
            </li>
          );
        })}
        {cards.length === 0 && <li className="px-3.5 py-6 text-center text-muted">There are none yet.</li>}
      </ul>
    </Section>
  );
}
