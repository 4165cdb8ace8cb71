import {
  GitPullRequest,
  Inbox,
  LockOpen,
  RotateCcw,
  ScanEye,
  SquareTerminal,
  StepForward,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { isAtWork, type EpicView, type NodeView } from '../../main/model/epic.ts';
import { needsPerson } from '../../main/model/inbox.ts';
import { canContinue } from '../../main/model/run.ts';
import type { RunView } from '../../main/model/views.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { allows, labelOf } from '../board/moves.ts';
import { useCard } from '../board/use-cards.ts';
import { Keys } from '../commands/keys.tsx';
import { COMMANDS, type CommandId } from '../commands/registry.ts';
import { useCommands } from '../commands/use-commands.ts';
import { inboxRoute, navigate, runPane } from '../shell/route.ts';
import { Button } from '../ui/button.tsx';
import { keepClearOfToasts } from '../ui/toasts.tsx';
import { releaseNode, retryNode } from './actions.ts';

interface NodeActionsProps {
  epic: EpicView;
  node: NodeView;
  run: RunView | undefined;
}

interface Offer {
  command: CommandId;
  label: string;
  icon: LucideIcon;
  act: () => void;
}

export function NodeActions(props: NodeActionsProps): ReactNode {
  const { decisions, links } = useOffers(props);
  const offers = [...decisions, ...links];
  useCommands(Object.fromEntries(offers.map(({ command, act }) => [command, act])));
  if (offers.length === 0) return null;
  return (
    <div ref={keepClearOfToasts} className="flex shrink-0 flex-wrap gap-2 border-t px-5 py-3">
      {props.node.actions.includes('retry') && (
        <p className="basis-full text-sm text-subtle max-sm:hidden">
          Retry starts a fresh run {props.epic.state === 'on' ? 'at the next tick' : 'once the epic moves again'}.
        </p>
      )}
      {offers.map((offer) => (
        <Button
          key={offer.command}
          variant={offer === decisions[0] ? 'primary' : 'plain'}
          icon={offer.icon}
          className="h-8 grow"
          onClick={offer.act}
          onKeyDown={(event) => event.key === 'Enter' && COMMANDS[offer.command].approves && event.preventDefault()}
        >
          {offer.label}
          <span aria-hidden className="flex max-sm:hidden">
            <Keys of={offer.command} />
          </span>
        </Button>
      ))}
    </div>
  );
}

function useOffers({ epic: { name }, node, run }: NodeActionsProps): Record<'decisions' | 'links', Offer[]> {
  const { id, title, actions, pull } = node;
  const { approve, retry } = useItemActions();
  const mayBeInInbox = node.status === 'held' || (isAtWork(node.status) && node.isStuck);
  const card = useCard(id, mayBeInInbox);
  const showPull = pull !== null && (() => navigate({ pane: { kind: 'pull', id: pull.id } }));
  const showEntry = card !== undefined && needsPerson(card.lane, card.note) && (() => navigate(inboxRoute(id)));
  const kept = run && canContinue(run) && { id, title, run: { id: run.id, caps: run.caps, canContinue: true } };
  // A hold is approved as on the board: for the estimate shown, and a stranger's text only after it has been read.
  const release = (): Offer[] => {
    if (card === undefined) return [];
    const { hold } = card;
    const label = card.note.kind === 'review_held' ? 'Review again' : 'Release';
    if (hold === null) return offer('releaseNode', label, LockOpen, () => releaseNode(name, id));
    return allows(card, 'approve')
      ? offer('releaseNode', labelOf('approve', card), LockOpen, () => approve(id, hold.seen))
      : offer('releaseNode', 'Read and release', LockOpen, showEntry);
  };
  const canRetry = actions.includes('retry');
  const decisions = [
    ...offer(
      'reviewNode',
      node.brief === 're-approve' ? 'Review and re-approve' : 'Review and approve',
      ScanEye,
      actions.includes('approve') && showPull,
    ),
    ...offer('retry', 'Retry', RotateCcw, canRetry && (() => retryNode(name, id))),
    ...offer('continue', 'Continue', StepForward, canRetry && kept && (() => retry([kept], 'continue'))),
    ...(actions.includes('unhold') ? release() : []),
  ];
  const links = [
    ...offer('showRun', 'Open run', SquareTerminal, run && (() => navigate({ pane: runPane(run.id) }))),
    ...offer('openPull', 'Open PR', GitPullRequest, showPull),
    ...offer('showEntry', 'Inbox', Inbox, mayBeInInbox && showEntry),
  ];
  return { decisions, links };
}

function offer(command: CommandId, label: string, icon: LucideIcon, act: (() => void) | false | undefined): Offer[] {
  return act ? [{ command, label, icon, act }] : [];
}
