import { structuredPatch } from 'diff';
import type { ToolCall } from '../../main/model/events.ts';
import { plural } from '../../main/model/text.ts';
import { toolKind, toolSubject, type ToolKind } from '../../main/model/tools.ts';

const VERBS: Record<ToolKind, string | null> = {
  read: 'Read',
  write: 'Write',
  edit: 'Edit',
  search: 'Search',
  run: 'Run',
  delegate: 'Delegate',
  fetch: 'Fetch',
  other: null,
};

const MAX_EDIT_LENGTH = 2000;

export interface Edit {
  /** A unified diff whose line numbers count from the start of the edited passage. */
  patch: string;
  added: number;
  removed: number;
}

export function verbOf({ name }: ToolCall): string {
  return VERBS[toolKind(name)] ?? name;
}

/** One line, with paths as they are within the worktree. */
export function subjectOf(call: ToolCall, root: string): string {
  const subject = toolSubject(call).slice(0, 500).replaceAll(/\s+/g, ' ');
  return root === '' ? subject : subject.replaceAll(`${root}/`, '');
}

/** What a write or an edit changes; null for another call, or for one too large to compare. */
export function editOf({ name, input }: ToolCall): Edit | null {
  const kind = toolKind(name);
  if (kind !== 'write' && kind !== 'edit') return null;
  const [before, after] = kind === 'write' ? ['', input.content] : [input.old_string, input.new_string];
  if (typeof before !== 'string' || typeof after !== 'string') return null;
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH };
  const hunks = structuredPatch('a', 'b', wholeLines(before), wholeLines(after), '', '', options)?.hunks ?? [];
  if (hunks.length === 0) return null;
  const lines = hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  return {
    patch: ['diff --git a/file b/file', '--- a/file', '+++ b/file', ...lines].join('\n'),
    added: lines.filter((line) => line.startsWith('+')).length,
    removed: lines.filter((line) => line.startsWith('-')).length,
  };
}

/** A few words for the result of a call that worked. */
export function summaryOf({ name }: ToolCall, output: string): string {
  const lines = output.trim() === '' ? [] : output.trim().split('\n');
  const [first = ''] = lines;
  if (lines.length === 0) return 'No output';
  if (toolKind(name) !== 'read' && lines.length === 1 && first.length <= 24) return first;
  return plural(lines.length, 'line');
}

function wholeLines(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}
