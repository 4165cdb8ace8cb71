import { createWriteStream } from 'node:fs';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import type { AuditFilter } from '../../engine/audit-log.ts';
import { writeNewFile } from '../../engine/new-file.ts';
import { EVENT_GROUPS, formatUtc, groupOf } from '../../model/audit-words.ts';
import type { AuditView } from '../../model/audit.ts';
import { parseId } from '../../model/ids.ts';
import { describeProblem, hasCode, Refusal } from '../../model/problem.ts';
import { plural } from '../../model/text.ts';
import { addCommand, addGroup, count, EXIT, type ExitCode, filled, inProject, type Shell } from '../command.ts';
import { table } from '../terminal.ts';

interface AnchorOptions {
  anchors?: string;
}

interface TailOptions extends AuditFilter {
  count: number;
  follow?: boolean;
}

const path = (typed: string): string => resolve(filled(typed));
const word = (typed: string): string => filled(typed).trim().toLowerCase();

export function addAuditCommands(program: Command): void {
  const audit = addGroup(program, 'audit', 'check and read the audit log', 'signalbox audit verify');
  const anchors = 'the file of anchors (default: .signalbox/audit-anchors.txt)';

  addCommand(audit, 'verify', 'check that no row was changed, added, moved or removed', 'signalbox audit verify')
    .option('--anchors <file>', anchors, path)
    .action((options: AnchorOptions, command: Command) => inProject(command, (shell) => verify(shell, options)));

  addCommand(audit, 'anchor', "append the log's head to a file that you commit", 'signalbox audit anchor')
    .option('--anchors <file>', anchors, path)
    .action((options: AnchorOptions, command: Command) => inProject(command, (shell) => anchor(shell, options)));

  addCommand(audit, 'tail', 'show the latest rows', 'signalbox audit tail -n 50 --event hold')
    .option('-n, --count <rows>', 'how many', count, 20)
    .option('--event <name>', 'only this event (run.ended), or this kind (run)', word)
    .option('--actor <name>', 'only what this person, or signalbox, did', word)
    .option('--item <id>', 'only about this item', filled)
    .option('--run <id>', 'only about this run', word)
    .option('--search <text>', 'only rows that hold this text', filled)
    .option('-f, --follow', 'go on showing new rows')
    .action((options: TailOptions, command: Command) => inProject(command, (shell) => tail(shell, options)));

  addCommand(audit, 'export [file]', 'write the whole log as JSON lines', 'signalbox audit export audit.jsonl')
    .option('--force', 'replace the file if it is there')
    .action((file: string | undefined, { force }: { force?: boolean }, command: Command) =>
      inProject(command, (shell) =>
        file === undefined || file === '-' ? exportToStdout(shell) : exportToFile(shell, file, force),
      ),
    );
}

async function verify({ api, terminal }: Shell, options: AnchorOptions): Promise<ExitCode> {
  // Each row is garbage at once, yet over a long log V8 would grow its young generation to 64 MB.
  setFlagsFromString('--semi-space-growth-factor=1');
  const verification = await api.audit.verify(options);
  const { flaw, rows, head, anchors, notes } = verification;
  const anchored = anchors?.upTo
    ? `It agrees with ${plural(anchors.count, 'anchor')} in ${anchors.path}, up to row ${anchors.upTo}.`
    : 'It has no anchor, so a chain that was wholly recomputed would not show. See signalbox audit anchor.';
  terminal.result(
    verification,
    flaw
      ? `The audit log fails verification. ${describeProblem(flaw)}`
      : head
        ? [`The audit log is sound: ${plural(rows, 'row')}, head ${head.hash}.`, anchored]
        : 'The audit log is empty.',
    notes,
  );
  return flaw ? EXIT.trouble : EXIT.fine;
}

async function anchor({ api, terminal }: Shell, options: AnchorOptions): Promise<ExitCode> {
  const result = await api.audit.anchor(options);
  if ('flaw' in result) {
    terminal.result(result, `Nothing was anchored: the log fails verification. ${describeProblem(result.flaw)}`);
    return EXIT.trouble;
  }
  terminal.result(result, `Anchored row ${result.id} in ${result.path}. Commit and push that file.`);
  return EXIT.fine;
}

async function tail({ api, engine, terminal }: Shell, { count: limit, follow, ...typed }: TailOptions): Promise<void> {
  if (follow && terminal.isJson) throw new Refusal('--follow never ends, so it gives no JSON value.', 'Leave one out.');
  const repo = /\//.test(typed.item ?? '') ? (await engine.connect()).repo : null;
  const filter = { ...typed, item: typed.item && parseId(typed.item, repo) };
  let { newest } = await api.audit.summary();
  const rows = (await api.audit.list({ ...filter, before: String(Number(newest) + 1), limit })).reverse();
  if (rows.length === 0 && filter.event !== undefined && !EVENT_GROUPS.includes(groupOf(filter.event))) {
    throw new Refusal(`There is no event ${filter.event}.`, `Their names begin with: ${EVENT_GROUPS.join(', ')}.`);
  }
  terminal.result(rows, rows.length > 0 || follow ? linesOf(rows) : 'No row to show.');
  if (!follow) return;
  for await (const _ of await api.changes()) {
    const { id: end } = engine.store.audit.last();
    // A restore takes the log back, and its last row says so.
    if (end < Number(newest)) newest = String(Math.max(0, end - 1));
    const fresh = await api.audit.list({ ...filter, after: newest, limit: Number.MAX_SAFE_INTEGER });
    for (const line of linesOf(fresh)) terminal.stream(line);
    newest = String(Math.max(end, Number(fresh.at(-1)?.id ?? 0)));
    if (!process.stdout.writable) return;
  }
}

function linesOf(rows: AuditView[]): string[] {
  return table(rows.map(({ id, at, actor, event, text }) => [id, formatUtc(at), actor, event, text]));
}

/** The lines come with control codes escaped already. With `--json` they are the entries of one array. */
async function exportToStdout({ api, terminal }: Shell): Promise<void> {
  async function* parts(): AsyncGenerator<string> {
    let separator = '';
    if (terminal.isJson) yield '[\n';
    for await (const lines of await api.audit.export()) {
      yield terminal.isJson ? separator + lines.join(',\n') : `${lines.join('\n')}\n`;
      separator = ',\n';
    }
    if (terminal.isJson) yield '\n]\n';
  }
  await pipeline(parts, process.stdout, { end: false }).catch((error: unknown) => {
    if (!hasCode(error, 'EPIPE')) throw error;
  });
}

async function exportToFile({ api, engine, terminal }: Shell, file: string, force?: boolean): Promise<void> {
  let rows = 0;
  async function* parts(): AsyncGenerator<string> {
    for await (const lines of await api.audit.export()) {
      rows += lines.length;
      yield `${lines.join('\n')}\n`;
    }
  }
  const saved = await writeNewFile(engine.store.dir, { file, force }, (draft) =>
    pipeline(parts, createWriteStream(draft)),
  );
  terminal.result({ path: saved, rows }, `Exported ${plural(rows, 'row')} to ${saved}.`);
}
