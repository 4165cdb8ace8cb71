import type { Nodes } from 'mdast';
import { fromMarkdown, type Options } from 'mdast-util-from-markdown';
import { normaliseText } from './text.ts';

// The parser recurses, and takes minutes over a few pages of list markers or brackets. So a post is read as if it
// ended where it passes one of these limits. Code and quotes, which is where logs go, count only for the first four.
const MAX_CHARACTERS = 65_536;
const MAX_LINES = 2000;
/** Of quotes and list items. A marker counts as its depth. */
const MAX_NESTING = 1000;
/** Where a line's last such marker may end. */
const MAX_MARKER_COLUMN = 80;
// These two are for the paragraphs that have the handle, or a tag that could hide it.
const MAX_INLINE_CHARACTERS = 16_384;
const MAX_INLINE_MARKS = 500;

const NESTING_MARK = /[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])(?=[ \t]|$))/gy;
const INLINE_MARK = /[*_[\]<]|`+/g;

const without = (constructs: string): Options => ({
  extensions: [{ disable: { null: constructs.split(' ') } }],
});
const BLOCKS_ONLY = without(
  'attention autolink characterEscape characterReference codeText hardBreakEscape htmlText labelEnd labelStartImage labelStartLink',
);
const INLINE_ONLY = without(
  'blockQuote codeFenced codeIndented definition headingAtx htmlFlow list setextUnderline thematicBreak',
);

const COMMENT_OR_TAG = /<!--[^]*?(?:-->|$)|<(\/?)([a-z][a-z\d-]*)(?:"[^"]*"|'[^']*'|[^>])*>?/gi;
const NOT_OWN_WORDS = ['a', 'blockquote', 'code', 'pre', 'script', 'style', 'textarea'];
const HIDING_TAG = new RegExp(`</?(?:${NOT_OWN_WORDS.join('|')})\\b`, 'i');
const BARE_URL_OR_REFERENCE = /(?::\/\/|\bwww\.|\bmailto:)[!-~]*|\[[^[\]]*\]\[[^[\]]*\]/gi;

/** Whether the author's own words mention `handle`, which may be given as `name`, `@name` or `name[bot]`. */
export function mentions(body: string, handle: string): boolean {
  const name = handle.trim().replace(/^@|\[bot\]$/gi, '');
  if (name === '') return false;
  const literal = `@${name.replace(/[^\w]/g, '\\$&')}`;
  const occurs = new RegExp(literal, 'i');
  if (!occurs.test(body)) return false;

  const mention = new RegExp(`(?<![\\w/@])${literal}(?![\\w/@-]|\\.\\w)`, 'i');
  const words = ownWords(outline(affordable(normaliseText(body)), occurs));
  return mention.test(words.replace(BARE_URL_OR_REFERENCE, ' '));
}

function affordable(text: string): string {
  const lines = cut(text, MAX_CHARACTERS).split('\n', MAX_LINES);
  let nesting = 0;
  const end = lines.findIndex((line) => {
    const markers = line.match(NESTING_MARK) ?? [];
    nesting += (markers.length * (markers.length + 1)) / 2;
    return nesting > MAX_NESTING || markers.join('').replaceAll('\t', '    ').length > MAX_MARKER_COLUMN;
  });
  return (end < 0 ? lines : lines.slice(0, end)).join('\n');
}

/** The sign keeps a longer name that is cut short from passing for the handle. A letter could complete the handle. */
function cut(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length)}@`;
}

/** As much HTML as bears on the handle: the author's tags, and the text that is in no Markdown quote, code or link. */
function outline(markdown: string, occurs: RegExp): string {
  const parts: string[] = [];
  let charactersLeft = MAX_INLINE_CHARACTERS;
  let marksLeft = MAX_INLINE_MARKS;
  for (const block of leavesOf(fromMarkdown(markdown, BLOCKS_ONLY))) {
    if (block.type === 'html') parts.push(block.value);
    if (block.type !== 'paragraph' && block.type !== 'heading') continue;
    const source = block.children.map((child) => (child.type === 'text' ? child.value : '\n')).join('');
    if (!occurs.test(source) && !HIDING_TAG.test(source)) continue;
    const marks = [...source.matchAll(INLINE_MARK)];
    const end = Math.min(marks[marksLeft]?.index ?? Infinity, charactersLeft);
    parts.push(flatten(fromMarkdown(cut(source, end), INLINE_ONLY)));
    charactersLeft -= source.length;
    marksLeft -= Math.max(marks.length, 1);
    if (marksLeft < 0 || charactersLeft < 0) break;
  }
  return parts.join('\n');
}

function leavesOf(node: Nodes): Nodes[] {
  const holdsBlocks = node.type === 'root' || node.type === 'list' || node.type === 'listItem';
  return holdsBlocks ? node.children.flatMap(leavesOf) : [node];
}

function flatten(node: Nodes): string {
  if (node.type === 'html') return node.value;
  if (node.type === 'text') return node.value.replaceAll('<', '&lt;');
  if (node.type === 'link' || !('children' in node)) return ' ';
  // A star ends a name, as emphasis does, and does not end a URL.
  return `*${node.children.map(flatten).join('')}*`;
}

function ownWords(html: string): string {
  const depths = new Map<string, number>();
  const words: string[] = [];
  let from = 0;
  const keepUpTo = (end: number): void => {
    if (depths.size === 0) words.push(html.slice(from, end));
  };
  for (const { 0: whole, 1: slash, 2: tag = '', index } of html.matchAll(COMMENT_OR_TAG)) {
    keepUpTo(index);
    from = index + whole.length;
    const name = tag.toLowerCase();
    if (!NOT_OWN_WORDS.includes(name)) continue;
    const depth = (depths.get(name) ?? 0) + (slash ? -1 : 1);
    if (depth > 0) depths.set(name, depth);
    else depths.delete(name);
  }
  keepUpTo(html.length);
  return words.join(' ');
}
