import { useMemo } from 'react';
import type { Card, Lane } from '../../main/model/views.ts';
import type { BoardCopy, ByLane } from './board-copy.ts';
import { passes, type Filter } from './filter.ts';
import { withPending, type PendingMove } from './moves.ts';

interface Shown {
  /** The open card, whatever the filter. */
  cardOf: (id: string) => Card | undefined;
  queue: Card[];
  shown: ByLane;
  /** The card, open or done, unless the filter hides it. */
  shownCard: (id: string) => Card | undefined;
}

/** The board with the operator's moves and filter applied. A lane is filtered again only when it has changed. */
export function useShown(board: BoardCopy, pending: PendingMove[], done: Card[] | undefined, filter: Filter): Shown {
  const { lanes, moved } = useMemo(() => withPending(board, pending), [board, pending]);
  const sift = useMemo(() => sifter(filter), [filter]);
  const shown = useMemo(() => {
    const all = { ...lanes, done: (done ?? []).filter(({ id }) => !board.get(id)) };
    for (const lane of Object.keys(all) as Lane[]) all[lane] = sift(all[lane]);
    return all;
  }, [board, lanes, done, sift]);
  const cardOf = (id: string): Card | undefined => moved.get(id) ?? board.get(id);
  const shownCard = (id: string): Card | undefined => {
    const card = cardOf(id) ?? shown.done.find((closed) => closed.id === id);
    return card && passes(card, filter) ? card : undefined;
  };
  return { cardOf, queue: lanes.queued, shown, shownCard };
}

function sifter(filter: Filter): (cards: Card[]) => Card[] {
  if (filter.text === '' && filter.priority === undefined) return (cards) => cards;
  const sifted = new WeakMap<Card[], Card[]>();
  return (cards) => {
    const passed = sifted.get(cards) ?? cards.filter((card) => passes(card, filter));
    sifted.set(cards, passed);
    return passed;
  };
}
