import type { Command } from 'commander';
import { formatId } from '../../model/ids.ts';
import type { PullView } from '../../model/views.ts';
import { addCommand, addGroup, inProject } from '../command.ts';
import { table } from '../terminal.ts';

export function addPullCommands(program: Command): void {
  const pr = addGroup(program, 'pr', 'work with the pull requests that Signalbox opened', 'signalbox pr list');

  addCommand(pr, 'list', 'list them, oldest first', 'signalbox pr list --json').action((_: unknown, command: Command) =>
    inProject(command, async ({ api, terminal }) => {
      const pulls = await api.pulls.list();
      terminal.result(pulls, pulls.length === 0 ? 'Signalbox has opened no pull request yet.' : table(pulls.map(row)));
    }),
  );

  const actions = {
    ready: 'take a draft out of draft',
    close: 'close one unmerged, which sends its item to Needs help',
  };
  for (const name of ['ready', 'close'] as const) {
    addCommand(pr, `${name} <id>`, actions[name], `signalbox pr ${name} 7`).action(
      (id: string, _: unknown, command: Command) =>
        inProject(command, async ({ api, terminal }) => {
          const pull = await api.pulls[name]({ id });
          terminal.result(pull, table(pull ? [row(pull)] : []));
        }),
    );
  }
}

function row({ id, item, state, draft, check, branch, title }: PullView): string[] {
  const standing = state === 'open' && draft ? 'draft' : state;
  return [formatId(id), `for ${formatId(item)}`, standing, check ? `check ${check.state}` : '', branch, title];
}
