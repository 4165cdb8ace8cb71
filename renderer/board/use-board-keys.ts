import type { Card } from '../../main/model/views.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { useCommands, type Handlers } from '../commands/use-commands.ts';
import { navigate, paneOf, useRoute } from '../shell/route.ts';
import type { BoardState } from './board-context.ts';
import { actionsFor } from './card-actions.ts';
import { stepFrom } from './layout.ts';

/** Keys act on the selection; without one, on the card of the open pane, or else on the card at the cursor. */
export function useBoardKeys(board: BoardState, columns: Card[][], focusCard: (id: string) => void): void {
  const { selection, opened, queue, setMenuFor } = board;
  const { pane } = useRoute();
  const current = pane === null ? selection.cursor : opened;
  const step = (across: number, down: number) => () => {
    const card = stepFrom(columns, current?.id ?? null, across, down);
    if (card === undefined) return;
    selection.point(card.id);
    focusCard(card.id);
    if (pane !== null) navigate({ pane: paneOf(card) });
  };
  const subjects = selection.cards.length > 0 ? selection.cards : current ? [current] : [];
  const handlers: Handlers = {
    down: step(0, 1),
    up: step(0, -1),
    left: step(-1, 0),
    right: step(1, 0),
    select: current && (() => selection.toggle(current.id)),
    selectLane: current && (() => selection.selectLane(current)),
    cardMenu: current && (() => setMenuFor(current.id)),
    close: selection.cards.length > 0 && selection.clear,
  };
  for (const { command, run } of actionsFor(subjects, queue, useItemActions())) handlers[command] = run;
  if (subjects[0]?.lane === 'held') handlers.approve ??= handlers.showEntry;
  useCommands(handlers, selection.cards.length > 0 ? 2 : 0);
}
