import { useMemo, useState } from 'react';
import type { Card } from '../../main/model/views.ts';
import type { ByLane } from './board-copy.ts';

export interface Selection {
  /** The card that the keys act on when none is selected. */
  cursor: Card | undefined;
  /** Only cards that are on the board: an action never reaches one that the filter hides. */
  cards: Card[];
  has: (id: string) => boolean;
  point: (id: string) => void;
  toggle: (id: string) => void;
  /** Selects the cards of its lane from the cursor to this one. */
  extend: (card: Card) => void;
  selectLane: (card: Card) => void;
  clear: () => void;
}

/** `find` gives only a card that is shown. */
export function useSelection(shown: ByLane, find: (id: string) => Card | undefined): Selection {
  const [cursor, setCursor] = useState<string | null>(null);
  const [ids, setIds] = useState<ReadonlySet<string>>(new Set());
  const idsOfLane = ({ lane }: Card): string[] => shown[lane].map(({ id }) => id);
  return {
    cursor: cursor === null ? undefined : find(cursor),
    cards: useMemo(
      () => (ids.size === 0 ? [] : Object.values(shown).flatMap((cards) => cards.filter(({ id }) => ids.has(id)))),
      [shown, ids],
    ),
    has: (id) => ids.has(id),
    point: setCursor,
    toggle: (id) => {
      setIds(ids.symmetricDifference(new Set([id])));
      setCursor(id);
    },
    extend: (card) => {
      const lane = idsOfLane(card);
      const to = lane.indexOf(card.id);
      const from = cursor !== null && lane.includes(cursor) ? lane.indexOf(cursor) : to;
      setIds(ids.union(new Set(lane.slice(Math.min(from, to), Math.max(from, to) + 1))));
    },
    selectLane: (card) => setIds(ids.union(new Set(idsOfLane(card)))),
    clear: () => setIds(new Set()),
  };
}
