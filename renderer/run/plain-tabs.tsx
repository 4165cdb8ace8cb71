import { useQuery } from '@tanstack/react-query';
import { Copy, FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../main/model/run.ts';
import type { RawLine } from '../../main/model/views.ts';
import { copy } from '../actions/desktop.ts';
import { api } from '../api/client.ts';
import { LogView } from '../log/log-view.tsx';
import type { LogWindow } from '../log/log-window.ts';
import { IconButton } from '../ui/button.tsx';
import { Empty, Loaded } from '../ui/states.tsx';

export function Prompt({ run: { id, phase } }: { run: Run }): ReactNode {
  const query = useQuery({
    queryKey: ['prompt', id, phase === 'preparing'],
    queryFn: () => api.runs.prompt({ id }),
    staleTime: 'static',
  });
  return (
    <Loaded query={query} what="the prompt">
      {(prompt) =>
        prompt === '' ? (
          <Empty icon={FileText} title="No prompt has been written for this run." />
        ) : (
          <div className="flex items-start gap-2 py-3 pr-3 pl-5">
            <pre className="min-w-0 flex-1 py-1 font-sans text-sm wrap-anywhere whitespace-pre-wrap text-muted">
              {prompt}
            </pre>
            <IconButton icon={Copy} label="Copy the prompt" onClick={() => copy(prompt, 'the prompt')} />
          </div>
        )
      }
    </Loaded>
  );
}

export function Raw({ run, log }: { run: Run; log: LogWindow<RawLine> }): ReactNode {
  return (
    <LogView log={log} label="Raw output" empty="The agent has printed nothing." version={run}>
      {({ text }) => <pre className="border-b py-1 text-xs break-all whitespace-pre-wrap text-muted">{text}</pre>}
    </LogView>
  );
}
