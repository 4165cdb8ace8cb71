import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { useItemActions } from '../actions/item-actions.ts';
import { queries } from '../api/client.ts';

/**
 * A query that may ask the tracker, so it is not read at every step of every run: only after a sync, after an action of
 * the operator's, and when `signs` change.
 */
export function useEvidence<Data>(key: string[], read: () => Promise<Data>, signs: unknown[]): UseQueryResult<Data> {
  const { revision, busy } = useItemActions();
  const syncedAt = useQuery(queries.fleet.overview.queryOptions({ select: ({ sync }) => sync.at })).data;
  const query = useQuery({ queryKey: ['evidence', ...key], queryFn: read, staleTime: 'static' });
  const wanted = JSON.stringify([revision, syncedAt, signs]);
  const asked = useRef(wanted);
  const { isFetching, refetch } = query;
  useEffect(() => {
    if (busy || isFetching || asked.current === wanted) return;
    asked.current = wanted;
    void refetch();
  }, [wanted, busy, isFetching, refetch]);
  return query;
}
