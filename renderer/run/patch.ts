import { type FileData, parseDiff } from 'react-diff-view';

export interface LineCounts {
  added: number;
  removed: number;
}

const NEEDS_QUOTING = /["\\]|(?=\p{ASCII})\p{Cc}/gu;
const ESCAPES: Record<string, string> = {
  '"': '"',
  '\\': '\\',
  '\u0007': 'a',
  '\b': 'b',
  '\t': 't',
  '\n': 'n',
  '\v': 'v',
  '\f': 'f',
  '\r': 'r',
};

/**
 * Finds a file's part of a patch by its path. Only LF ends a line of a patch: after any other line break, a header is
 * a file's own text. A file that changes its type has two parts under the same header, and gets both.
 */
export function indexPatch(patch: string): (path: string) => string | undefined {
  const parts = Map.groupBy(patch.split(/(?<=\n)(?=diff --git )/), (part) => part.split('\n', 1)[0]);
  return (path) => parts.get(`diff --git ${quote(`a/${path}`)} ${quote(`b/${path}`)}`)?.join('');
}

/** `isWhole` where the parts hold the lines that were counted. */
export function readPatch(patch: string, counted: LineCounts): { parts: FileData[]; isWhole: boolean } {
  const parts = parseDiff(patch);
  const changes = parts.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.changes));
  const surplusAdded = changes.filter(({ type }) => type === 'insert').length - counted.added;
  const surplusRemoved = changes.filter(({ type }) => type === 'delete').length - counted.removed;
  // Where the type changes, a line that stays is removed and added, and git does not count it.
  const isWhole = surplusAdded === surplusRemoved && (parts.length > 1 ? surplusAdded >= 0 : surplusAdded === 0);
  return { parts, isWhole };
}

/** As git writes a name with `core.quotePath` off. */
function quote(name: string): string {
  const escaped = name.replace(
    NEEDS_QUOTING,
    (character) => `\\${ESCAPES[character] ?? character.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}
