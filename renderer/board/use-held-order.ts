import { useState } from 'react';
import type { Card } from '../../main/model/views.ts';
import { holdOrder, type Slot } from './layout.ts';

/** While `holding`, nothing in the lane changes place, until `revision` says that the operator changed it. */
export function useHeldOrder(cards: Card[], holding: boolean, revision: string): Slot[] {
  const [held, setHeld] = useState<{ order: string[]; revision: string } | null>(null);
  const order = holding && held?.revision === revision ? held.order : null;
  const slots = holdOrder(order ?? [], cards);
  if (holding && order?.length !== slots.length) setHeld({ order: slots.map(({ id }) => id), revision });
  if (!holding && held !== null) setHeld(null);
  return slots;
}
