import { useMemo, useState } from 'react';

/** A place in a list. Without a value it is the gap that one has left. */
export interface Slot<Value> {
  id: string;
  value: Value | undefined;
}

/** Keeps every value of `order` in its place: newcomers go last, and one that has left leaves a gap. */
export function holdOrder<Value extends { id: string }>(order: string[], values: Value[]): Slot<Value>[] {
  const byId = new Map(values.map((value) => [value.id, value]));
  return [...new Set([...order, ...byId.keys()])].map((id) => ({ id, value: byId.get(id) }));
}

/** While `holding`, nothing in the list changes place, until `revision` says that the operator changed it. */
export function useHeldOrder<Value extends { id: string }>(
  values: Value[],
  holding: boolean,
  revision: string,
): Slot<Value>[] {
  const [held, setHeld] = useState<{ slots: Slot<Value>[]; values: Value[]; revision: string } | null>(null);
  const free = useMemo(() => values.map((value) => ({ id: value.id, value })), [values]);
  const kept = holding && held?.revision === revision ? held : null;
  // Taking hold costs nothing, and the order is worked out only when the values change.
  const slots = useMemo(() => {
    if (kept === null) return free;
    return kept.values === values
      ? kept.slots
      : holdOrder(
          kept.slots.map(({ id }) => id),
          values,
        );
  }, [kept, values, free]);
  if (holding && kept?.slots.length !== slots.length) setHeld({ slots, values, revision });
  if (!holding && held !== null) setHeld(null);
  return slots;
}
