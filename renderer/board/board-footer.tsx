import { ChartNoAxesColumnIncreasing } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import type { Card } from '../../main/model/views.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { Hint } from '../commands/keys.tsx';
import { COMMANDS } from '../commands/registry.ts';
import { useRoute } from '../shell/route.ts';
import { Button } from '../ui/button.tsx';
import { Footer } from '../ui/frame.tsx';
import { Menu } from '../ui/menu.tsx';
import { useBoard } from './board-context.ts';
import { actionsFor } from './card-actions.ts';
import { PriorityItems } from './card-menu.tsx';
import { LANE_STATUS } from './looks.ts';
import { DROP_LANES, moveFor, MOVES } from './moves.ts';
import type { Drag } from './use-drag.ts';

export function BoardFooter({ drag }: { drag: Drag | null }): ReactNode {
  const selected = useBoard().selection.cards.length > 0;
  return <Footer>{drag ? <DragHelp card={drag.card} /> : selected ? <SelectionBar /> : <Hints />}</Footer>;
}

function DragHelp({ card }: { card: Card }): ReactNode {
  const targets = DROP_LANES.flatMap((lane) => {
    const move = moveFor(card, lane);
    return move ? { lane: LANE_STATUS[lane].word, verb: MOVES[move].verb } : [];
  });
  return (
    <>
      <p className="flex-1 truncate *:font-medium *:text-fg">
        Moving <b>{formatId(card.id)}</b> from {LANE_STATUS[card.lane].word}. Drop
        {targets.map(({ lane, verb }, index) => (
          <Fragment key={lane}>
            {index > 0 && ', or'} on <b>{lane}</b> to {verb}
          </Fragment>
        ))}
        . Dimmed lanes do not take this card.
      </p>
      <Hint of={['close']}>Cancel</Hint>
    </>
  );
}

function SelectionBar(): ReactNode {
  const { selection, queue } = useBoard();
  const offered = actionsFor(selection.cards, queue, useItemActions());
  return (
    <div role="toolbar" aria-label="Selected issues" className="flex flex-1 items-center gap-1 overflow-x-auto">
      <span className="mr-2 font-medium text-fg">{selection.cards.length} selected</span>
      {offered
        .filter(({ command }) => ['mark', 'unmark', 'retry'].includes(command))
        .map(({ command, icon, run }) => (
          <Button key={command} variant="quiet" icon={icon} onClick={run}>
            {COMMANDS[command].label}
          </Button>
        ))}
      <Menu
        align="start"
        trigger={
          <Button variant="quiet" icon={ChartNoAxesColumnIncreasing}>
            Set priority
          </Button>
        }
      >
        <PriorityItems ids={selection.cards.map(({ id }) => id)} />
      </Menu>
      <Button variant="quiet" className="ml-auto" onClick={selection.clear}>
        <Hint of={['close']}>Clear</Hint>
      </Button>
    </div>
  );
}

function Hints(): ReactNode {
  const { selection, queue } = useBoard();
  const actions = useItemActions();
  if (useRoute().pane !== null) {
    return (
      <>
        <Hint of={['down', 'up']}>Next or previous</Hint>
        <Hint of={['close']}>Close pane</Hint>
      </>
    );
  }
  const offered = selection.cursor ? actionsFor([selection.cursor], queue, actions) : [];
  return (
    <>
      <Hint of={['left', 'down', 'up', 'right']}>Move between cards</Hint>
      <Hint of={['select']}>Select</Hint>
      {offered.slice(0, 3).map(({ command }) => (
        <Hint key={command} of={[command]}>
          {COMMANDS[command].label}
        </Hint>
      ))}
      {offered.length === 0 && (
        <span className="ml-auto text-subtle pointer-coarse:hidden">Drag an issue to Queued to start it.</span>
      )}
    </>
  );
}
