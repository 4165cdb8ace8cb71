import { type Command, Option } from 'commander';
import { readTextFile, readTextStream } from '../../config/text-file.ts';
import { formatId } from '../../model/ids.ts';
import { Refusal } from '../../model/problem.ts';
import type { ItemView } from '../../model/views.ts';
import { addCommand, addGroup, inProject, list, type Shell } from '../command.ts';
import { indent, table, type Terminal } from '../terminal.ts';

interface AddOptions {
  title: string;
  body?: string;
  bodyFile?: string;
  label?: string[];
}

export function addIssueCommands(program: Command): void {
  const issue = addGroup(program, 'issue', 'work with the items on the configured tracker', 'signalbox issue list');

  addCommand(
    issue,
    'add',
    'file an item',
    'signalbox issue add --title "Round prices to cents" --label ready --label p1',
  )
    .requiredOption('--title <text>', 'its title')
    .option('--body <text>', 'its description')
    .addOption(new Option('--body-file <file>', 'read the description from a file, or - for stdin').conflicts('body'))
    .option('--label <name>', 'a label; repeat it, or use commas, for more', list)
    .action((options: AddOptions, command: Command) =>
      inProject(command, async ({ api, terminal }) => {
        const item = await api.items.add({ title: options.title, body: await bodyOf(options), labels: options.label });
        terminal.result(item, headline(item));
      }),
    );

  addCommand(issue, 'show <id>', 'show an item with its comments', 'signalbox issue show 12').action(
    (id: string, _: unknown, command: Command) =>
      reading(command, async ({ api, terminal }) => showItem(terminal, await api.items.show({ id }))),
  );

  addCommand(issue, 'list', 'list the open items, oldest first', 'signalbox issue list').action(
    (_: unknown, command: Command) =>
      reading(command, async ({ api, terminal }) => {
        const items = await api.items.list();
        const rows = table(items.map(({ id, labels, title }) => [formatId(id), labels.join(', '), title]));
        terminal.result(
          items,
          items.length === 0 ? 'There are no open items. File one with signalbox issue add.' : rows,
        );
      }),
  );

  addCommand(issue, 'label <id>', 'add and remove labels', 'signalbox issue label 12 --add ready --remove p3')
    .option('--add <name>', 'a label to add; repeat it, or use commas, for more', list)
    .option('--remove <name>', 'a label to remove; repeat it, or use commas, for more', list)
    .action((id: string, { add, remove }: { add?: string[]; remove?: string[] }, command: Command) =>
      inProject(command, async ({ api, terminal }) => {
        if (!add && !remove) throw new Refusal('No label was named.', 'Give --add NAME or --remove NAME.');
        const item = await api.items.label({ id, add, remove });
        terminal.result(item, headline(item));
      }),
    );

  addCommand(
    issue,
    'close <id>',
    'close an item, which ends its run if it has one',
    'signalbox issue close 12 --not-planned',
  )
    .option('--not-planned', 'close it as not done, so that items which depend on it stay blocked')
    .action((id: string, options: { notPlanned?: boolean }, command: Command) =>
      inProject(command, async ({ api, terminal }) => {
        const item = await api.items.close({ id, reason: options.notPlanned ? 'not_planned' : 'completed' });
        terminal.result(item, headline(item));
      }),
    );
}

/** Labels that are still in the outbox are sent first, so that what is shown is not already out of date. */
function reading(command: Command, work: (shell: Shell) => Promise<void>): Promise<void> {
  return inProject(command, async (shell) => {
    await shell.api.fleet.landWrites();
    await work(shell);
  });
}

async function bodyOf({ body, bodyFile }: AddOptions): Promise<string | undefined> {
  if (bodyFile === undefined) return body;
  return bodyFile === '-'
    ? readTextStream(process.stdin, 'Standard input', 'issue body')
    : readTextFile(bodyFile, 'issue body');
}

function headline({ id, title, closedAs, labels }: ItemView): string {
  const state = closedAs === null ? 'open' : `closed as ${closedAs.replace('_', ' ')}`;
  return `${formatId(id)} ${title} (${[state, ...labels].join(', ')})`;
}

function showItem(terminal: Terminal, item: ItemView): void {
  const comments = item.comments.map(({ author, body }) => `\n${author}:\n${indent(body)}`);
  terminal.result(item, headline(item), item.url ?? [], item.body === '' ? [] : `\n${item.body}`, comments);
}
