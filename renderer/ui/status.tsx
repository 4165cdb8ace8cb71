import { createLucideIcon, History, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { classes } from './classes.ts';

export type Tone = 'waiting' | 'running' | 'attention' | 'done' | 'failed' | 'paused';

/** Colour never comes alone: it has a glyph and a word. */
export interface Status {
  tone: Tone;
  icon: LucideIcon;
  word: string;
}

export const TEXT: Record<Tone, string> = {
  waiting: 'text-waiting',
  running: 'text-running',
  attention: 'text-attention',
  done: 'text-done',
  failed: 'text-failed',
  paused: 'text-paused',
};

export const TINT: Record<Tone, string> = {
  waiting: 'bg-waiting-tint',
  running: 'bg-running-tint',
  attention: 'bg-attention-tint',
  done: 'bg-done-tint',
  failed: 'bg-failed-tint',
  paused: 'bg-paused-tint',
};

export const CircleHalf = createLucideIcon('circle-half', [
  ['circle', { cx: '12', cy: '12', r: '10', key: 'ring' }],
  ['path', { d: 'M12 6.5a5.5 5.5 0 0 1 0 11z', fill: 'currentColor', key: 'half' }],
]);

export function Glyph({ tone, icon: Icon, className }: Omit<Status, 'word'> & { className?: string }): ReactNode {
  return <Icon className={classes(TEXT[tone], Icon === LoaderCircle && 'motion-safe:animate-spin', className)} />;
}

export function StatusText({ tone, icon, word }: Status): ReactNode {
  return (
    <span className={classes('inline-flex items-center gap-1.5 whitespace-nowrap', TEXT[tone])}>
      <Glyph tone={tone} icon={icon} />
      {word}
    </span>
  );
}

export function Pill(status: Status): ReactNode {
  return (
    <span className={classes('flex h-5.5 shrink-0 rounded-full pr-2 pl-1.5 text-sm font-medium', TINT[status.tone])}>
      <StatusText {...status} />
    </span>
  );
}

export function ReplayMark(): ReactNode {
  return (
    <span
      title="Played from a recording. Nothing was billed."
      className="inline-flex shrink-0 items-center gap-1 text-xs text-paused"
    >
      <History className="size-3" />
      Replay
    </span>
  );
}

export function Count({ children }: { children: ReactNode }): ReactNode {
  return <span className="min-w-4.5 rounded-full bg-active px-1.5 text-center text-xs/4.5 text-muted">{children}</span>;
}
