import { useDroppable } from '@dnd-kit/core';
import { Ban } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Card, Lane as LaneId } from '../../main/model/views.ts';
import { classes } from '../ui/classes.ts';
import { Glyph } from '../ui/status.tsx';
import { useHeldOrder, type Slot } from '../ui/use-held-order.ts';
import { useBoard } from './board-context.ts';
import { LaneList, type Row } from './lane-list.tsx';
import { EMPTY_LANE, LANE_STATUS } from './looks.ts';
import { moveFor, MOVES, placeAmong, type Move } from './moves.ts';
import type { Drag, LaneDropData } from './use-drag.ts';

interface LaneProps {
  lane: LaneId;
  cards: Card[];
  drag: Drag | null;
  open: boolean;
  onOpen: () => void;
  /** Shown instead of the cards while they are loading or cannot be read. */
  placeholder?: ReactNode;
}

export function Lane({ lane, cards, drag, open, onOpen, placeholder }: LaneProps): ReactNode {
  const { revision, filtered, menuFor } = useBoard();
  const [pointerRow, setPointerRow] = useState<number | null>(null);
  const inUse = drag !== null || pointerRow !== null || (menuFor !== null && cards.some(({ id }) => id === menuFor));
  const slots = useHeldOrder(cards, inUse, revision);
  const move = drag && moveFor(drag.card, lane);
  const targeted = move !== null && drag?.over === lane;
  const { rows, before } = targeted ? withDrop(slots, drag.card, move, pointerRow) : { rows: slots };
  const { setNodeRef } = useDroppable({ id: lane, data: { before } satisfies LaneDropData });
  const { word, ...look } = LANE_STATUS[lane];
  const invalid = drag !== null && move === null && drag.card.lane !== lane;
  return (
    <section
      ref={setNodeRef}
      aria-label={word}
      data-invalid={invalid || undefined}
      className={classes(
        'flex flex-col rounded-lg bg-inset inset-ring transition-opacity data-invalid:opacity-50',
        open ? 'min-w-0 flex-1' : 'w-8 shrink-0',
        targeted ? 'inset-ring-edge' : move ? 'inset-ring-line-strong' : 'inset-ring-line/40',
      )}
    >
      {open ? (
        <>
          <div className="flex h-10 shrink-0 items-center gap-2 pr-2 pl-3.5 whitespace-nowrap">
            <Glyph {...look} />
            <h2 className="font-medium">{word}</h2>
            <span className="text-subtle tabular-nums">{cards.length}</span>
            {invalid && <Ban className="mr-1.5 ml-auto size-3 text-muted" />}
            {move && <span className="ml-auto truncate text-xs font-medium text-running">{MOVES[move].label}</span>}
          </div>
          {placeholder ?? (
            <LaneList
              rows={rows}
              dragged={drag?.card.id}
              empty={filtered ? 'Nothing matches.' : EMPTY_LANE[lane]}
              onPointerRow={setPointerRow}
            />
          )}
        </>
      ) : (
        <button
          type="button"
          aria-expanded={false}
          onClick={onOpen}
          className="flex flex-1 flex-col items-center gap-2 rounded-lg pt-3.25 hover:bg-active"
        >
          <Glyph {...look} />
          <span className="text-sm text-subtle tabular-nums">
            {cards.length < 1000 ? cards.length : `${Math.floor(cards.length / 1000)}k`}
          </span>
          <span className="font-medium text-muted [writing-mode:vertical-rl]">
            {word}
            {move && <span className="mt-3 text-running">{MOVES[move].label}</span>}
          </span>
        </button>
      )}
    </section>
  );
}

/** Opens a place for the dragged card: under the pointer for a reorder, and otherwise where it will sort. */
function withDrop(
  slots: Slot<Card>[],
  card: Card,
  move: Move,
  pointerRow: number | null,
): Partial<LaneDropData> & { rows: Row[] } {
  const others = slots.filter(({ id }) => id !== card.id);
  const from = slots.findIndex(({ id }) => id === card.id);
  const sorted = placeAmong(
    others.flatMap((slot) => slot.value ?? []),
    card,
  );
  const index = move === 'reorder' ? Math.min(pointerRow ?? from, others.length) : sorted;
  const before = index === from ? undefined : (others.slice(index).find((slot) => slot.value)?.id ?? null);
  return {
    rows: [...others.slice(0, index), { id: 'drop', move, card, place: index + 1 }, ...others.slice(index)],
    before,
  };
}
