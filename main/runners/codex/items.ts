import type { ToolCall } from '../../model/events.ts';
import { asRecord, asRecords, asText } from '../../model/json.ts';
import { type FileChange, FILES_SHOWN, resultsFor } from '../edits.ts';
import type { RunnerEvent } from '../runner.ts';

type Message = Record<string, unknown>;

const VERBS = new Map<unknown, string>([
  ['add', 'write'],
  ['delete', 'delete'],
]);
/** Codex names a command with the shell that ran it. */
const IN_SHELL = /^\S*sh -l?c /;
/** No more of a command is logged, and the pattern below would run out of stack on megabytes. */
const LONGEST_UNQUOTED = 200_000;
const QUOTED_PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/gsy;

/** An item's calls: none where it is no tool. The stream names only the files of a patch, so `patched` gives the rest. */
export function callsOf(item: Message, patched: (path: string) => FileChange | undefined): ToolCall[] {
  const id = asText(item.id);
  switch (item.type) {
    case 'command_execution':
      return [{ type: 'tool_call', id, name: 'shell', input: { command: asTyped(asText(item.command)) } }];
    case 'file_change':
      return asRecords(item.changes)
        .slice(0, FILES_SHOWN)
        .map(({ path, kind }, index) => ({
          type: 'tool_call',
          id: `${id}.${index}`,
          name: VERBS.get(kind) ?? 'edit',
          input: { ...patched(asText(path))?.input, file_path: asText(path) },
        }));
    case 'mcp_tool_call':
      return [
        { type: 'tool_call', id, name: `${asText(item.server)}.${asText(item.tool)}`, input: asRecord(item.arguments) },
      ];
    case 'web_search':
      return [{ type: 'tool_call', id, name: 'websearch', input: { query: asText(item.query) } }];
    default:
      return [];
  }
}

/** The command as the model wrote it: the shell's one argument, with its quoting undone. */
function asTyped(shown: string): string {
  if (shown.length > LONGEST_UNQUOTED) return shown;
  const argument = shown.replace(IN_SHELL, '');
  const pieces = argument === shown ? [] : [...argument.matchAll(QUOTED_PIECE)];
  if (pieces.reduce((length, [piece]) => length + piece.length, 0) !== argument.length) return shown;
  return pieces
    .map(([, single, double, escaped, bare]) => single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? bare)
    .join('');
}

export function resultsOf(
  calls: Pick<ToolCall, 'id'>[],
  { status, aggregated_output, result, error }: Message,
): RunnerEvent[] {
  const output =
    asText(aggregated_output) ||
    asText(asRecord(error).message) ||
    asRecords(asRecord(result).content)
      .map(({ text }) => asText(text))
      .join('\n');
  const denied = status === 'declined';
  return resultsFor(calls, { output, isError: denied || status === 'failed', denied });
}
