import { parseReference, qualify } from './ids.ts';
import type { Item, KnownItem } from './item.ts';
import { normaliseText } from './text.ts';

const PHRASE = /(?<![a-z])(?:depends[ -]+on|blocked[ -]+by)(?![a-z])/gi;
const MARKER = /<!--\s*(?:kew|signalbox):depends\b([^>]*?)-->/gi;
const LIST_ENTRY = /^\s*(?:[-*+]|\d+[.)])\s+(?:\[[ x]\]\s*)?(.*)$/i;
const JOINER = /^(?:and|&|\+|issues?|also)$/i;

export function withDependencies(item: Item, ownRepo: string | null): KnownItem {
  return { ...item, dependsOn: [...new Set([...item.blockedBy, ...parseDependencies(item.body, ownRepo)])] };
}

/** The ids that a body's dependency lines name. One in another repository keeps its `owner/name#`. */
export function parseDependencies(body: string, ownRepo: string | null): string[] {
  const prose = withoutCode(normaliseText(body).normalize('NFKC'));
  const ids = [...prose.matchAll(MARKER)].flatMap(([, list = '']) => leadingIds(list, ownRepo, true));
  // An issue template's hints are comments, and often show a dependency line as an example.
  const lines = prose.replace(/<!--[^]*?(?:-->|$)/g, ' ').split('\n');
  let listFollows = false;
  for (const line of lines.filter((text) => text.trim() !== '')) {
    if (listFollows) ids.push(...leadingIds(LIST_ENTRY.exec(line)?.[1] ?? line, ownRepo, false));
    const rests = line.split(PHRASE).slice(1);
    for (const rest of rests) ids.push(...leadingIds(rest, ownRepo, /^[\s\d,:.*_]*$/.test(rest)));
    listFollows = /^[\s:*_]*$/.test(rests.at(-1) ?? '.') || (listFollows && LIST_ENTRY.test(line));
  }
  return [...new Set(ids)];
}

/** References from the start of the text up to the first other word. "Depends on 3 things" names none. */
function leadingIds(text: string, ownRepo: string | null, bareNumbers: boolean): string[] {
  const words = text
    .replace(/\[[^\][]*\]\((https?:[^)\s]+)\)/g, ' $1 ')
    .replace(/(?<=#\d+\s?)\([^()#]*\)/g, ' ')
    .split(/[\s,;、]+|(?<=#\d+)\/(?=#)/)
    .map((word) => word.replace(/^[:*_(<]+|(?<![:*_)>.。])[:*_)>.。]+$/g, ''))
    .filter((word) => word !== '' && !JOINER.test(word));
  const ids: string[] = [];
  for (const word of words) {
    const reference = parseReference(word);
    if (reference === null || (/^\d+$/.test(word) && !bareNumbers)) break;
    ids.push(qualify(reference, ownRepo));
  }
  return ids;
}

function withoutCode(text: string): string {
  let fence: string | null = null;
  const lines = text.split('\n').map((line) => {
    const mark = /^[\s>]*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (fence === null && mark === undefined) return line.replace(/(?<!`)(`{1,3})(?!`).+?\1/g, ' code ');
    if (fence === null) fence = mark ?? null;
    else if (mark?.startsWith(fence)) fence = null;
    return '';
  });
  return lines.join('\n');
}
