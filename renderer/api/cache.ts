import { QueryClient } from '@tanstack/react-query';

export function createCache(): QueryClient {
  // The engine is in this app, so calls must not wait for a network, Stop all least of all.
  return new QueryClient({
    defaultOptions: {
      queries: { networkMode: 'always', retry: false, refetchOnWindowFocus: false, gcTime: 0 },
      mutations: { networkMode: 'always', gcTime: 0 },
    },
  });
}

/**
 * Refetches the queries on screen at each change. One that is being fetched is fetched once more afterwards:
 * cancelling it would starve a slow query, and skipping it would miss the last change.
 */
export async function refreshOn(changes: AsyncIterable<unknown>, client: QueryClient): Promise<void> {
  const cache = client.getQueryCache();
  const behind = new WeakSet<object>();
  const catchUp = (): void =>
    void client.refetchQueries({ predicate: (query) => query.state.fetchStatus === 'idle' && behind.delete(query) });
  const unsubscribe = cache.subscribe(({ query }) => {
    if (query.state.fetchStatus === 'idle' && behind.has(query)) queueMicrotask(catchUp);
  });
  try {
    for await (const _ of changes) {
      for (const query of cache.findAll({ type: 'active' })) behind.add(query);
      catchUp();
    }
  } finally {
    unsubscribe();
  }
}
