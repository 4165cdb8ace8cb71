import { useCallback, useState, type ReactNode } from 'react';
import { actionOf } from '../../main/model/queue.ts';
import { agentFolder, usesSlot, type Run } from '../../main/model/run.ts';
import type { TranscriptRow } from '../../main/model/views.ts';
import { LogView } from '../log/log-view.tsx';
import type { LogWindow } from '../log/log-window.ts';
import { classes } from '../ui/classes.ts';
import { StoryRow } from './story-row.tsx';
import { ToolRow } from './tool-row.tsx';
import { TranscriptSearch } from './transcript-search.tsx';

interface TranscriptProps {
  run: Run;
  log: LogWindow<TranscriptRow>;
  /** Zero hides the search field; any other change gives it the focus. */
  searching: number;
  onCloseSearch: () => void;
}

export function Transcript({ run, log, searching, onCloseSearch }: TranscriptProps): ReactNode {
  const [match, setMatch] = useState<{ offset: number } | null>(null);
  // Rows are unmounted as they scroll away, so what the operator opened is remembered here.
  const [opened, setOpened] = useState<ReadonlyMap<number, boolean>>(new Map());
  const setOpen = useCallback(
    (offset: number, open: boolean) => setOpened((former) => new Map(former).set(offset, open)),
    [],
  );
  const showMatch = useCallback(
    (offset: number | null) => {
      if (offset === null) return setMatch(null);
      void log.reveal(offset).then(() => setMatch({ offset }));
    },
    [log],
  );
  const { attempts, logBytes } = run.progress;
  const liveSince = run.phase === 'running' ? (attempts.at(-1)?.startedAt ?? 0) : Infinity;
  return (
    <>
      {searching > 0 && <TranscriptSearch id={run.id} focus={searching} onMatch={showMatch} onClose={onCloseSearch} />}
      <LogView
        log={log}
        label="Transcript"
        empty={
          usesSlot(run)
            ? `${run.progress.pod?.waiting ? 'Waiting for its pod' : actionOf(run)}…`
            : 'This run logged nothing.'
        }
        version={`${run.phase} ${logBytes}`}
        sought={match}
      >
        {(row, previous) => {
          const found = row.offset === match?.offset;
          return (
            <div aria-current={found} className={classes(found && '-mx-2 rounded-md bg-attention-tint px-2')}>
              {row.type === 'tool_call' ? (
                <ToolRow
                  row={row}
                  root={agentFolder(run)}
                  live={row.at >= liveSince}
                  open={opened.get(row.offset) ?? (found || undefined)}
                  onToggle={setOpen}
                />
              ) : (
                <StoryRow row={row} said={previous?.type === 'text' ? previous.text : ''} verdict={run.verdict} />
              )}
            </div>
          );
        }}
      </LogView>
    </>
  );
}
