import {
  ArrowDown,
  ArrowUp,
  Ban,
  Check,
  Circle,
  CircleCheck,
  CircleDashed,
  CircleSlash,
  ExternalLink,
  FileText,
  GitPullRequest,
  Hand,
  Inbox,
  MessageSquareText,
  Pause,
  Power,
  Repeat,
  RotateCcw,
  Workflow,
  type LucideIcon,
} from 'lucide-react';
import { needsPerson } from '../../main/model/inbox.ts';
import type { Card } from '../../main/model/views.ts';
import { openLink } from '../actions/desktop.ts';
import type { ItemActions } from '../actions/item-actions.ts';
import type { CommandId } from '../commands/registry.ts';
import type { Handlers } from '../commands/use-commands.ts';
import { guide } from '../loop/guidance.ts';
import { epicRoute, inboxRoute, navigate } from '../shell/route.ts';
import { allows, type Move } from './moves.ts';

export interface CardAction {
  command: CommandId;
  icon: LucideIcon;
  run: () => void;
}

/** What can be done to these cards. Each action reaches those of them that it applies to. */
export function actionsFor(cards: Card[], queue: Card[], actions: ItemActions): CardAction[] {
  const able = (move: Move): Card[] => cards.filter((card) => allows(card, move));
  const ids = (move: Move): string[] => able(move).map(({ id }) => id);
  const retry = (): void => {
    if (ids('publish').length > 0) actions.publish(ids('publish'));
    if (ids('retry').length > 0) actions.retry(able('retry'));
  };
  const [only] = cards.length === 1 ? cards : [];
  return [
    // It comes first, so that Enter in a menu just opened approves nothing.
    ...offer(
      'showEntry',
      Inbox,
      only !== undefined && needsPerson(only.lane, only.note) && (() => navigate(inboxRoute(only.id))),
    ),
    ...offer('mark', Circle, ids('mark').length > 0 && (() => actions.mark(ids('mark')))),
    ...offer('unmark', CircleDashed, ids('unmark').length > 0 && (() => actions.unmark(ids('unmark')))),
    ...offer('retry', RotateCcw, ids('retry').length + ids('publish').length > 0 && retry),
    ...(only ? actionsForOne(only, queue, actions) : []),
  ];
}

function actionsForOne(card: Card, queue: Card[], actions: ItemActions): CardAction[] {
  const { id, pull, hold, loop, epic, claim } = card;
  const place = card.lane === 'queued' ? queue.findIndex((other) => other.id === id) : -1;
  const moveBefore = (index: number) => () => actions.reorder(id, queue[index]?.id ?? null);
  const url = pull?.url ?? null;
  // After a rejected pull request nothing was done, and what depends on the issue must stay blocked.
  const closeAs = card.note.kind === 'unchanged' ? 'completed' : card.note.kind === 'asking' ? 'not_planned' : null;
  return [
    ...offer('approve', Check, hold !== null && allows(card, 'approve') && (() => actions.approve(id, hold.seen))),
    ...offer('deny', Ban, allows(card, 'deny') && (() => actions.deny(id))),
    ...offer('takeOverItem', Hand, claim !== null && (() => actions.takeOver(id, claim))),
    ...loopActionsFor(card, actions),
    ...offer('earlier', ArrowUp, place > 0 && moveBefore(place - 1)),
    ...offer('later', ArrowDown, place !== -1 && place < queue.length - 1 && moveBefore(place + 2)),
    ...offer(
      'kill',
      Power,
      (allows(card, 'kill') || (card.lane === 'review' && card.run?.live === true)) && (() => actions.kill(card)),
    ),
    ...offer(
      'readyPull',
      GitPullRequest,
      pull?.draft === true && !card.run?.live && !loop && (() => actions.readyPull(pull.id)),
    ),
    ...offer(
      'showPull',
      GitPullRequest,
      pull?.draft === false && (() => navigate({ pane: { kind: 'pull', id: pull.id } })),
    ),
    ...offer('openPull', ExternalLink, url !== null && (() => openLink(url))),
    ...offer('closeItem', CircleCheck, closeAs !== null && (() => actions.closeItem(id, closeAs))),
    ...offer('showEpic', Workflow, epic !== null && (() => navigate(epicRoute(epic, id)))),
    ...offer('showItem', FileText, () => navigate({ pane: { kind: 'item', id } })),
  ];
}

export function loopActionsFor(card: Card, actions: ItemActions): CardAction[] {
  const { id, loop } = card;
  const canStart = !loop && (['mark', 'reorder', 'retry'] as const).some((move) => allows(card, move));
  const open = loop?.id ?? null;
  const canPause = loop?.status === 'pursuing' && !loop.isPausing;
  return [
    ...offer('startLoop', Repeat, canStart && (() => actions.startLoop(card))),
    ...offer('pauseLoop', Pause, open !== null && canPause && (() => actions.pauseLoop(open))),
    ...offer('guide', MessageSquareText, allows(card, 'guide') && (() => guide(id))),
    ...offer('closeLoop', CircleSlash, open !== null && allows(card, 'guide') && (() => actions.closeLoop(open, id))),
  ];
}

export function handlersOf(offered: CardAction[]): Handlers {
  return Object.fromEntries(offered.map(({ command, run }) => [command, run]));
}

function offer(command: CommandId, icon: LucideIcon, run: (() => void) | false): CardAction[] {
  return run ? [{ command, icon, run }] : [];
}
