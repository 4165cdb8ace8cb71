import { useSyncExternalStore, type ReactNode } from 'react';
import { SECOND, type Instant } from '../../main/model/time.ts';
import { formatAge } from './format.ts';
import { createStore } from './store.ts';

const clock = createStore(Date.now());
setInterval(() => clock.set(Date.now()), SECOND);

/** How long ago, kept current. */
export function Age({ since }: { since: Instant }): ReactNode {
  return useSyncExternalStore(clock.subscribe, () => formatAge(clock.get() - since));
}
