import { useQuery } from '@tanstack/react-query';
import { createElement, useEffect, useState, type ReactNode } from 'react';
import { ItemActionsProvider } from '../actions/provider.tsx';
import { queries } from '../api/client.ts';
import { useChanges } from '../api/use-changes.ts';
import { Board } from '../board/board.tsx';
import { boardQuery } from '../board/use-cards.ts';
import { Help } from '../commands/help.tsx';
import { Palette } from '../commands/palette.tsx';
import { useCommands } from '../commands/use-commands.ts';
import { useSetupStep } from '../setup/use-setup-step.ts';
import { Boundary } from '../ui/states.tsx';
import type { Source } from '../welcome/welcome.tsx';
import { Banners } from './banners.tsx';
import { Header } from './header.tsx';
import { Later, Preload, type Screens } from './later.tsx';
import { closePane, navigate, useRoute, type Pane, type Route } from './route.ts';
import { Sidebar } from './sidebar.tsx';
import { Split } from './split.tsx';

const SCREENS = {
  inbox: 'Inbox',
  epics: 'Epics',
  runs: 'Runs',
  spend: 'Spend',
  audit: 'Audit',
  settings: 'Settings',
} as const;

function goTo(screen: Route['screen']): () => void {
  return () => navigate({ screen, epic: undefined, pane: null });
}

function OpenPane({ pane }: { pane: Pane }): ReactNode {
  const draw = ({ RunPane, PullPane, ItemPane }: Screens): ReactNode => {
    if (pane.kind === 'run') return <RunPane id={pane.id} tab={pane.tab} />;
    return pane.kind === 'pull' ? <PullPane id={pane.id} /> : <ItemPane id={pane.id} />;
  };
  return <Later>{draw}</Later>;
}

/** Asks for the cards while it is not yet known whether set-up comes first. */
function BoardAhead(): null {
  useQuery(boardQuery);
  return null;
}

function Screen({ screen, step, root }: ReturnType<typeof useSetupStep> & { root: string }): ReactNode {
  if (screen === 'board') return <Board />;
  if (screen === null) return <BoardAhead />;
  if (screen === 'setup') return step && <Later>{({ Setup }) => <Setup step={step} root={root} />}</Later>;
  return <Later>{(screens) => createElement(screens[SCREENS[screen]])}</Later>;
}

export function ProjectWindow({ root, onOpen }: { root: string; onOpen: (source: Source) => void }): ReactNode {
  const subscription = useChanges();
  const overview = useQuery(queries.fleet.overview.queryOptions());
  const route = useRoute();
  const { pane } = route;
  const { step, screen } = useSetupStep(route);
  const [sheet, setSheet] = useState<'palette' | 'help' | null>(null);
  const name = overview.data?.project.name ?? root.split(/[/\\]/).at(-1) ?? root;
  useEffect(() => {
    document.title = `${name} · Signalbox`;
  }, [name]);
  useCommands({
    board: goTo('board'),
    inbox: goTo('inbox'),
    epics: goTo('epics'),
    runs: goTo('runs'),
    spend: goTo('spend'),
    audit: goTo('audit'),
    settings: goTo('settings'),
    setup: step !== null && goTo('setup'),
    palette: () => setSheet('palette'),
    help: () => setSheet('help'),
    close: pane !== null && closePane,
  });
  return (
    <div className="flex min-w-0 flex-1 max-sm:flex-col-reverse">
      <Sidebar name={name} root={root} waiting={overview.data?.needsYou ?? 0} onOpen={onOpen} onSheet={setSheet} />
      <div className="flex min-h-0 min-w-0 flex-1 flex-col">
        <Header overview={overview.data} />
        <main className="flex min-h-0 flex-1 flex-col overflow-hidden border-t bg-canvas sm:rounded-tl-lg sm:border-l">
          <Boundary>
            <ItemActionsProvider>
              <Banners
                overview={overview}
                subscription={subscription}
                setupStep={step}
                isSettingUp={screen === null || screen === 'setup'}
              />
              <Split
                pane={
                  pane && (
                    <Boundary key={pane.id}>
                      <OpenPane pane={pane} />
                    </Boundary>
                  )
                }
              >
                <Screen screen={screen} step={step} root={root} />
              </Split>
            </ItemActionsProvider>
          </Boundary>
        </main>
      </div>
      <Preload />
      {sheet === 'palette' && <Palette onClose={() => setSheet(null)} />}
      {sheet === 'help' && <Help onClose={() => setSheet(null)} />}
    </div>
  );
}
