import type { ReactNode } from 'react';
import { usePriorities } from '../api/use-priorities.ts';
import { classes } from '../ui/classes.ts';

const BARS = ['h-1', 'h-1.75', 'h-2.5'];

function nameOf(label: string): string {
  return label.charAt(0).toUpperCase() + label.slice(1);
}

export function priorityOptions(labels: string[]): { value: number | null; label: string }[] {
  return [...labels.map((label, value) => ({ value, label: nameOf(label) })), { value: null, label: 'No priority' }];
}

export function Priority({ index }: { index: number }): ReactNode {
  const label = usePriorities()[index] ?? `p${index}`;
  return (
    <span className={classes('flex min-w-0 items-center gap-1', index === 0 && 'font-semibold text-fg')}>
      <span aria-hidden className="flex shrink-0 items-end gap-px">
        {BARS.map((height, bar) => (
          <span
            key={height}
            className={classes('w-0.75 rounded-[1px]', height, bar < BARS.length - index ? 'bg-current' : 'bg-track')}
          />
        ))}
      </span>
      <span className="truncate">{nameOf(label)}</span>
    </span>
  );
}
