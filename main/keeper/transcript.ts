import { isAbsolute, relative, resolve } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { LoggedEvent } from '../model/events.ts';
import { clip } from '../model/text.ts';
import { commandOf, toolSubject, writesFile } from '../model/tools.ts';
import type { Cursor, Page, RawLine, TranscriptRow } from '../model/views.ts';
import type { RunFolder } from './folder.ts';
import { type Line, linesFrom, readPage, sizeOf } from './pages.ts';

const RAW_CHARACTERS = 10_000;
/** How far past a page the results of its tool calls are looked for. */
const LOOK_AHEAD_BYTES = 4 * 1024 * 1024;
const MATCHES = 500;
const CALLS_REMEMBERED = 1000;

type ToolRow = Extract<TranscriptRow, { type: 'tool_call' }>;

/** The story of a run, a page at a time, with each tool's result on the row of its call. */
export function readTranscript(folder: RunFolder, cursor: Cursor): Page<TranscriptRow> {
  const path = folder.path('events.jsonl');
  const page = readPage(path, cursor, toRow);
  const waiting = new Map(page.rows.flatMap((row) => (row.type === 'tool_call' ? [[row.offset, row]] : [])));
  const open = new Map<string, ToolRow>();
  for (const line of waiting.size === 0 ? [] : linesFrom(path, page.start, page.size)) {
    const call = waiting.get(line.offset);
    const event = call || open.size === 0 ? null : parse(line);
    if (call) open.set(call.id, call);
    const answered = event?.type === 'tool_result' ? open.get(event.id) : undefined;
    if (event?.type === 'tool_result' && answered) {
      answered.result = { output: event.output, isError: event.isError, durationMs: event.at - answered.at };
      open.delete(event.id);
    }
    if (line.end >= page.end + (open.size === 0 ? 0 : LOOK_AHEAD_BYTES)) break;
  }
  return page;
}

export function readRaw(folder: RunFolder, cursor: Cursor): Page<RawLine> {
  return readPage(folder.path('raw.log'), cursor, ({ offset, text }) => ({ offset, text: clip(text, RAW_CHARACTERS) }));
}

/** The offsets of the first rows that hold `text`, in any letter case. */
export async function searchTranscript(folder: RunFolder, text: string): Promise<number[]> {
  const path = folder.path('events.jsonl');
  const wanted = text.toLowerCase();
  const callOffsets = new Map<string, number>();
  const found = new Set<number>();
  let scanned = 0;
  for (const line of linesFrom(path, 0, sizeOf(path))) {
    const event = parse(line);
    if (event?.type === 'tool_call') callOffsets.set(event.id, line.offset);
    if (callOffsets.size > CALLS_REMEMBERED) callOffsets.delete(callOffsets.keys().next().value ?? '');
    const offset = event?.type === 'tool_result' ? callOffsets.get(event.id) : line.offset;
    if (event && offset !== undefined && wordsOf(event).toLowerCase().includes(wanted)) found.add(offset);
    if (found.size === MATCHES) break;
    if ((scanned += 1) % 2000 === 0) await breathe();
  }
  return [...found].sort((a, b) => a - b);
}

/** The paths that the agent's write and edit calls named. */
export function filesWritten(folder: RunFolder): string[] {
  const path = folder.path('events.jsonl');
  const files = new Set<string>();
  for (const line of linesFrom(path, 0, sizeOf(path))) {
    const event = line.text.startsWith('{"type":"tool_call"') ? parse(line) : null;
    if (event?.type === 'tool_call' && writesFile(event.name)) files.add(toolSubject(event));
  }
  return [...files];
}

/** Those of them that lie in `dir`, as the agent saw it, relative to that. */
export function filesWrittenIn(folder: RunFolder, dir: string): string[] {
  return filesWritten(folder)
    .map((file) => relative(dir, resolve(dir, file)))
    .filter((file) => file !== '' && !file.startsWith('..') && !isAbsolute(file));
}

/** The shell commands that the agent's calls carried out, whatever came of them. */
export function commandsRun(folder: RunFolder): string[] {
  const path = folder.path('events.jsonl');
  const [open, commands] = [new Map<string, string>(), new Set<string>()];
  for (const line of linesFrom(path, 0, sizeOf(path))) {
    const event = line.text.startsWith('{"type":"tool_') ? parse(line) : null;
    if (event?.type === 'tool_call') open.set(event.id, commandOf(event));
    // Not every runner marks a call that the guard has denied.
    if (event?.type === 'tool_result' && !event.denied && !(event.isError && event.output.includes('Denied, since')))
      commands.add(open.get(event.id) ?? '');
  }
  return [...commands];
}

function wordsOf(event: LoggedEvent): string {
  if (event.type === 'tool_call') {
    const values = Object.values(event.input).map((value) =>
      typeof value === 'string' ? value : JSON.stringify(value),
    );
    return [event.name, ...values].join('\n');
  }
  if (event.type === 'tool_result') return event.output;
  if (event.type === 'result') return event.summary;
  return 'text' in event ? event.text : '';
}

function toRow(line: Line): TranscriptRow | null {
  const event = parse(line);
  if (event === null || event.type === 'session' || event.type === 'usage' || event.type === 'tool_result') return null;
  return event.type === 'tool_call'
    ? { ...event, offset: line.offset, result: null }
    : { ...event, offset: line.offset };
}

/** Null for a line that a crash cut short, or a piece of one too long to page. */
function parse({ text }: Line): LoggedEvent | null {
  try {
    return text.startsWith('{') ? (JSON.parse(text) as LoggedEvent) : null;
  } catch {
    return null;
  }
}
