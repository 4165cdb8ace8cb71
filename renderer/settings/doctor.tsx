import { useQuery } from '@tanstack/react-query';
import { CircleCheck, CircleX, RefreshCw, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural } from '../../main/model/text.ts';
import { queries } from '../api/client.ts';
import { Age } from '../ui/age.tsx';
import { Button } from '../ui/button.tsx';
import { Loaded } from '../ui/states.tsx';
import { Glyph, type Status, StatusText } from '../ui/status.tsx';

const STATUS = {
  failed: { tone: 'failed', icon: CircleX, word: 'Failed' },
  warning: { tone: 'attention', icon: TriangleAlert, word: 'Warning' },
  ok: { tone: 'done', icon: CircleCheck, word: 'Passed' },
} satisfies Record<string, Status>;

interface Finding {
  name: string;
  status: keyof typeof STATUS;
  message: string;
  fix: string | null;
}

/** The checks start programs and reach the tracker, so they run on opening and on request, never on a change. */
export function Doctor(): ReactNode {
  const query = useQuery(queries.project.doctor.queryOptions({ staleTime: 'static' }));
  return (
    <section aria-label="Doctor" className="flex flex-col rounded-lg border">
      <div className="flex min-h-10 items-center gap-2 pr-1.5 pl-4">
        <h2 className="font-semibold">Doctor</h2>
        <p className="flex-1 text-sm text-subtle tabular-nums">
          {query.isSuccess && (
            <>
              <Age since={query.dataUpdatedAt} /> ago
            </>
          )}
        </p>
        <Button variant="quiet" icon={RefreshCw} disabled={query.isFetching} onClick={() => void query.refetch()}>
          {query.isFetching ? 'Checking…' : 'Check again'}
        </Button>
      </div>
      <Loaded query={query} what="the checks">
        {(findings) => {
          const { failed = [], warning = [], ok = [] } = Object.groupBy(findings, ({ status }) => status);
          return (
            <>
              <Findings findings={[...failed, ...warning]} />
              <details>
                <summary className="border-t px-4 py-2 text-sm text-muted select-none">
                  <Glyph {...STATUS.ok} className="mx-1 -mt-0.5 inline" /> {plural(ok.length, 'check')} passed
                </summary>
                <Findings findings={ok} />
              </details>
            </>
          );
        }}
      </Loaded>
    </section>
  );
}

function Findings({ findings }: { findings: Finding[] }): ReactNode {
  return (
    <ul>
      {findings.map(({ name, status, message, fix }, index) => (
        <li key={index} className="border-t px-4 py-2 text-sm wrap-anywhere whitespace-pre-wrap text-muted">
          <p className="flex justify-between gap-2 font-medium text-fg">
            {name}
            <StatusText {...STATUS[status]} />
          </p>
          <p>{message}</p>
          {fix !== null && <p className="mt-0.5 text-fg">Fix: {fix}</p>}
        </li>
      ))}
    </ul>
  );
}
