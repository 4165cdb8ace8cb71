import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { Problem } from '../../main/model/problem.ts';
import { refreshOn } from './cache.ts';
import { api } from './client.ts';
import { explain } from './problem.ts';

export interface Subscription {
  problem: Problem | null;
  reconnect: () => void;
}

/** Keeps every query current, but for those whose `staleTime` is `static`. */
export function useChanges(): Subscription {
  const client = useQueryClient();
  const [problem, setProblem] = useState<Problem | null>(null);
  useEffect(() => {
    if (problem !== null) return undefined;
    const controller = new AbortController();
    api
      .changes(undefined, { signal: controller.signal })
      .then(async (changes) => {
        void client.refetchQueries();
        await refreshOn(changes, client);
      })
      .catch((error: unknown) => {
        if (!controller.signal.aborted) setProblem(explain(error));
      });
    return () => controller.abort();
  }, [client, problem]);
  return { problem, reconnect: () => setProblem(null) };
}
