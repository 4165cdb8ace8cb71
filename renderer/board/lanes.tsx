import { DndContext, DragOverlay } from '@dnd-kit/core';
import { Check } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Card, Lane as LaneId } from '../../main/model/views.ts';
import { useWidth } from '../ui/use-width.ts';
import { useBoard } from './board-context.ts';
import { BoardFooter } from './board-footer.tsx';
import { CARD_BOX, CardFace } from './card-face.tsx';
import { Lane } from './lane.tsx';
import { openLanes } from './layout.ts';
import { labelOf, moveFor } from './moves.ts';
import { useDrag, type Drag } from './use-drag.ts';
import { useWantedLanes } from './use-wanted-lanes.ts';

export interface Column {
  lane: LaneId;
  cards: Card[];
  placeholder?: ReactNode;
}

// The lanes must see the pointer through the card that is being carried.
const OVERLAY_STYLE = { pointerEvents: 'none' } as const;

export function Lanes({ columns }: { columns: Column[] }): ReactNode {
  const { cardOf, opened, selection } = useBoard();
  const { drag, context } = useDrag(cardOf);
  const [measure, width] = useWidth();
  const lanes = columns.map(({ lane }) => lane);

  const { wanted, want } = useWantedLanes(opened?.lane ?? selection.cursor?.lane, lanes.includes('done'));
  // It stays set, or deciding the last hold would shift the lanes under the pointer.
  const [hadHolds, setHadHolds] = useState(false);
  if (!hadHolds && columns.some(({ lane, cards }) => lane === 'held' && cards.length > 0)) setHadHolds(true);
  const open = openLanes(lanes, width, wanted, hadHolds);

  return (
    <DndContext {...context}>
      <div
        ref={measure}
        data-dragging={drag?.card.id}
        className="mx-3 mb-3 flex min-h-0 flex-1 gap-1.5 data-dragging:**:cursor-grabbing"
      >
        {columns.map((column) => (
          <Lane
            key={column.lane}
            {...column}
            drag={drag}
            open={open.includes(column.lane)}
            onOpen={() => want(column.lane)}
          />
        ))}
      </div>
      <BoardFooter drag={drag} />
      <DragOverlay dropAnimation={null} style={OVERLAY_STYLE}>
        {drag && <Carried {...drag} />}
      </DragOverlay>
    </DndContext>
  );
}

function Carried({ card, over }: Drag): ReactNode {
  const move = over && moveFor(card, over);
  return (
    <div className={`${CARD_BOX} relative rotate-[1.5deg] border-edge bg-active shadow-lift`}>
      {move && (
        <span className="absolute -top-3.5 right-2 flex h-5 items-center gap-1 rounded-full bg-primary pr-2 pl-1.5 text-xs font-semibold whitespace-nowrap text-on-primary">
          <Check className="size-3" />
          {labelOf(move, card)}
        </span>
      )}
      <CardFace card={card} />
    </div>
  );
}
