import { compareIds } from '../../main/model/ids.ts';
import { formatMoney } from '../../main/model/money.ts';
import type { Card, Lane } from '../../main/model/views.ts';
import type { BoardCopy, ByLane } from './board-copy.ts';

export type Move =
  'mark' | 'unmark' | 'reorder' | 'retry' | 'guide' | 'publish' | 'kill' | 'approve' | 'inspect' | 'deny';

/** `label` names the action on its target; `verb` completes "Drop on Queued to". */
export const MOVES: Record<Move, { label: string; verb: string }> = {
  mark: { label: 'Mark ready', verb: 'mark it ready' },
  unmark: { label: 'Unmark', verb: 'unmark it' },
  reorder: { label: 'Reorder', verb: 'reorder it' },
  retry: { label: 'Retry', verb: 'retry it' },
  guide: { label: 'Guide and resume', verb: 'guide and resume its loop' },
  publish: { label: 'Publish', verb: 'retry publishing' },
  kill: { label: 'Kill run', verb: 'kill its run' },
  approve: { label: 'Approve', verb: 'approve its estimate' },
  inspect: { label: 'See why it is held', verb: 'see why it is held' },
  deny: { label: 'Deny', verb: 'deny it' },
};

/** An approval names the estimate that it is for. */
export function labelOf(move: Move, { hold }: Card): string {
  const estimate = move === 'approve' ? (hold?.estimateMicros ?? null) : null;
  return estimate === null ? MOVES[move].label : `Approve ${formatMoney(estimate)}`;
}

export const DROP_LANES = ['queued', 'backlog'] as const;

/** What dropping the card on a lane does, if anything. */
export function moveFor({ lane, note, run, hold, loop }: Card, to: Lane): Move | null {
  if (to === 'queued') {
    if (note.kind === 'unpublished') return 'publish';
    // Another round is asked for beside the commit that it is for.
    if (note.kind === 'review_held') return 'inspect';
    if (lane === 'backlog') return 'mark';
    if (lane === 'queued') return 'reorder';
    if (lane === 'needs_help') return loop ? 'guide' : 'retry';
    // A card has room for an estimate, but not for a stranger's text or a possible secret.
    if (lane === 'held')
      return hold?.kinds.every((kind) => kind === 'cost' || kind === 'labelled') ? 'approve' : 'inspect';
  }
  if (to === 'backlog') {
    if (lane === 'queued') return 'unmark';
    if (lane === 'held') return 'deny';
    if (lane === 'working' && run?.live) return 'kill';
  }
  return null;
}

export function allows(card: Card, move: Move): boolean {
  return DROP_LANES.some((lane) => moveFor(card, lane) === move);
}

export interface PendingMove {
  id: string;
  lane: Lane;
  text: string;
  /** The card that it lands in front of; null is last. Left out, its priority decides. */
  before?: string | null;
}

/** The index among `cards` that the card's priority and age would give it. */
export function placeAmong(cards: Card[], card: Card): number {
  const rank = ({ priority }: Card): number => priority ?? Number.MAX_SAFE_INTEGER;
  const index = cards.findIndex((other) => (rank(other) - rank(card) || compareIds(other.id, card.id)) > 0);
  return index === -1 ? cards.length : index;
}

/** The lanes as they will be once the moves have been made, and the cards that have moved. */
export function withPending(board: BoardCopy, moves: PendingMove[]): { lanes: ByLane; moved: Map<string, Card> } {
  const [lanes, moved] = [{ ...board.lanes }, new Map<string, Card>()];
  const own = (lane: Lane): Card[] =>
    lanes[lane] === board.lanes[lane] ? (lanes[lane] = [...lanes[lane]]) : lanes[lane];
  for (const { id, lane, text, before } of moves) {
    const card = moved.get(id) ?? board.get(id);
    if (card === undefined) continue;
    own(card.lane).splice(lanes[card.lane].indexOf(card), 1);
    const others = own(lane);
    const index = before === undefined ? placeAmong(others, card) : others.findIndex((other) => other.id === before);
    const shown: Card = { ...card, lane, note: { kind: 'waiting', text } };
    others.splice(index === -1 ? others.length : index, 0, shown);
    moved.set(id, shown);
  }
  return { lanes, moved };
}
