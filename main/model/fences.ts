/** The marks of the quotes and list entries that a fence is in, its own mark, and what follows that. */
const OPENING = /^((?:[ \t]{0,40}(?:>|(?:[-*+•]|\d{1,9}[.)])(?=[ \t])(?: \[[ x]\])?)){0,20}[ \t]*)(`{3,}|~{3,})(.*)/is;
const CLOSING = /^ *(`{3,}|~{3,})\s*$/;
const LIST_ENTRY = /^ *(?:[-*+]|\d{1,9}[.)]) +/;

interface Fence {
  mark: string;
  quotes: number;
  /** Counted from its last quote mark. */
  column: number;
  /** Where the text of the list entry that it is in begins, counted alike. */
  margin: number;
}

/** Markdown's lines, with each that is part of a fenced block replaced. A block also ends with its quote or list entry. */
export function withoutFences(lines: string[], replacement: string): string[] {
  let fence: Fence | null = null;
  let margin = 0;
  return lines.map((line) => {
    const inside = fence && withinContainer(line, fence);
    if (fence && inside !== null) {
      const closes = CLOSING.exec(inside)?.[1]?.startsWith(fence.mark);
      if (closes && inside.search(/\S/) <= Math.max(fence.margin + 3, fence.column)) fence = null;
      return replacement;
    }
    margin = marginAfter(line.replace(/^[ \t>]*> ?/, '').replaceAll('\t', '    '), margin);
    fence = opened(line, margin);
    return fence ? replacement : line;
  });
}

function opened(line: string, margin: number): Fence | null {
  const [, lead = '', mark, info = ''] = OPENING.exec(line) ?? [];
  if (mark === undefined || (mark.startsWith('`') && info.includes('`'))) return null;
  const quoted = lead.split(/> ?/);
  const column = (quoted.at(-1) ?? '').replaceAll('\t', '    ').length;
  // So far in, it is indented code, and ends with the indentation.
  const isIndented = column > margin + 3 && quoted.at(-1)?.trim() === '';
  return { mark, quotes: quoted.length - 1, column, margin: isIndented ? margin + 4 : Math.min(margin, column) };
}

function marginAfter(line: string, margin: number): number {
  const indent = line.search(/\S/);
  return LIST_ENTRY.exec(line)?.[0].length ?? (indent === -1 || indent >= margin ? margin : 0);
}

/** The line without the fence's quote marks. Null where it is outside the fence's quote or list entry. */
function withinContainer(line: string, { quotes, margin }: Fence): string | null {
  let rest = line.replaceAll('\t', '    ');
  for (let left = quotes; left > 0; left -= 1) {
    const mark = /^ *> ?/.exec(rest)?.[0];
    if (mark === undefined) return null;
    rest = rest.slice(mark.length);
  }
  const indent = rest.search(/\S/);
  return indent === -1 || indent >= margin ? rest : null;
}
