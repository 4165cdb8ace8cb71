import type { ReactNode } from 'react';
import { classes } from './classes.ts';

interface MeterProps {
  value: number;
  max: number;
  live?: boolean;
  className?: string;
}

/** The bar alone. Its figures are always written beside it. */
export function Meter({ value, max, live = false, className }: MeterProps): ReactNode {
  const share = max > 0 ? Math.min(1, value / max) : 0;
  const calm = live ? 'bg-running' : 'bg-muted';
  return (
    <span aria-hidden className={classes('block h-1 shrink-0 overflow-hidden rounded-full bg-track', className)}>
      <span
        className={classes('block h-full rounded-full', value > 0 && 'min-w-0.5', share >= 0.9 ? 'bg-attention' : calm)}
        style={{ width: `${share * 100}%` }}
      />
    </span>
  );
}
