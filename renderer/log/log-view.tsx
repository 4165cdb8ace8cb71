import { ArrowDownToLine, ArrowUpToLine, ScrollText } from 'lucide-react';
import { useCallback, useEffect, useLayoutEffect, useRef, useState, useSyncExternalStore, type ReactNode } from 'react';
import { useCommands } from '../commands/use-commands.ts';
import { Button } from '../ui/button.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { Empty, Failure, Loading } from '../ui/states.tsx';
import { useVirtualList } from '../ui/use-virtual-list.ts';
import type { LogWindow, Placed } from './log-window.ts';

/** How near an end of the window the view comes before more is read. */
const MARGIN_ROWS = 15;
const AT_BOTTOM_PX = 8;

interface LogViewProps<Row extends Placed> {
  log: LogWindow<Row>;
  label: string;
  empty: string;
  /** Changes whenever the log may have grown. */
  version: unknown;
  /** The offset of a row to scroll to. */
  sought?: { offset: number } | null;
  children: (row: Row, previous: Row | undefined) => ReactNode;
}

export function LogView<Row extends Placed>(props: LogViewProps<Row>): ReactNode {
  const { log, label, empty, version, sought, children } = props;
  const { rows, start, end, size, loaded, following, error } = useSyncExternalStore(log.state.subscribe, log.state.get);
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const list = useVirtualList(scroller, {
    count: rows.length,
    getItemKey: useCallback((index: number) => rows[index]?.offset ?? -1, [rows]),
    estimateSize: () => 32,
    anchorTo: 'end',
    overscan: 8,
    paddingStart: 10,
    paddingEnd: 14,
  });
  const items = list.getVirtualItems();
  const height = list.getTotalSize();
  const viewport = list.scrollRect?.height;

  useEffect(() => void log.refresh(), [log, version]);
  const [rewound, setRewound] = useState<object | null>(null);
  const rewind = (): void => void log.reveal(0).then(() => setRewound({}));
  useCommands({ follow: !following && (() => void log.follow()), rewind: rows.length > 0 && rewind });
  useLayoutEffect(() => {
    if (rewound) list.scrollToOffset(0);
  }, [list, rewound]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!following || element === null) return;
    element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
  }, [following, height, viewport, rows]);

  const nearStart = (items[0]?.index ?? 0) < MARGIN_ROWS && (!following || rows.length < 4 * MARGIN_ROWS);
  const nearEnd = !following && (items.at(-1)?.index ?? 0) >= rows.length - MARGIN_ROWS;
  useEffect(() => {
    if (nearStart && start > 0) void log.earlier();
  }, [log, nearStart, start]);
  useEffect(() => {
    if (nearEnd && end < size) void log.later();
  }, [log, nearEnd, end, size]);

  const shownSought = useRef(sought);
  useEffect(() => {
    const index = rows.findIndex(({ offset }) => offset === sought?.offset);
    if (index === -1 || shownSought.current === sought) return;
    shownSought.current = sought;
    list.scrollToIndex(index, { align: 'center' });
  }, [list, rows, sought]);

  const onScroll = ({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void => {
    const atBottom = scrollHeight - scrollTop - clientHeight <= AT_BOTTOM_PX;
    if (atBottom && end >= size && scrollTop > lastTop.current) log.setFollowing(true);
    if (!atBottom && scrollTop < lastTop.current) log.setFollowing(false);
    lastTop.current = scrollTop;
  };

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      {error !== null && <Failure error={error} onRetry={() => void log.refresh()} />}
      <Scroller
        ref={scroller}
        role="log"
        aria-live="off"
        aria-label={label}
        onScroll={(event) => onScroll(event.currentTarget)}
        className="flex min-h-0 flex-1 flex-col [overflow-anchor:none]"
      >
        {!loaded && error === null && <Loading what="the log" />}
        {loaded && rows.length === 0 && <Empty icon={ScrollText} title={empty} />}
        <div className="relative shrink-0" style={{ height }}>
          {items.map(({ index, key, start: top }) => {
            const row = rows[index];
            return (
              <div
                key={key}
                ref={list.measureElement}
                data-index={index}
                className="absolute inset-x-5"
                style={{ top }}
              >
                {row && children(row, rows[index - 1])}
              </div>
            );
          })}
        </div>
      </Scroller>
      {!following && (
        <div className="absolute right-5 bottom-3 flex gap-2">
          {(start > 0 || (items[0]?.index ?? 0) > 0) && (
            <Button icon={ArrowUpToLine} onClick={rewind}>
              Jump to start
            </Button>
          )}
          <Button icon={ArrowDownToLine} onClick={() => void log.follow()}>
            Jump to latest
          </Button>
        </div>
      )}
    </div>
  );
}
