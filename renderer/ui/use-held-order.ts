import { useState } from 'react';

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
  const [held, setHeld] = useState<{ order: string[]; revision: string } | null>(null);
  const order = holding && held?.revision === revision ? held.order : null;
  const slots = holdOrder(order ?? [], values);
  if (holding && order?.length !== slots.length) setHeld({ order: slots.map(({ id }) => id), revision });
  if (!holding && held !== null) setHeld(null);
  return slots;
}
