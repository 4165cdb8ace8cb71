import { QueryClientProvider, useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { createCache } from '../api/cache.ts';
import { api, queries } from '../api/client.ts';
import { explain } from '../api/problem.ts';
import { useCommands, useShortcuts } from '../commands/use-commands.ts';
import { Boundary, Loaded } from '../ui/states.tsx';
import { report, Toasts } from '../ui/toasts.tsx';
import { Welcome, type Source } from '../welcome/welcome.tsx';
import { ProjectWindow } from './project-window.tsx';
import { navigate } from './route.ts';

export function App(): ReactNode {
  useShortcuts();
  return (
    <div className="flex h-full">
      <Boundary>
        <OwnCache>
          <Project />
        </OwnCache>
      </Boundary>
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
