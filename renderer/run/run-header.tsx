import {
  CloudUpload,
  Copy,
  Ellipsis,
  ExternalLink,
  FileText,
  FolderOpen,
  GitPullRequest,
  GitPullRequestClosed,
  Power,
  RotateCcw,
  StepForward,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { canContinue, isUnderWay } from '../../main/model/run.ts';
import type { RunView } from '../../main/model/views.ts';
import { copy, openLink, openWorktree } from '../actions/desktop.ts';
import { useItemActions, type Target } from '../actions/item-actions.ts';
import { IN_WINDOW } from '../api/host.ts';
import { handlersOf, loopActionsFor } from '../board/card-actions.ts';
import { useCard } from '../board/use-cards.ts';
import { Keys } from '../commands/keys.tsx';
import { COMMANDS, type CommandId } from '../commands/registry.ts';
import { useCommands } from '../commands/use-commands.ts';
import { PAUSING } from '../loop/looks.tsx';
import { navigate } from '../shell/route.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { PaneHeader } from '../ui/frame.tsx';
import { Menu, MenuItem } from '../ui/menu.tsx';
import { Pill } from '../ui/status.tsx';
import { runStatus } from './looks.ts';

const IN_MENU = [
  ['showItem', FileText],
  ['showPull', GitPullRequest],
  ['openWorktree', FolderOpen],
  ['openPull', ExternalLink],
  ['takeOver', Copy],
] as const satisfies [CommandId, LucideIcon][];

export function RunHeader({ run }: { run: RunView }): ReactNode {
  const actions = useItemActions();
  const { id, item, title, caps, pullRequest: pull, takeOver } = run;
  const card = useCard(item);
  const target: Target = {
    id: item,
    title,
    run: { id, caps, canContinue: canContinue(run) },
    loop: card?.loop,
    lane: card?.lane,
  };
  // Only an item's latest run can be retried, and only while the item waits for a person and has no loop.
  const isWaiting = card?.lane === 'needs_help' || card?.lane === 'backlog';
  const retriable = run.phase === 'ended' && isWaiting && card.run?.id === id && !card.loop && !run.errand;
  const isOfLoop = run.loop !== undefined && run.loop.id === card?.loop?.id;
  const steering = card && (isOfLoop || retriable) ? loopActionsFor(card, actions) : [];
  const main = steering.find(({ command }) => command === 'pauseLoop' || command === 'guide');
  const unpublished = run.publishFailure !== null && run.phase !== 'ended';
  const url = pull?.url ?? null;
  const handlers = {
    kill: isUnderWay(run) && (() => actions.kill(target)),
    retry: unpublished ? () => actions.publish([item]) : retriable && (() => actions.retry([target])),
    showItem: () => navigate({ pane: { kind: 'item', id: item } }),
    showPull: pull !== null && (() => navigate({ pane: { kind: 'pull', id: pull.id } })),
    openWorktree: IN_WINDOW && run.workspace.kept && (() => openWorktree(id)),
    openPull: url !== null && (() => openLink(url)),
    takeOver: takeOver !== null && (() => copy(takeOver, 'the take-over command')),
  };
  useCommands({ ...handlers, ...handlersOf(steering) }, 1);
  return (
    <PaneHeader id={formatId(item)} title={title}>
      <Pill {...(isOfLoop && card?.loop?.isPausing && isUnderWay(run) ? PAUSING : runStatus(run))} />
      <span className="flex-1" />
      {main && (
        <Button icon={main.icon} title={COMMANDS[main.command].label} onClick={main.run}>
          <span className="@max-xl:sr-only">{main.command === 'guide' ? 'Guide and resume' : 'Pause loop'}</span>
        </Button>
      )}
      {handlers.kill && (
        <Button icon={Power} onClick={handlers.kill}>
          Kill
        </Button>
      )}
      {retriable && canContinue(run) && (
        <Button icon={StepForward} className="@max-xl:hidden" onClick={() => actions.retry([target], 'continue')}>
          Continue
        </Button>
      )}
      {handlers.retry && (
        <Button icon={unpublished ? CloudUpload : RotateCcw} onClick={handlers.retry}>
          {unpublished ? 'Publish now' : 'Retry'}
        </Button>
      )}
      <Menu trigger={<IconButton icon={Ellipsis} label="More actions" className="-mr-1.5" />}>
        {IN_MENU.map(([command, icon]) => {
          const handler = handlers[command];
          return (
            handler && (
              <MenuItem key={command} icon={icon} hint={<Keys of={command} />} onSelect={handler}>
                {COMMANDS[command].label}
              </MenuItem>
            )
          );
        })}
        {steering
          .filter((action) => action !== main)
          .map(({ command, icon, run: act }) => (
            <MenuItem key={command} icon={icon} hint={<Keys of={command} />} onSelect={act}>
              {COMMANDS[command].label}
            </MenuItem>
          ))}
        {pull?.state === 'open' && (
          <MenuItem icon={GitPullRequestClosed} onSelect={() => actions.closePull(pull.id)}>
            Close the pull request…
          </MenuItem>
        )}
      </Menu>
    </PaneHeader>
  );
}
