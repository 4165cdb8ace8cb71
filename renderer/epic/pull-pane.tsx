import { useQuery } from '@tanstack/react-query';
import { Check, ExternalLink, Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import type { GateView } from '../../main/model/gate.ts';
import { formatId } from '../../main/model/ids.ts';
import { needsPerson } from '../../main/model/inbox.ts';
import { shortSha } from '../../main/model/merging.ts';
import { openLink } from '../actions/desktop.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { boardQuery } from '../board/use-cards.ts';
import { useCommands } from '../commands/use-commands.ts';
import { planMerge } from '../inbox/merge-plan.ts';
import { NotedProvider } from '../inbox/noted.tsx';
import { Code } from '../inbox/sheet.tsx';
import { PullBar } from '../review/pull-bar.tsx';
import { PullChanges, PullGate, PullReview, PullWait } from '../review/pull-evidence.tsx';
import { usePull } from '../review/use-pull.ts';
import { PULL_STATUS } from '../run/outcome.tsx';
import { inboxRoute, navigate } from '../shell/route.ts';
import { IconButton } from '../ui/button.tsx';
import { PaneHeader } from '../ui/frame.tsx';
import { Notice } from '../ui/notice.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { Loaded } from '../ui/states.tsx';

/** A pull request: its gate, its review and its changes, and an approval of the head that they are of. */
export function PullPane({ id }: { id: string }): ReactNode {
  const { approvePull } = useItemActions();
  const card = useQuery({ ...boardQuery, select: (board) => board.find(({ pull }) => pull?.id === id) }).data;
  // A live run's note changes at each of its steps.
  const pull = usePull(id, [card?.pull, card?.run?.live || card?.note]);
  const { query, gate, head, changes, shown } = pull;
  const url = gate?.pull.url ?? null;
  const isOpen = gate?.pull.state === 'open';
  const handlers = {
    openPull: url !== null && (() => openLink(url)),
    showEntry:
      isOpen && card !== undefined && needsPerson(card.lane, card.note) && (() => navigate(inboxRoute(gate.pull.item))),
  };
  useCommands(handlers, 1);
  const canApprove =
    head !== undefined && changes.isSuccess && shown.version !== undefined && isOpen && wouldCount(gate);
  return (
    <section aria-label={`Pull request ${formatId(id)}`} className="flex min-h-0 flex-1 flex-col">
      <PaneHeader id={`PR ${formatId(id)}`} title={gate?.pull.title}>
        <span className="flex-1" />
        {handlers.showEntry && <IconButton icon={Inbox} label="Open in the inbox" onClick={handlers.showEntry} />}
        {handlers.openPull && <IconButton icon={ExternalLink} label="Open on the forge" onClick={handlers.openPull} />}
      </PaneHeader>
      <Scroller className="min-h-0 flex-1 px-5 pb-5">
        <div className="flex flex-col gap-5">
          <Loaded query={query} what="the merge gate">
            {(loaded) => (
              <>
                <p className="text-sm wrap-anywhere text-subtle">
                  <Code>{loaded.pull.branch}</Code> at <Code>{shortSha(loaded.pull.headSha)}</Code> into{' '}
                  <Code>{loaded.base}</Code>
                </p>
                {isOpen ? (
                  <>
                    <PullWait pull={pull} />
                    <PullGate pull={pull} gate={loaded} />
                  </>
                ) : (
                  <Notice {...PULL_STATUS[loaded.pull.state]} word={`It ${PULL_STATUS[loaded.pull.state].word}.`} />
                )}
                <PullReview pull={pull} gate={loaded} />
                <PullChanges pull={pull} />
              </>
            )}
          </Loaded>
        </div>
      </Scroller>
      <NotedProvider>
        {isOpen && (
          <PullBar
            pull={pull}
            kind="merge"
            main={{
              command: 'approve',
              label: gate.needsReapproval ? 'Re-approve' : 'Approve',
              icon: Check,
              run: canApprove && (() => approvePull(id, head)),
            }}
          >
            {explain(gate, Boolean(card?.epic))}
          </PullBar>
        )}
      </NotedProvider>
    </section>
  );
}

/** An approval that comes before a blocking review's READY is lost. */
function wouldCount({ conditions }: GateView): boolean {
  return planMerge(conditions).approve && conditions.every(({ key, state }) => key !== 'review' || state === 'met');
}

function explain(gate: GateView, isOfEpic: boolean): string {
  const { conditions, pull } = gate;
  const { withoutChecks, obstacle } = planMerge(conditions);
  const next = obstacle
    ? `It cannot be merged yet. ${obstacle.text}`
    : !isOfEpic
      ? 'It is merged from the inbox.'
      : withoutChecks
        ? 'No check ran, so the epic will not merge it. You can, from the inbox.'
        : 'The epic merges it at a tick, once the gate is met.';
  return wouldCount(gate) ? `Approves ${shortSha(pull.headSha)} only. ${next}` : next;
}
