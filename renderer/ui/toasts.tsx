import { CircleCheck, CircleX, X } from 'lucide-react';
import { useSyncExternalStore, type ReactNode } from 'react';
import type { Problem } from '../../main/model/problem.ts';
import { explain } from '../api/problem.ts';
import { IconButton } from './button.tsx';
import { Glyph } from './status.tsx';
import { createStore } from './store.ts';

interface Toast {
  title: string;
  problem: Problem | null;
}

const MAX_TOASTS = 4;
const NOTICE_MS = 4000;
const toasts = createStore<Toast[]>([]);

function show(toast: Toast): void {
  toasts.set([...toasts.get().filter(({ title }) => title !== toast.title), toast].slice(-MAX_TOASTS));
}

function dismiss(toast: Toast): void {
  toasts.set(toasts.get().filter((other) => other !== toast));
}

export function announce(title: string): void {
  const toast = { title, problem: null };
  show(toast);
  setTimeout(() => dismiss(toast), NOTICE_MS);
}

/** A rejection handler that shows the cause and the fix under `title`, until dismissed. */
export function report(title: string): (error: unknown) => void {
  return (error) => show({ title, problem: explain(error) });
}

export function Toasts(): ReactNode {
  return (
    <div
      aria-live="polite"
      className="fixed right-4 bottom-20 z-60 flex w-96 max-w-[calc(100vw-2rem)] flex-col gap-2 max-sm:bottom-48"
    >
      {useSyncExternalStore(toasts.subscribe, toasts.get).map((toast) => (
        <div
          key={toast.title}
          role={toast.problem ? 'alert' : undefined}
          className="pointer-events-auto flex gap-2.5 rounded-lg border border-line-strong bg-card py-1.5 pr-1.5 pl-3 shadow-lift"
        >
          <Glyph
            tone={toast.problem ? 'failed' : 'done'}
            icon={toast.problem ? CircleX : CircleCheck}
            className="mt-1.75"
          />
          <div className="min-w-0 flex-1 py-1 wrap-anywhere">
            <p className="font-medium">{toast.title}</p>
            <p className="line-clamp-8 text-sm whitespace-pre-wrap text-muted">{toast.problem?.message}</p>
            <p className="text-sm text-muted">{toast.problem?.fix}</p>
          </div>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}
