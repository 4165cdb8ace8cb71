import type { SpendTable } from '../../model/spend-words.ts';
import { defuse } from '../../model/text.ts';
import type { Outline } from './outline.ts';

const ENTITIES: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;' };

export function reportMarkdown({ title, figures, notes, tables }: Outline): string {
  const blocks = [
    `# ${title}`,
    figures.map(([label, value]) => `- ${label}: **${value}**`).join('\n'),
    ...notes.map((note) => `> ${escape(note)}`),
    ...tables.flatMap((table) => [`## ${table.title}`, grid(table)]),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function grid({ columns, textColumns, rows }: SpendTable): string {
  const rule = columns.map((_, index) => (index < textColumns ? '---' : '---:'));
  const body = rows.map(({ cells }) => cells.map((cell, index) => (index < textColumns ? escape(cell) : cell)));
  return [columns, rule, ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** A report gets pasted into issues, where a title must not mention anyone or close anything either. */
function escape(text: string): string {
  return defuse(text).replace(/[<>&\\`*_[\]|~$]/g, (mark) => ENTITIES[mark] ?? `\\${mark}`);
}
