import { Check } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import type { Card } from '../../main/model/views.ts';
import type { Slot } from '../ui/use-held-order.ts';
import { useVirtualList } from '../ui/use-virtual-list.ts';
import { useBoard } from './board-context.ts';
import { CardView } from './card-view.tsx';
import { ROW_PITCH } from './layout.ts';
import { LANE_STATUS } from './looks.ts';
import { labelOf, type Move } from './moves.ts';

export type Row = Slot<Card> | { id: 'drop'; move: Move; card: Card; place: number };

interface LaneListProps {
  rows: Row[];
  dragged: string | undefined;
  empty: string;
  /** The row that the pointer is on, or null once it has left. */
  onPointerRow: (row: number | null) => void;
}

export function LaneList({ rows, dragged, empty, onPointerRow }: LaneListProps): ReactNode {
  const { focus } = useBoard();
  const scroller = useRef<HTMLDivElement>(null);
  const pointerY = useRef<number | null>(null);
  const list = useVirtualList(scroller, {
    count: rows.length,
    estimateSize: () => ROW_PITCH,
    overscan: 4,
  });
  const focused = focus ? rows.findIndex(({ id }) => id === focus.id) : -1;
  useEffect(() => {
    if (focused !== -1) list.scrollToIndex(focused);
  }, [list, focus, focused]);

  useEffect(() => () => onPointerRow(null), [onPointerRow]);

  const track = (clientY: number | null): void => {
    pointerY.current = clientY;
    const element = scroller.current;
    if (clientY === null || element === null) return onPointerRow(null);
    const y = clientY - element.getBoundingClientRect().top + element.scrollTop;
    onPointerRow(Math.max(0, Math.floor(y / ROW_PITCH)));
  };
  return (
    <div
      ref={scroller}
      className="min-h-0 flex-1 overflow-y-auto px-1.25"
      // React also passes on the events of a card's menu, and no leave follows when that closes under the pointer.
      onPointerMove={({ currentTarget, target, clientY }) =>
        track(target instanceof Node && currentTarget.contains(target) ? clientY : null)
      }
      onPointerLeave={() => track(null)}
      onScroll={() => track(pointerY.current)}
    >
      {rows.length === 0 && <p className="px-2.5 py-1 text-sm text-subtle">{empty}</p>}
      <ul className="relative" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const row = rows[index];
          return (
            row && (
              <li key={row.id} className="absolute inset-x-0" style={{ top: start }}>
                <RowView row={row} dragged={dragged} />
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}

function RowView({ row, dragged }: { row: Row; dragged: string | undefined }): ReactNode {
  const { cardOf } = useBoard();
  if ('move' in row) {
    return (
      <div data-drop className="h-22.5 rounded-md border border-dashed border-running bg-running-tint px-2.5 py-2">
        <p className="flex items-center gap-1.5 font-medium text-running">
          <Check />
          {labelOf(row.move, row.card)}
        </p>
        {['mark', 'reorder', 'retry', 'approve'].includes(row.move) && (
          <p className="pl-5 text-xs text-muted">Number {row.place} in line</p>
        )}
      </div>
    );
  }
  if (row.value && row.id !== dragged) return <CardView card={row.value} />;
  const id = formatId(row.id);
  return (
    <div className="grid h-22.5 place-items-center rounded-md border border-dashed border-line-strong text-sm text-subtle">
      {row.value ? `Moving ${id}` : `${id} went to ${LANE_STATUS[cardOf(row.id)?.lane ?? 'done'].word}`}
    </div>
  );
}
