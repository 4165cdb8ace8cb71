import { useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import type { Harness } from '../../main/model/run.ts';
import type { SpendReport } from '../../main/model/spend.ts';
import { SECOND } from '../../main/model/time.ts';
import { api, queries } from '../api/client.ts';

const ITEMS_SHOWN = 10;
const SHORTEST_REST_MS = 2 * SECOND;
/** However long the history, refreshing takes at most a twentieth of the engine's time. */
const REST_PER_WORK = 20;

/** The report, read again only once something in it has changed, and then only after a rest. It never syncs. */
export function useReport(harness: Harness, days: number | null): UseQueryResult<SpendReport> {
  const revision = useQuery(queries.spend.pulse.queryOptions({ select: (pulse) => pulse.revision })).data;
  const cache = useQueryClient();
  const last = useRef({ revision: '', restUntil: 0 });
  const query = useQuery({
    queryKey: ['spend report', harness, days],
    staleTime: 'static',
    queryFn: async () => {
      const start = performance.now();
      try {
        last.current.revision = (await cache.fetchQuery(queries.spend.pulse.queryOptions())).revision;
        return await api.spend.report({ harness, days, items: ITEMS_SHOWN, sync: false });
      } finally {
        const end = performance.now();
        last.current.restUntil = end + Math.max(SHORTEST_REST_MS, REST_PER_WORK * (end - start));
      }
    },
  });
  const { isFetching, refetch } = query;
  useEffect(() => {
    if (isFetching || revision === undefined || revision === last.current.revision) return undefined;
    const timer = setTimeout(() => void refetch(), last.current.restUntil - performance.now());
    return () => clearTimeout(timer);
  }, [revision, isFetching, refetch]);
  return query;
}
