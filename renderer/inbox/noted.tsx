import { createContext, use, useLayoutEffect, useState, type ReactNode } from 'react';
import type { InboxKind } from '../../main/model/inbox.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { useRoute } from '../shell/route.ts';

/** What the operator was shown of the entry in the address. */
interface Noted {
  kind: InboxKind;
  version: string | undefined;
  /** The counts of actions as they stood at the operator's last decision on it. */
  decided?: { revision: number; failures: number };
}

const NotedContext = createContext<[Noted | null, (noted: Noted) => void]>([null, () => {}]);

/** Remembers until the address names another entry, even while this one is away or changes its kind. */
export function NotedProvider({ children }: { children: ReactNode }): ReactNode {
  const { entry } = useRoute();
  const [held, setHeld] = useState({ entry, noted: null as Noted | null });
  if (held.entry !== entry) setHeld({ entry, noted: null });
  return <NotedContext value={[held.noted, (noted) => setHeld({ entry, noted })]}>{children}</NotedContext>;
}

interface Noting {
  noted: Noted | null;
  /** What is no longer as it was noted. */
  change: 'kind' | 'version' | null;
  note: () => void;
  noteDecision: () => void;
}

/** `version` names the evidence on screen, once it is there. */
export function useNoted(kind: InboxKind, version: string | undefined): Noting {
  const [noted, setNoted] = use(NotedContext);
  const { revision, failures, busy } = useItemActions();
  const note = (): void => setNoted({ kind, version });
  // A decision that was cancelled in its dialog, or refused, explains no change.
  const wasDecided = noted?.decided && noted.decided.revision !== revision && noted.decided.failures === failures;
  const isNew =
    noted === null ||
    (noted.kind === kind ? noted.version === undefined && version !== undefined : Boolean(wasDecided) && !busy);
  useLayoutEffect(() => {
    if (isNew) note();
  });
  const isOtherVersion = version !== undefined && version !== noted?.version;
  return {
    noted,
    change: isNew ? null : noted.kind !== kind ? 'kind' : isOtherVersion ? 'version' : null,
    note,
    noteDecision: () => noted && setNoted({ ...noted, decided: { revision, failures } }),
  };
}
