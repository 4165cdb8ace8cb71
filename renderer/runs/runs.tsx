import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, Download, SquareTerminal } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { OUTCOMES, type Outcome } from '../../main/model/run.ts';
import { plural } from '../../main/model/text.ts';
import { download } from '../actions/download.ts';
import { api, queries } from '../api/client.ts';
import { Hint, Keys } from '../commands/keys.tsx';
import { useCommands } from '../commands/use-commands.ts';
import { OUTCOME_STATUS } from '../run/looks.ts';
import { navigate, runPane, useRoute } from '../shell/route.ts';
import { Button } from '../ui/button.tsx';
import { SearchField } from '../ui/field.tsx';
import { Footer } from '../ui/frame.tsx';
import { FilterMenu } from '../ui/menu.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { announce, report } from '../ui/toasts.tsx';
import { useSettled } from '../ui/use-settled.ts';
import { RunTable } from './run-table.tsx';

const PAGE_SIZE = 50;
const OUTCOME_OPTIONS = OUTCOMES.map((value) => ({ value, label: OUTCOME_STATUS[value].word }));

export function Runs(): ReactNode {
  const { pane } = useRoute();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState('');
  const [outcome, setOutcome] = useState<Outcome>();
  /** The last run of each page before this one. */
  const [trail, setTrail] = useState<string[]>([]);
  const filter = { search: useSettled(typed.trim()) || undefined, outcome };
  const query = useQuery(
    queries.runs.list.queryOptions({
      input: { ...filter, before: trail.at(-1), limit: PAGE_SIZE + 1 },
      placeholderData: keepPreviousData,
    }),
  );
  const runs = query.data?.slice(0, PAGE_SIZE) ?? [];
  const olderThan = query.data?.[PAGE_SIZE] && !query.isPlaceholderData ? runs.at(-1)?.id : undefined;
  const filtered = filter.search !== undefined || outcome !== undefined;

  const exportRuns = (): void => {
    api.runs
      .export(filter)
      .then(async ({ count, csv }) => {
        const place = await download('signalbox-runs.csv', [csv]);
        if (place !== null) announce(`Saved ${plural(count, 'run')} to ${place}`);
      })
      .catch(report('The runs were not exported'));
  };
  const step = (by: number) => () => {
    const next = runs[runs.findIndex(({ id }) => id === pane?.id) + by];
    if (next) navigate({ pane: runPane(next.id) });
  };
  useCommands({ filter: () => input.current?.focus(), export: exportRuns, down: step(1), up: step(-1) });

  return (
    <>
      <div className="flex h-12 shrink-0 items-center gap-2 px-4">
        <h1 className="text-lg font-semibold">Runs</h1>
        <SearchField
          ref={input}
          label="Search runs"
          value={typed}
          onChange={(value) => {
            setTyped(value);
            setTrail([]);
          }}
          className="ml-auto w-55"
        >
          <Keys of="filter" />
        </SearchField>
        <FilterMenu
          label="Outcome"
          options={OUTCOME_OPTIONS}
          value={outcome}
          onChange={(value) => {
            setOutcome(value);
            setTrail([]);
          }}
        />
        <Button icon={Download} disabled={runs.length === 0} onClick={exportRuns}>
          <span className="@max-lg:sr-only">Export CSV</span>
        </Button>
      </div>
      <div key={trail.length} className="flex min-h-0 flex-1 flex-col overflow-y-auto">
        <Loaded query={query} what="runs">
          {() =>
            runs.length > 0 ? (
              <RunTable key={JSON.stringify(filter)} runs={runs} opened={pane?.id} />
            ) : (
              <Empty icon={SquareTerminal} title={filtered ? 'No run matches' : 'No runs yet'}>
                {filtered ? 'Try other words, or any outcome.' : 'Drag an issue to Queued on the Board to start one.'}
              </Empty>
            )
          }
        </Loaded>
      </div>
      <Footer>
        <Hint of={['down', 'up']}>Next or previous run</Hint>
        {(trail.length > 0 || olderThan !== undefined) && (
          <div className="-mr-2 ml-auto flex items-center gap-1">
            <Button
              variant="quiet"
              icon={ChevronLeft}
              disabled={trail.length === 0}
              onClick={() => setTrail(trail.slice(0, -1))}
            >
              Newer
            </Button>
            <span className="text-subtle tabular-nums">Page {trail.length + 1}</span>
            <Button
              variant="quiet"
              disabled={olderThan === undefined}
              onClick={() => olderThan && setTrail([...trail, olderThan])}
            >
              Older
              <ChevronRight />
            </Button>
          </div>
        )}
      </Footer>
    </>
  );
}
