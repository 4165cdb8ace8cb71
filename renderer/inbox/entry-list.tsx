import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import type { InboxEntry } from '../../main/model/inbox.ts';
import { hrefOf } from '../shell/route.ts';
import { Age } from '../ui/age.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { Glyph, TEXT } from '../ui/status.tsx';
import { useHeldOrder } from '../ui/use-held-order.ts';
import { useVirtualList } from '../ui/use-virtual-list.ts';
import { statusOf } from './looks.ts';

const ROW_HEIGHT = 80;

interface EntryListProps {
  entries: InboxEntry[];
  selected: string | undefined;
  /** Changes with the filter. */
  revision: string;
}

export function EntryList({ entries, selected, revision }: EntryListProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState(false);
  const slots = useHeldOrder(
    entries.map((entry) => ({ id: entry.key, entry })),
    pointed,
    revision,
  );
  const list = useVirtualList(scroller, { count: slots.length, estimateSize: () => ROW_HEIGHT, overscan: 6 });
  const reveal = useEffectEvent((key: string | undefined) => {
    const index = slots.findIndex(({ id }) => id === key);
    if (index !== -1) list.scrollToIndex(index);
  });
  useEffect(() => reveal(selected), [selected]);
  return (
    <Scroller
      ref={scroller}
      className="min-h-0 flex-1"
      onPointerMove={({ pointerType }) => setPointed(pointerType !== 'touch')}
      onPointerLeave={() => setPointed(false)}
    >
      <ul className="relative" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const slot = slots[index];
          return (
            slot && (
              <li key={slot.id} className="absolute inset-x-0 grid border-b" style={{ top: start, height: ROW_HEIGHT }}>
                {slot.value ? (
                  <Row entry={slot.value.entry} current={slot.id === selected} />
                ) : (
                  <span className="m-auto text-sm text-subtle">No longer waiting</span>
                )}
              </li>
            )
          );
        })}
      </ul>
    </Scroller>
  );
}

function Row({ entry, current }: { entry: InboxEntry; current: boolean }): ReactNode {
  const { key, kind, item, title, summary, since } = entry;
  const { word, ...look } = statusOf(kind);
  return (
    <a
      href={hrefOf({ screen: 'inbox', entry: key, pane: null })}
      draggable={false}
      aria-current={current}
      className="flex min-w-0 gap-2 border-l-2 border-transparent pt-2.5 pr-4 pl-3.5 -outline-offset-2 hover:bg-inset aria-[current=true]:border-fg aria-[current=true]:bg-active"
    >
      <Glyph {...look} className="mt-0.5" />
      <span className="flex min-w-0 flex-1 flex-col gap-px">
        <span className="flex justify-between text-sm">
          <span className={`font-medium ${TEXT[look.tone]}`}>{word}</span>
          <span className="text-subtle tabular-nums">
            <Age since={since} />
          </span>
        </span>
        <span className="truncate font-medium">
          <span className="font-normal text-subtle">{formatId(item)}</span> {title}
        </span>
        <span className="truncate text-sm text-muted">{summary}</span>
      </span>
    </a>
  );
}
