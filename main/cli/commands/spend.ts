import { type Command, Option } from 'commander';
import { reportJson } from '../../governance/report/json.ts';
import { type Outline, outlineOf } from '../../governance/report/outline.ts';
import { Refusal } from '../../model/problem.ts';
import { type Harness, HARNESSES } from '../../model/run.ts';
import { itemsNamedIn, REPORT_FORMATS, type ReportFormat } from '../../model/spend.ts';
import { addCommand, count, inProject, type Shell } from '../command.ts';
import { table, Terminal } from '../terminal.ts';

const WIDEST_CELL = 60;

interface ReportOptions {
  days?: number;
  format?: ReportFormat;
  harness: Harness;
  items?: number | 'all';
}

export function addSpendCommands(program: Command): void {
  addCommand(
    program,
    'report',
    'show spend by outcome, and the cost of a merged pull request',
    'signalbox report --days 7 --format html > spend.html',
  )
    .option('--days <n>', 'the last n UTC days, today among them (default: all history)', count)
    .addOption(new Option('--format <format>', 'instead of tables for the terminal').choices(REPORT_FORMATS))
    .addOption(new Option('--harness <harness>', 'whose runs to count').choices(HARNESSES).default('live'))
    .option('--items <n|all>', 'how many items to name (default: 25, or 10000 in json and csv)', (typed) =>
      typed.trim().toLowerCase() === 'all' ? 'all' : count(typed),
    )
    .action((options: ReportOptions, command: Command) => inProject(command, (shell) => showReport(shell, options)));
}

async function showReport({ api, terminal }: Shell, options: ReportOptions): Promise<void> {
  const { days, harness, format = terminal.isJson ? 'json' : undefined, items = itemsNamedIn(format) } = options;
  if (terminal.isJson && format !== 'json')
    throw new Refusal(`--json cannot be used with --format ${format}.`, 'Leave one of them out.');
  const report = await api.spend.report({ days, harness, items: items === 'all' ? null : items });

  if (format === undefined) terminal.result(null, lines(outlineOf(report)));
  else if (format === 'json') new Terminal(true).result(reportJson(report));
  else {
    const { formatReport } = await import('../../governance/report/formats.ts');
    terminal.result(null, formatReport(report, format).trimEnd());
  }
  if (format !== undefined) for (const why of report.stale) terminal.progress(`Pull request states are stale. ${why}`);
  if (harness === 'live' && report.total.runs === 0 && report.leftOutRuns > 0)
    terminal.progress('For the replayed runs, add --harness replay.');
}

function lines({ title, figures, notes, tables }: Outline): string[] {
  const blocks = tables.map(({ title: heading, columns, textColumns, rows }) => {
    const grid = [columns, ...rows.map(({ cells }) => cells.map(shorten))];
    const widths = columns.map((_, index) => grid.reduce((most, row) => Math.max(most, row[index]?.length ?? 0), 0));
    const aligned = grid.map((row) =>
      row.map((cell, index) => (index < textColumns ? cell : cell.padStart(widths[index] ?? 0))),
    );
    return [heading, ...table(aligned).map((line) => `  ${line}`)];
  });
  return [[title], table(figures), notes, ...blocks]
    .filter((block) => block.length > 0)
    .flatMap((block) => ['', ...block])
    .slice(1);
}

function shorten(cell: string): string {
  return cell.length > WIDEST_CELL ? `${cell.slice(0, WIDEST_CELL - 1).toWellFormed()}…` : cell;
}
