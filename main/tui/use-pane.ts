import { useState } from 'react';
import type { Sheet } from './detail.ts';
import type { Line } from './lines.ts';

export interface Pane {
  title: string;
  lines: Line[];
  /** How many of the sheet's lines have not been on the screen yet. */
  unread: number;
  page(by: 1 | -1): void;
}

/** A sheet's scrolling. It begins anew whenever `key` changes, which it must when the lines are broken differently. */
export function usePane(sheet: Sheet, height: number, key: string): Pane {
  const fresh = { key, top: null, readTo: 0 };
  const [kept, setKept] = useState<{ key: string; top: number | null; readTo: number }>(fresh);
  const state = kept.key === key ? kept : fresh;
  const pinned = sheet.pinned.slice(0, Math.floor(height / 2));
  const room = height - pinned.length;
  const total = sheet.lines.length;
  const lastTop = Math.max(0, total - room);
  const top = Math.min(state.top ?? (sheet.follows ? lastTop : 0), lastTop);
  const bottom = Math.min(top + room, total);
  const readTo = Math.max(state.readTo, bottom);
  return {
    title: total > room ? `${sheet.title} · ${bottom}/${total}` : sheet.title,
    lines: [...pinned, ...sheet.lines.slice(top, bottom)],
    unread: total - readTo,
    page(by) {
      const next = Math.max(0, top + by * room);
      setKept({ key, readTo, top: sheet.follows && next >= lastTop ? null : next });
    },
  };
}
