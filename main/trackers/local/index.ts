import type { Git } from '../../git/git.ts';
import type { Clock } from '../../model/time.ts';
import type { Store } from '../../store/store.ts';
import type { Backend } from '../tracker.ts';
import { LocalForge } from './forge.ts';
import { LocalTracker } from './tracker.ts';

/** The embedded tracker: items and pull requests in the store, branches in the repository. */
export function openLocal({ store, git, clock }: { store: Store; git: Git; clock: Clock }): Backend {
  return { tracker: new LocalTracker(store, clock), forge: new LocalForge(store, git) };
}
