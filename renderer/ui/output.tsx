import type { ReactNode } from 'react';
import { classes } from './classes.ts';
import { plainText } from './plain-text.ts';
import { Scroller } from './scroller.tsx';

/** A program's output. */
export function Output({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <Scroller className={classes('bg-canvas px-3.5 py-2', className)}>
      <pre className="text-sm wrap-anywhere whitespace-pre-wrap text-muted">{plainText(text).trimEnd()}</pre>
    </Scroller>
  );
}
