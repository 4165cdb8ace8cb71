import { createContext, use } from 'react';
import type { Card } from '../../main/model/views.ts';
import type { Selection } from './use-selection.ts';

export interface BoardState {
  /** An open card, whatever the filter. */
  cardOf: (id: string) => Card | undefined;
  queue: Card[];
  selection: Selection;
  /** The card whose pane is open. */
  opened: Card | undefined;
  /** Changes when the operator does something that may reorder the lanes. */
  revision: string;
  filtered: boolean;
  /** The card that the keyboard last moved to. It is a new object for each move. */
  focus: { id: string } | null;
  onFocused: () => void;
  menuFor: string | null;
  setMenuFor: (id: string | null) => void;
}

export const BoardContext = createContext<BoardState | null>(null);

export function useBoard(): BoardState {
  const board = use(BoardContext);
  if (board === null) throw new Error('A part of the board is used outside it.');
  return board;
}
