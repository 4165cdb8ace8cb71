import type { ReactNode } from 'react';
import { classes } from './classes.ts';
import { Glyph, TEXT, TINT, type Status } from './status.tsx';

interface NoticeProps extends Status {
  children?: ReactNode;
  actions?: ReactNode;
  className?: string;
}

/** A status with its explanation, and what can be done about it. */
export function Notice({ tone, icon, word, children, actions, className = 'rounded-md px-3' }: NoticeProps): ReactNode {
  return (
    <div
      role={tone === 'failed' ? 'alert' : 'status'}
      className={classes(
        'flex shrink-0 items-start justify-end gap-x-2 py-1.5 text-sm max-sm:flex-wrap',
        TINT[tone],
        className,
      )}
    >
      <Glyph tone={tone} icon={icon} className="mt-1.75" />
      <div className="min-w-0 flex-1 py-1.25 wrap-anywhere whitespace-pre-wrap max-sm:basis-3/4">
        <strong className={classes('mr-1 font-semibold', TEXT[tone])}>{word}</strong> {children}
      </div>
      {actions}
    </div>
  );
}
