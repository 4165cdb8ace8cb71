import { useEffect, useState } from 'react';
import type { InboxEntry } from '../../main/model/inbox.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { useCommands } from '../commands/use-commands.ts';
import { redirect, useRoute } from '../shell/route.ts';

interface Cursor {
  selected: InboxEntry | undefined;
  /** The operator has decided the entry in the address, and another is about to take its place. */
  isLeaving: boolean;
  onDecide: () => void;
}

/**
 * The entry in the address. It moves on only after the operator's own decision: if an entry is decided elsewhere, no
 * other slides in under a key that was meant for it.
 */
export function useCursor(all: InboxEntry[], shown: InboxEntry[], wide: boolean): Cursor {
  const { entry: key } = useRoute();
  const { revision } = useItemActions();
  const [decided, setDecided] = useState<{ key: string | undefined; revision: number } | null>(null);
  const [place, setPlace] = useState(0);
  const selected = all.find((entry) => entry.key === key);
  const index = shown.findIndex((entry) => entry.key === key);
  if (index !== -1 && index !== place) setPlace(index);
  if (decided !== null && decided.key !== key) setDecided(null);

  // A decision that was cancelled in its dialog has left the revision as it was.
  const isLeaving = selected === undefined && decided !== null && decided.revision !== revision;
  const next = wide ? shown[isLeaving ? Math.min(place, shown.length - 1) : 0]?.key : undefined;
  useEffect(() => {
    if (isLeaving || (key === undefined && next !== undefined)) redirect({ entry: next });
  }, [isLeaving, key, next]);

  const goTo = (entry: InboxEntry | undefined) => () => entry && redirect({ entry: entry.key, pane: null });
  useCommands({
    down: goTo(index === -1 ? (shown[place] ?? shown.at(-1)) : shown[index + 1]),
    up: goTo(shown[index === -1 ? Math.max(0, place - 1) : index - 1]),
  });
  return { selected, isLeaving, onDecide: () => setDecided({ key, revision }) };
}
