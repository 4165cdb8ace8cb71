import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';

export function Scroller({ className, ...rest }: ComponentProps<'div'>): ReactNode {
  // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- The keyboard scrolls only what it can focus.
  return <div tabIndex={0} className={classes('overflow-y-auto', className)} {...rest} />;
}
