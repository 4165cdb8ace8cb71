import { QueryClientProvider, useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { createCache } from '../api/cache.ts';
import { api, queries } from '../api/client.ts';
import { useConnection } from '../api/connection.ts';
import { IN_WINDOW } from '../api/host.ts';
import { explain } from '../api/problem.ts';
import { useCommands, useShortcuts } from '../commands/use-commands.ts';
import { Boundary, Loaded, Loading } from '../ui/states.tsx';
import { report, Toasts } from '../ui/toasts.tsx';
import { Welcome, type Source } from '../welcome/welcome.tsx';
import { ConnectionBanner } from './connection-banner.tsx';
import { ProjectWindow } from './project-window.tsx';
import { navigate } from './route.ts';

export function App(): ReactNode {
  useShortcuts();
  return (
    <div className="flex h-full flex-col">
      <ConnectionBanner />
      <div className="flex min-h-0 flex-1">
        <Boundary>
          <OwnCache>{IN_WINDOW ? <Project /> : <ServedProject />}</OwnCache>
        </Boundary>
      </div>
      <Toasts />
    </div>
  );
}

function OwnCache({ children }: { children: ReactNode }): ReactNode {
  const [cache] = useState(createCache);
  return <QueryClientProvider client={cache}>{children}</QueryClientProvider>;
}

function Project(): ReactNode {
  const cache = useQueryClient();
  const project = useQuery(queries.desktop.project.queryOptions());
  const opening = useMutation({
    mutationFn: (source: Source) => (source === 'demo' ? api.desktop.openDemo() : api.desktop.openFolder()),
    onSuccess: (state) => {
      if (state.root !== project.data?.root) navigate({ screen: 'board', pane: null });
      cache.setQueryData(queries.desktop.project.queryKey(), state);
    },
    onError: (error) => {
      if (project.data?.root) report('That project did not open')(error);
    },
  });
  const open = (source: Source): void => {
    if (!opening.isPending) opening.mutate(source);
  };
  useCommands({ openFolder: () => open('folder'), openDemo: () => open('demo') });
  return (
    <Loaded query={project} what="the project">
      {({ root, problem }) =>
        root === null ? (
          <Welcome
            problem={opening.error ? explain(opening.error) : problem}
            opening={opening.isPending ? opening.variables : null}
            onOpen={open}
          />
        ) : (
          <OwnCache key={root}>
            <ProjectWindow root={root} onOpen={open} />
          </OwnCache>
        )
      }
    </Loaded>
  );
}

/** The one project of `signalbox serve`. After a restart that may be another, so it is asked for on each connection. */
function ServedProject(): ReactNode {
  const { state } = useConnection();
  const project = useQuery(queries.project.state.queryOptions({ enabled: state === 'open' }));
  const root = project.data?.root;
  if (root === undefined && state !== 'open') return state === 'connecting' && <Loading what="the project" />;
  if (root === undefined)
    return (
      <Loaded query={project} what="the project">
        {() => null}
      </Loaded>
    );
  return (
    <OwnCache key={root}>
      <ProjectWindow root={root} onOpen={() => {}} />
    </OwnCache>
  );
}
