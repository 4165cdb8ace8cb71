import type { HoldView } from './holds.ts';

/** Markdown that a rendered page leaves out or folds away, and that an agent reads all the same. */
const UNSEEN = new RegExp(
  [
    /<!--[\s\S]*?(?:-->|$(?![\s\S]))/,
    /<details\b[\s\S]*?(?:<\/details>|$(?![\s\S]))/,
    /<[a-z/?!][^<>]*>/,
    // Link definitions, the text of images, the titles of links, and what follows a code fence on its line.
    /^ {0,3}\[[^[\]\n]+\]:.*/,
    /!\[[^[\]]+\]/,
    /(?<=\]\([^\s()]{0,2000}) +(?:"[^"\n]*"|'[^'\n]*')/,
    /(?<=^ {0,3}(?:`{3,9}|~{3,9})[\w+-]{0,30}) +\S.*/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gim',
);
const INVISIBLE = /((?:(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])+)/u;
const TAG_BASE = 0xe0000;

/** A text in order, with the parts marked that its reader on a tracker would not see. */
export function revealHidden(text: string): HoldView['rawText'] {
  const parts: HoldView['rawText'] = [];
  const add = (part: string, hidden: boolean): void => {
    for (const piece of revealInvisible(part)) parts.push({ text: piece.text, hidden: hidden || piece.hidden });
  };
  let shownFrom = 0;
  for (const { index, 0: part } of text.matchAll(UNSEEN)) {
    add(text.slice(shownFrom, index), false);
    add(part, true);
    shownFrom = index + part.length;
  }
  add(text.slice(shownFrom), false);
  return parts;
}

/** A text in order, with its control codes and other invisible characters spelled out and marked. */
export function revealInvisible(text: string): HoldView['rawText'] {
  return text
    .split(INVISIBLE)
    .map((piece, index) => (index % 2 === 0 ? { text: piece, hidden: false } : { text: spell(piece), hidden: true }))
    .filter((piece) => piece.text !== '');
}

/** Unicode's tag characters mirror ASCII, and can carry a whole sentence. */
function spell(invisible: string): string {
  const words = Array.from(invisible, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const isTag = code >= TAG_BASE + 0x20 && code < TAG_BASE + 0x7f;
    return isTag ? String.fromCodePoint(code - TAG_BASE) : `U+${code.toString(16).toUpperCase().padStart(4, '0')} `;
  });
  return `⟦${words.join('').trimEnd()}⟧`;
}
