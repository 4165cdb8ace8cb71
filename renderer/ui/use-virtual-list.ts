import { useVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import type { RefObject } from 'react';

type Options = Omit<Parameters<typeof useVirtualizer<HTMLDivElement, Element>>[0], 'getScrollElement'>;

export function useVirtualList(
  scroller: RefObject<HTMLDivElement | null>,
  options: Options,
): Virtualizer<HTMLDivElement, Element> {
  // oxlint-disable-next-line react/incompatible-library -- It warns of the React Compiler, which is not in use.
  return useVirtualizer({ ...options, getScrollElement: () => scroller.current });
}
