import type { ReactNode } from 'react';
import { classes } from './classes.ts';
import { plainText } from './plain-text.ts';
import { Revealed } from './revealed.tsx';
import { Scroller } from './scroller.tsx';

// Splitting on this puts the lines that match at the odd places.
const COMPLAINT = /^([ \t]*(?:✖|FAIL\b|not ok\b|fatal:|\w{0,30}[Ee]rror\b).*)$/m;

interface OutputProps {
  text: string;
  /** Picks out the lines that say what went wrong. */
  failed?: boolean;
  /** For a command or code: spells out what is invisible, and drops nothing. */
  exact?: boolean;
  className?: string;
}

/** A program's output. */
export function Output({ text, failed = false, exact = false, className }: OutputProps): ReactNode {
  return (
    <Scroller className={classes('bg-canvas px-3.5 py-2', className)}>
      <pre className="text-sm wrap-anywhere whitespace-pre-wrap text-muted *:even:text-failed">
        {exact ? <Revealed text={text} /> : plainOutput(text, failed)}
      </pre>
    </Scroller>
  );
}

function plainOutput(text: string, failed: boolean): ReactNode {
  const plain = plainText(text).trimEnd();
  return failed ? plain.split(COMPLAINT).map((part, index) => <span key={index}>{part}</span>) : plain;
}
