import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight, Download, SquareTerminal } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { OUTCOMES, type Outcome } from '../../main/model/run.ts';
import { plural } from '../../main/model/text.ts';
import { download } from '../actions/download.ts';
import { api } from '../api/client.ts';
import { Hint, Keys } from '../commands/keys.tsx';
import { useCommands } from '../commands/use-commands.ts';
import { OUTCOME_STATUS } from '../run/looks.ts';
import { navigate, runPane, useRoute } from '../shell/route.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { SearchField } from '../ui/field.tsx';
import { Footer } from '../ui/frame.tsx';
import { FilterMenu } from '../ui/menu.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { announce, report } from '../ui/toasts.tsx';
import { useSettled } from '../ui/use-settled.ts';
import { NEWEST, OLDEST, readPage, type Range } from './paging.ts';
import { RunTable } from './run-table.tsx';

const OUTCOME_OPTIONS = OUTCOMES.map((value) => ({ value, label: OUTCOME_STATUS[value].word }));

export function Runs(): ReactNode {
  const { pane } = useRoute();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState('');
  const [outcome, setOutcome] = useState<Outcome>();
  const [range, setRange] = useState<Range>(NEWEST);
  const filter = { search: useSettled(typed.trim()) || undefined, outcome };
  const query = useQuery({
    queryKey: ['runs', filter, range],
    queryFn: () => readPage((input) => api.runs.list({ ...filter, ...input }), range),
    placeholderData: keepPreviousData,
  });
  const runs = query.data?.runs ?? [];
  const { newer, older } = (!query.isPlaceholderData && query.data) || {};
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
            setRange(NEWEST);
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
            setRange(NEWEST);
          }}
        />
        <Button icon={Download} disabled={runs.length === 0} onClick={exportRuns}>
          <span className="@max-lg:sr-only">Export CSV</span>
        </Button>
      </div>
      <div key={JSON.stringify(query.data?.range)} className="flex min-h-0 flex-1 flex-col overflow-y-auto">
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
        {(query.data?.newer ?? query.data?.older) && (
          <div className="-mr-2 ml-auto flex items-center gap-1">
            <IconButton icon={ChevronsLeft} label="Newest" disabled={!newer} onClick={() => setRange(NEWEST)} />
            <Button variant="quiet" icon={ChevronLeft} disabled={!newer} onClick={() => newer && setRange(newer)}>
              Newer
            </Button>
            <span className="whitespace-nowrap text-subtle tabular-nums @max-lg:hidden">
              {runs.length > 0 && `${runs[0]?.id} to ${runs.at(-1)?.id}`}
            </span>
            <Button variant="quiet" disabled={!older} onClick={() => older && setRange(older)}>
              Older
              <ChevronRight />
            </Button>
            <IconButton icon={ChevronsRight} label="Oldest" disabled={!older} onClick={() => setRange(OLDEST)} />
          </div>
        )}
      </Footer>
    </>
  );
}
