import { ChartNoAxesColumnIncreasing } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Card } from '../../main/model/views.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { usePriorities } from '../api/use-priorities.ts';
import { Keys } from '../commands/keys.tsx';
import { COMMANDS } from '../commands/registry.ts';
import { MenuItem, SubMenu } from '../ui/menu.tsx';
import { useBoard } from './board-context.ts';
import { actionsFor } from './card-actions.ts';
import { priorityOptions } from './priority.tsx';

export function CardMenuItems({ card }: { card: Card }): ReactNode {
  const { queue } = useBoard();
  return (
    <>
      {actionsFor([card], queue, useItemActions()).map(({ command, icon, run }) => (
        <MenuItem key={command} icon={icon} hint={<Keys of={command} />} onSelect={run}>
          {COMMANDS[command].label}
        </MenuItem>
      ))}
      {card.lane !== 'done' && (
        <SubMenu icon={ChartNoAxesColumnIncreasing} label="Priority">
          <PriorityItems ids={[card.id]} />
        </SubMenu>
      )}
    </>
  );
}

export function PriorityItems({ ids }: { ids: string[] }): ReactNode {
  const { prioritise } = useItemActions();
  return priorityOptions(usePriorities()).map(({ value, label }) => (
    <MenuItem key={label} onSelect={() => prioritise(ids, value)}>
      {label}
    </MenuItem>
  ));
}
