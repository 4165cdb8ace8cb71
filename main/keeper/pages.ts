import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import type { Cursor, Page, RawLine } from '../model/views.ts';

const LF = 0x0a;
const PAGE_ROWS = 200;
/** No more of a file than this is ever held at once. A longer line comes in pieces. */
const WINDOW_BYTES = 1024 * 1024;

export interface Line extends RawLine {
  end: number;
}

export function sizeOf(path: string): number {
  return existsSync(path) ? statSync(path).size : 0;
}

/** One page of a file that may still be growing. Lines that `toRow` gives null for are passed over. */
export function readPage<Row>(path: string, { after, before }: Cursor, toRow: (line: Line) => Row | null): Page<Row> {
  const size = sizeOf(path);
  const forward = after !== undefined;
  const from = Math.min(after ?? before ?? size, size);
  const page: Page<Row> = { rows: [], start: from, end: from, size };
  let isFirst = true;
  for (const line of forward ? linesFrom(path, from, size) : linesBefore(path, from)) {
    if (forward || isFirst) page.end = line.end;
    if (!forward) page.start = line.offset;
    isFirst = false;
    const row = toRow(line);
    if (row !== null) page.rows.push(row);
    if (page.rows.length === PAGE_ROWS || page.end - page.start >= WINDOW_BYTES) break;
  }
  if (!forward) page.rows.reverse();
  return page;
}

/** A last line with no end yet is left for later. */
export function* linesFrom(path: string, start: number, size: number): Generator<Line> {
  for (let offset = start; offset < size;) {
    const window = read(path, offset, Math.min(offset + WINDOW_BYTES, size));
    let at = 0;
    for (let end = window.indexOf(LF); end !== -1; end = window.indexOf(LF, at)) {
      yield { offset: offset + at, end: offset + end + 1, text: window.toString('utf8', at, end) };
      at = end + 1;
    }
    if (at === 0 && window.length < WINDOW_BYTES) return;
    if (at === 0) yield { offset, end: offset + window.length, text: window.toString() };
    offset += at || window.length;
  }
}

function* linesBefore(path: string, before: number): Generator<Line> {
  for (let end = before; end > 0;) {
    const start = Math.max(0, end - WINDOW_BYTES);
    const window = read(path, start, end);
    let to = window.length;
    while (to > 0) {
      const from = to < 2 ? 0 : window.lastIndexOf(LF, to - 2) + 1;
      // The line starts in the window before this one.
      if (from === 0 && start > 0 && to < window.length) break;
      if (window[to - 1] === LF || from === 0) {
        yield { offset: start + from, end: start + to, text: window.toString('utf8', from, to).replace(/\n$/, '') };
      }
      to = from;
    }
    end = start + to;
  }
}

function read(path: string, start: number, end: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(end - start);
    return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, start));
  } finally {
    closeSync(file);
  }
}
