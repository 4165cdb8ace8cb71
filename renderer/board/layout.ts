import type { Card, Lane } from '../../main/model/views.ts';

/** A card's height and the gap under it. */
export const ROW_PITCH = 96;

const RAIL = 32;
const GAP = 6;
const MIN_LANE = 168;
const BY_IMPORTANCE: Lane[] = ['working', 'review', 'queued', 'needs_help', 'held', 'backlog', 'done'];

/** The lanes that stay open in this width, those in `wanted` first. The others collapse to rails, an unused Held first. */
export function openLanes(lanes: Lane[], width: number, wanted: Lane[], hasHolds: boolean): Lane[] {
  const spare = width + GAP - lanes.length * (RAIL + GAP);
  const room = Math.max(1, Math.floor(spare / (MIN_LANE - RAIL)));
  const ranked = BY_IMPORTANCE.filter((lane) => hasHolds || lane !== 'held');
  return [...new Set([...wanted, ...ranked, ...lanes])].filter((lane) => lanes.includes(lane)).slice(0, room);
}

/** The card that a step from `from` reaches. Sideways it keeps its row and skips empty lanes. */
export function stepFrom(columns: Card[][], from: string | null, across: number, down: number): Card | undefined {
  const filled = columns.filter((cards) => cards.length > 0);
  const column = filled.findIndex((cards) => cards.some(({ id }) => id === from));
  if (column === -1) return filled[0]?.[0];
  const row = filled[column]?.findIndex(({ id }) => id === from) ?? 0;
  const cards = filled[column + across];
  return cards?.[Math.min(row + down, cards.length - 1)];
}
