import { CircleCheck, Plus } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { usePriorities } from '../api/use-priorities.ts';
import { Keys } from '../commands/keys.tsx';
import { useCommands } from '../commands/use-commands.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { SearchField } from '../ui/field.tsx';
import { FilterMenu } from '../ui/menu.tsx';
import type { Filter } from './filter.ts';
import { priorityOptions } from './priority.tsx';

interface ToolbarProps {
  count: number;
  filter: Filter;
  showDone: boolean;
  onText: (text: string) => void;
  onPriority: (priority: Filter['priority']) => void;
  onToggleDone: () => void;
  onNew: () => void;
}

export function Toolbar({ count, filter, showDone, onText, onPriority, onToggleDone, onNew }: ToolbarProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const priorities = priorityOptions(usePriorities());
  useCommands({ filter: () => input.current?.focus(), toggleDone: onToggleDone, newIssue: onNew });
  return (
    <div className="flex h-12 shrink-0 items-center gap-2 px-4 whitespace-nowrap">
      <h1 className="text-lg font-semibold">Board</h1>
      <span className="mr-2 text-sm text-subtle">{count} open</span>
      <SearchField ref={input} label="Filter issues" value={filter.text} onChange={onText} className="ml-auto w-55">
        <Keys of="filter" />
      </SearchField>
      {/* A filter that is in effect stays in sight, however narrow the board. */}
      <div className={classes('flex', filter.priority === undefined && '@max-3xl:hidden')}>
        <FilterMenu label="Priority" options={priorities} value={filter.priority} onChange={onPriority} />
      </div>
      <div className="flex gap-2 @max-3xl:hidden">
        <Button icon={CircleCheck} aria-pressed={showDone} className="aria-pressed:bg-active" onClick={onToggleDone}>
          Done
        </Button>
        <Button icon={Plus} onClick={onNew}>
          New issue
        </Button>
      </div>
      <IconButton icon={Plus} label="New issue" className="@3xl:hidden" onClick={onNew} />
    </div>
  );
}
