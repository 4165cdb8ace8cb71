import { useSyncExternalStore } from 'react';
import type { Instant } from '../../main/model/time.ts';
import { createStore } from '../ui/store.ts';
import { IN_WINDOW } from './host.ts';

export interface Connection {
  /** `refused`: the server answers, and does not accept this browser's secret. */
  state: 'connecting' | 'open' | 'lost' | 'refused';
  /** When the server was last heard, where the connection has been lost since. */
  heardAt: Instant | null;
}

export const connection = createStore<Connection>({ state: IN_WINDOW ? 'open' : 'connecting', heardAt: null });

export function useConnection(): Connection {
  return useSyncExternalStore(connection.subscribe, connection.get);
}
