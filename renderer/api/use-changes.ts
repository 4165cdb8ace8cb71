import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { Problem } from '../../main/model/problem.ts';
import { refreshOn } from './cache.ts';
import { api } from './client.ts';
import { connection, useConnection } from './connection.ts';
import { explain } from './problem.ts';

export interface Subscription {
  problem: Problem | null;
  reconnect: () => void;
}

/** Keeps every query current, but for those whose `staleTime` is `static`. */
export function useChanges(): Subscription {
  const client = useQueryClient();
  const [problem, setProblem] = useState<Problem | null>(null);
  const { state } = useConnection();
  useEffect(() => {
    if (problem !== null || state !== 'open') return undefined;
    const controller = new AbortController();
    api
      .changes(undefined, { signal: controller.signal })
      .then(async (changes) => {
        void client.refetchQueries();
        await refreshOn(changes, client);
      })
      .catch((error: unknown) => {
        // A lost connection has its own banner, and mends itself.
        if (!controller.signal.aborted && connection.get().state === 'open') setProblem(explain(error));
      });
    return () => controller.abort();
  }, [client, problem, state]);
  return { problem, reconnect: () => setProblem(null) };
}
