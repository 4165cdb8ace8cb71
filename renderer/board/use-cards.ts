import { queryOptions, useQuery, type QueryClient } from '@tanstack/react-query';
import type { Card } from '../../main/model/views.ts';
import { api } from '../api/client.ts';
import { BoardCopy } from './board-copy.ts';

/** It outlives the query, so that a screen that is opened again asks only for what it has missed, and shows nothing old. */
const copies = new WeakMap<QueryClient, { version: string; copy: BoardCopy }>();

export const boardQuery = queryOptions({
  queryKey: ['board'],
  queryFn: async ({ client }): Promise<BoardCopy> => {
    const { version, copy: former = BoardCopy.EMPTY } = copies.get(client) ?? {};
    const changes = await api.items.boardChanges({ since: version });
    const copy = former.with(changes);
    copies.set(client, { version: changes.version, copy });
    return copy;
  },
  structuralSharing: false,
});

/** Undefined until the board is read, and for an item that is not open. */
export function useCard(id: string, enabled = true): Card | undefined {
  return useQuery({ ...boardQuery, enabled, select: (board) => board.get(id) }).data;
}
