import type { ToolCall, ToolResult } from '../model/events.ts';
import { clip } from '../model/text.ts';

export type FileChange = Pick<ToolCall, 'name'> & { input: { file_path: string } & Record<string, string> };

/** One tool call is shown as a call for each of its files, up to this many. */
export const FILES_SHOWN = 1000;
/** Of those under way. One that is forgotten is shown again as it ends. */
export const CALLS_REMEMBERED = 1000;
const OUTPUT_REPEATED = 500;
// Only a line feed ends a line here: `^` and `$` would also take the others that a file's text may hold.
const HEADER = /(?<![^\n])\*\*\* (Add|Update|Delete) File: ([^\n]+)/;
const MOVE = /\n\*\*\* Move to: ([^\n]+)/;
const HUNK = /\n@@[^\n]*/;
/** Stands on both sides between two passages, so that a diff shows it as unchanged. */
const GAP = '\n⋯\n';

/** Several replacements in one file, as the one edit that the transcript shows. */
export function asEdit(path: string, passages: { before: string; after: string }[]): FileChange {
  const side = (key: 'before' | 'after'): string => passages.map((passage) => passage[key]).join(GAP);
  return { name: 'edit', input: { file_path: path, old_string: side('before'), new_string: side('after') } };
}

/** What the text of an `apply_patch` call does to each file. */
export function changesInPatch(patch: string): FileChange[] {
  const [, ...parts] = patch.split(HEADER, 1 + 3 * FILES_SHOWN);
  const changes: FileChange[] = [];
  for (let index = 0; index < parts.length; index += 3) {
    const [verb, named = '', body = ''] = parts.slice(index, index + 3);
    const path = (MOVE.exec(body)?.[1] ?? named).trim();
    if (verb === 'Delete') changes.push({ name: 'delete', input: { file_path: path } });
    else if (verb === 'Add') changes.push({ name: 'write', input: { file_path: path, content: sideOf(body, '+') } });
    else {
      const passages = body.split(HUNK).map((hunk) => ({ before: sideOf(hunk, '-'), after: sideOf(hunk, '+') }));
      changes.push(
        asEdit(
          path,
          passages.filter(({ before, after }) => before !== after),
        ),
      );
    }
  }
  return changes;
}

/** All that need be kept of calls until they end. */
export function idsOf(calls: ToolCall[]): Pick<ToolCall, 'id'>[] {
  return calls.map(({ id }) => ({ id }));
}

/** The one result of a tool call, for each of the calls that it is shown as. */
export function resultsFor(calls: Pick<ToolCall, 'id'>[], result: Omit<ToolResult, 'type' | 'id'>): ToolResult[] {
  return calls.map(({ id }, index) => ({
    type: 'tool_result',
    id,
    ...result,
    output: index === 0 ? result.output : clip(result.output, OUTPUT_REPEATED),
  }));
}

function sideOf(hunk: string, sign: '+' | '-'): string {
  const lines = hunk.split('\n').filter((line) => line.startsWith(sign) || line.startsWith(' '));
  return lines.map((line) => line.slice(1)).join('\n');
}
