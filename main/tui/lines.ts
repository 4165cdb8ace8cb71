import { printable } from '../model/text.ts';

export type Tone = 'strong' | 'muted' | 'good' | 'attention' | 'bad' | 'running' | 'marked';

export interface Span {
  text: string;
  tone?: Tone | undefined;
}

/** One row of the terminal. */
export type Line = Span[];

export function line(text: string, tone?: Tone): Line {
  return [{ text, tone }];
}

/** What a row may hold of anyone's text: no control code, and nothing that moves the cursor. */
export function rowText(text: string): string {
  return printable(text.toWellFormed()).replace(/[\n\t\u2028\u2029]/g, ' ');
}

/**
 * Breaks text into rows that are certain to fit, so that none of it is cut off. Ink wraps only while it lays a page
 * out, which is too late to count the rows, and too slow for an issue of a megabyte.
 */
export function wrap(spans: Span[], columns: number): Line[] {
  let row: Line = [];
  const rows = [row];
  let used = 0;
  const breakRow = (): void => {
    rows.push((row = []));
    used = 0;
  };
  const put = (text: string, tone: Tone | undefined): void => {
    const width = mostColumns(text);
    if (used + width > columns) breakRow();
    const last = row.at(-1);
    if (last && last.tone === tone) last.text += text;
    else row.push({ text, tone });
    used += width;
  };
  for (const { text, tone } of spans) {
    for (const [word] of text.matchAll(/\r?\n|[^\S\n]|\S+/g)) {
      if (word.endsWith('\n')) breakRow();
      else for (const piece of mostColumns(word) > columns ? word : [word]) put(piece, tone);
    }
  }
  return rows;
}

/** No character before U+1100 is wide. Those after it are all given two columns, but for common punctuation. */
function mostColumns(text: string): number {
  return text.replace(/[^\0-\u10FF\u2010-\u2027]/gu, '  ').length;
}
