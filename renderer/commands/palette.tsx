import { useQuery } from '@tanstack/react-query';
import { Command } from 'cmdk';
import { Search } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { useState, type ReactNode } from 'react';
import { describeProject } from '../../main/model/desktop.ts';
import { formatId } from '../../main/model/ids.ts';
import { showProject } from '../actions/projects.ts';
import { queries } from '../api/client.ts';
import { useDesk } from '../api/desk.ts';
import { hasWords, matchesText } from '../board/filter.ts';
import { LANE_STATUS } from '../board/looks.ts';
import { boardQuery } from '../board/use-cards.ts';
import { STATE_STATUS } from '../epic/looks.ts';
import { lookOf } from '../shell/project-list.tsx';
import { epicRoute, navigate, paneOf } from '../shell/route.ts';
import { Modal } from '../ui/dialog.tsx';
import { StatusText } from '../ui/status.tsx';
import { Keys } from './keys.tsx';
import { COMMAND_IDS, COMMANDS, GROUPS } from './registry.ts';
import { handlerOf } from './use-commands.ts';

const MAX_ITEMS = 20;
const GROUP = '*:first:px-2.5 *:first:pt-2 *:first:pb-1 *:first:text-xs *:first:font-medium *:first:text-subtle';
const ROW = 'flex h-8 items-center justify-between gap-3 rounded-md px-2.5 select-none data-[selected=true]:bg-active';

// The harmless commands come first, so that Enter on a fresh palette starts and stops nothing.
const ORDER = ['General', ...GROUPS.filter((group) => group !== 'General')];

export function Palette({ onClose }: { onClose: () => void }): ReactNode {
  const [text, setText] = useState('');
  const [available] = useState(() =>
    COMMAND_IDS.filter((id) => !COMMANDS[id].motion && !COMMANDS[id].approves && handlerOf(id)),
  );
  const board = useQuery(boardQuery);
  const epics = (useQuery(queries.epics.list.queryOptions()).data ?? []).filter(
    ({ name }) => text.trim() !== '' && hasWords(`epic ${name}`, text),
  );
  const desk = useDesk();
  const projects = (desk?.projects ?? []).filter(
    ({ root, name }) => root !== desk?.root && hasWords(`project ${name}`, text),
  );
  const commands = available.filter((id) => hasWords(COMMANDS[id].label, text));
  const cards = text.trim() === '' ? [] : (board.data?.all() ?? []).filter((card) => matchesText(card, text));
  const choose = (action: (() => void) | undefined): void => {
    onClose();
    // While the palette is mounted it takes the focus back from whatever the command gives it to.
    setTimeout(() => action?.());
  };
  return (
    <Modal onClose={onClose}>
      <Dialog.Title className="sr-only">Search and commands</Dialog.Title>
      <Command label="Search and commands" shouldFilter={false} vimBindings={false} className="flex min-h-0 flex-col">
        <div className="flex items-center gap-2.5 border-b px-4 text-subtle">
          <Search />
          <Command.Input
            value={text}
            onValueChange={setText}
            placeholder="Find an issue, an epic or a command"
            className="h-11 flex-1 text-fg outline-none"
          />
        </div>
        <Command.List className="max-h-96 overflow-y-auto p-1.5">
          <Command.Empty className="p-6 text-center text-muted">No open issue or command matches.</Command.Empty>
          {ORDER.filter((group) => commands.some((id) => COMMANDS[id].group === group)).map((group) => (
            <Command.Group key={group} heading={group} className={GROUP}>
              {commands
                .filter((id) => COMMANDS[id].group === group)
                .map((id) => (
                  <Command.Item key={id} value={id} className={ROW} onSelect={() => choose(handlerOf(id))}>
                    {COMMANDS[id].label}
                    <Keys of={id} />
                  </Command.Item>
                ))}
            </Command.Group>
          ))}
          {projects.length > 0 && (
            <Command.Group heading="Go to a project" className={GROUP}>
              {projects.map((project) => (
                <Command.Item
                  key={project.root}
                  value={`project ${project.root}`}
                  className={ROW}
                  onSelect={() => choose(() => showProject(project.root))}
                >
                  <span className="truncate">{project.name}</span>
                  <StatusText {...lookOf(project)} word={describeProject(project)} />
                </Command.Item>
              ))}
            </Command.Group>
          )}
          {epics.length > 0 && (
            <Command.Group heading="Open an epic" className={GROUP}>
              {epics.slice(0, MAX_ITEMS).map(({ name, state }) => (
                <Command.Item
                  key={name}
                  value={`epic ${name}`}
                  className={ROW}
                  onSelect={() => choose(() => navigate(epicRoute(name)))}
                >
                  <span className="truncate">{name}</span>
                  <StatusText {...STATE_STATUS[state]} />
                </Command.Item>
              ))}
            </Command.Group>
          )}
          {cards.length > 0 && (
            <Command.Group heading="Issues" className={GROUP}>
              {cards.slice(0, MAX_ITEMS).map((card) => (
                <Command.Item
                  key={card.id}
                  value={`item ${card.id}`}
                  className={ROW}
                  onSelect={() => choose(() => navigate({ screen: 'board', pane: paneOf(card) }))}
                >
                  <span className="truncate">
                    <span className="text-subtle">{formatId(card.id)}</span> {card.title}
                  </span>
                  <StatusText {...LANE_STATUS[card.lane]} />
                </Command.Item>
              ))}
            </Command.Group>
          )}
        </Command.List>
      </Command>
    </Modal>
  );
}
