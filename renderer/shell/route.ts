import { useMemo, useSyncExternalStore } from 'react';
import type { Card } from '../../main/model/views.ts';

const SCREENS = ['board', 'needs-you', 'inbox', 'runs', 'spend', 'audit', 'settings'] as const;
export const RUN_TABS = ['transcript', 'changes', 'attempts', 'prompt', 'raw'] as const;
export type RunTab = (typeof RUN_TABS)[number];

export type Pane = { kind: 'item'; id: string } | { kind: 'run'; id: string; tab: RunTab };

/** `#/board`, `#/board/item/12`, `#/runs/run/r7/changes`. */
export interface Route {
  screen: (typeof SCREENS)[number];
  pane: Pane | null;
}

function parseRoute(hash: string): Route {
  const [, name, kind, id, tab] = hash.split('/');
  const screen = SCREENS.find((known) => known === name) ?? 'board';
  if (id && kind === 'item') return { screen, pane: { kind, id } };
  if (id && kind === 'run')
    return {
      screen,
      pane: runPane(
        id,
        RUN_TABS.find((known) => known === tab),
      ),
    };
  return { screen, pane: null };
}

export function hrefOf({ screen, pane }: Route): string {
  if (pane === null) return `#/${screen}`;
  return `#/${screen}/${pane.kind}/${pane.id}${pane.kind === 'run' ? `/${pane.tab}` : ''}`;
}

export function runPane(id: string, tab: RunTab = 'transcript'): Pane {
  return { kind: 'run', id, tab };
}

/** A card that waits for a run opens as its issue; any other as its latest run. */
export function paneOf({ id, lane, run }: Card): Pane {
  return run === null || ['backlog', 'queued', 'held'].includes(lane) ? { kind: 'item', id } : runPane(run.id);
}

export function navigate(change: Partial<Route>): void {
  location.hash = hrefOf({ ...parseRoute(location.hash), ...change });
}

export function closePane(): void {
  navigate({ pane: null });
}

function subscribe(listener: () => void): () => void {
  window.addEventListener('hashchange', listener);
  return () => window.removeEventListener('hashchange', listener);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parseRoute(hash), [hash]);
}
