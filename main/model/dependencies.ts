import { parseReference, qualify } from './ids.ts';
import { withoutFences } from './fences.ts';
import type { Item, KnownItem } from './item.ts';
import { normaliseText } from './text.ts';

// Anyone can write a body of 1 MB, so nothing here may take more than linear time.

const PHRASE = /(?<![a-z])(?:depends[ \t_-]+(?:up)?on|blocked[ \t_-]+(?:by|on))(?![a-z])/gi;
const MAY_NAME_ANY = /depends|blocked|[\uFF21-\uFF5A]|\p{Cc}\[[\d;]{0,20}m/iu;
const MARKER = /^\s*(?:kew|signalbox):depends\b/i;
const LIST_ENTRY = /^[\s>]*(?:[-*+•]|\d{1,9}[.)])\s+(?:\[[ x]\])?/i;
const DENIAL = /(?:\b(?:not|never|no longer|nothing)|n['’]t)[ *_]+(?:(?:be|is|currently|really) )?$/i;
const OTHER_SUBJECT = /(?:^|[.,;:] )[\s>*_]*#\d+ (?:is |also )?$/;
const TOKEN = /https?:\/\/[^\s<>()[\],;*"]+|[\w#./-]+|[\p{L}\p{M}]+|[()!?。]/giu;
const JOINER = /^(?:and|or|also|both|issues?|items?|tickets?|prs?|pull|requests?)$/i;
/** What follows one of these is named for another reason. */
const TURN =
  /^(?:[.!?。]|no|not|none|nothing|n\/a|but|see|cf|like|unlike|was|similar|relate[sd]|refs?|part of|parent|follow-?up|supersedes|duplicates?|(?:un)?block(?:s|ing)|closes|fixes|resolves|needed|required|whether)$/i;
/** Text that was saved from a terminal has them. */
const COLOUR_CODE = /\p{Cc}(?<!\s)\[[\d;]{0,20}m/gu;
const NOTHING = /^(?:none|nothing|n\/a)$/i;
const OWN_SUBJECT = /\b(?:this|we)\b[\p{L} ]*$/iu;
const STANDARD = /^(?:UTF|UCS|SHA|AES|RSA|ISO|IEEE|RFC|PEP|CVE|ECMA|GPT|X86)-/;

export function withDependencies(item: Item, ownRepo: string | null): KnownItem {
  return { ...item, dependsOn: [...new Set([...item.blockedBy, ...parseDependencies(item.body, ownRepo)])] };
}

/** The ids that a body's dependency lines name. One in another repository keeps its `owner/name#`. */
export function parseDependencies(body: string, ownRepo: string | null): string[] {
  // Every open item is read on each poll, and most name none.
  if (!MAY_NAME_ANY.test(body)) return [];
  // An issue template's hints are comments, and often show a dependency line as an example.
  const { prose, comments } = splitComments(withoutCode(inPlainForms(normaliseText(body).replace(COLOUR_CODE, ''))));
  const marked = comments.filter((comment) => MARKER.test(comment)).flatMap((text) => tokens(text.replace(MARKER, '')));
  const references = [...marked, ...namedInProse(prose)].flatMap((word) => parseReference(word) ?? []);
  return [...new Set(references.map((reference) => qualify(reference, ownRepo)))];
}

function namedInProse(prose: string): string[] {
  const found: string[][] = [];
  let follows: 'heading' | 'list' | 'rest' | null = null;
  for (const line of prose.replace(/~~[^~\n]+~~/g, ' ').split('\n')) {
    if (line.trim() === '') continue;
    const entry = line.replace(LIST_ENTRY, '');
    const isEntry: boolean = entry !== line || (follows !== 'rest' && /^(?:#\d|https?:)/.test(line));
    const [lead = '', ...rests] = entry.split(PHRASE);
    // An entry's description may wrap, on an indented line.
    const staysInList: boolean = follows === 'list' && (isEntry || /^\s/.test(line));
    const continues: boolean = follows === 'rest' || follows === 'heading' || (follows === 'list' && isEntry);
    if (continues) found.push(named(lead, isEntry ? 'entry' : 'leading'));

    let isHeading = false;
    let isOpen: boolean = continues && rests.length === 0 && isUnfinished(lead);
    for (const [index, rest] of rests.entries()) {
      const before = (rests[index - 1] ?? lead).slice(-40);
      const counts = !DENIAL.test(before) && !(index === 0 && OTHER_SUBJECT.test(before));
      if (counts)
        found.push(named(rest, /[\p{L}\p{N}]/u.test(before) && !OWN_SUBJECT.test(before) ? 'leading' : 'anywhere'));
      isHeading = counts && /^[\s:*_]*$/.test(rest);
      isOpen = counts && isUnfinished(rest);
    }
    follows = isHeading ? 'heading' : isOpen ? 'rest' : staysInList || (continues && isEntry) ? 'list' : null;
  }
  return found.flat();
}

function isUnfinished(text: string): boolean {
  return /\d(?:,|,? and)$/i.test(text.trimEnd().slice(-6));
}

/**
 * The references in the sentence that the text begins with. A line that is all about dependencies may describe them
 * (`anywhere`). In passing, as in "it depends on the browser, as #3 shows", only a `leading` run of them counts.
 * An `entry` of a list of dependencies names one, whatever its description says first.
 */
function named(text: string, reach: 'leading' | 'anywhere' | 'entry'): string[] {
  const found: string[] = [];
  // Bare numbers and keys in lower case, which count only where nothing else is said: "3 things", "node-18 support".
  const doubtful = new Set<string>();
  let isPlainList = true;
  let previous = '';
  let asideDepth = 0;
  for (const word of tokens(text)) {
    if (word === '(' && (asideDepth > 0 || (previous === found.at(-1) && (isPlainList || !doubtful.has(previous)))))
      asideDepth += 1;
    else if (asideDepth > 0) asideDepth -= Number(word === ')');
    else if (
      reach === 'entry' && found.length === 0
        ? previous === '' && NOTHING.test(word)
        : TURN.test(word) || TURN.test(`${previous} ${word}`)
    )
      break;
    else if (parseReference(word) !== null && !STANDARD.test(word.toUpperCase())) {
      const isKey = /^[A-Z][A-Z\d]*-\d+$/.test(word) && isPlainList;
      const isSure = /[#/]/.test(word) || isKey || /^issues?$/i.test(previous);
      if (!isSure) doubtful.add(word);
      found.push(word);
    } else if (!JOINER.test(word) && /[\p{L}\p{N}]/u.test(word)) {
      isPlainList = false;
      if (reach === 'leading') break;
    }
    previous = word;
  }
  return isPlainList ? found : found.filter((word) => !doubtful.has(word));
}

/** Words, references, brackets and full stops. A link to an issue stands for its URL, and any other for its text. */
function tokens(text: string): string[] {
  const unlinked = text.replace(/\[([^\][]*)\]\(([^()\s]*)\)/g, (_, label: string, url: string) =>
    parseReference(url) === null ? ` ${label} ` : ` ${url} `,
  );
  return (unlinked.match(TOKEN) ?? [])
    .flatMap((token) => (token.includes('://') ? token : token.split(/[/-](?=#)/)))
    .flatMap((token) => {
      const word = token.replace(/^_+|(?<![_.:])[_.:]+$/g, '');
      return token.endsWith('.') ? [word, '.'] : word;
    })
    .filter((word) => word !== '');
}

/** Full-width characters and odd spaces only: NFKC makes some others 18 times as long. */
function inPlainForms(text: string): string {
  return text.replace(/[\p{Zs}\uFF01-\uFF5E]+/gu, (run) => (run === ' ' ? run : run.normalize('NFKC')));
}

/** A comment that is never closed is left as prose. */
function splitComments(text: string): { prose: string; comments: string[] } {
  const comments: string[] = [];
  const parts = text.split('-->').map((part, index, all) => {
    const start = index === all.length - 1 ? -1 : part.indexOf('<!--');
    if (start === -1) return part;
    comments.push(part.slice(part.lastIndexOf('<!--') + '<!--'.length));
    return part.slice(0, start);
  });
  return { prose: parts.join(' '), comments };
}

function withoutCode(text: string): string {
  return withoutFences(text.split('\n'), 'code').map(withoutSpans).join('\n');
}

/** A span runs from some backticks to the next run of exactly as many. */
function withoutSpans(line: string): string {
  if (!line.includes('`')) return line;
  const parts = line.split(/(`+)/);
  const lastAt = new Map(parts.map((part, index) => [part, index]));
  const kept: string[] = [];
  for (let index = 0; index < parts.length; index += 1) {
    const part = parts[index] ?? '';
    const opens = part.startsWith('`') && (lastAt.get(part) ?? 0) > index;
    if (opens) index = parts.indexOf(part, index + 1);
    kept.push(opens ? ' code ' : part);
  }
  return kept.join('');
}
