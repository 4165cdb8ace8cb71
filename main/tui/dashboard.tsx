import { Box, useApp, useInput, usePaste, useWindowSize } from 'ink';
import { type ReactNode, useState } from 'react';
import { formatId } from '../model/ids.ts';
import * as actions from './actions.ts';
import { type Api, useLive } from './api.ts';
import { type Draft, EMPTY_DRAFT } from './draft.ts';
import { FleetView } from './fleet-view.tsx';
import { headerLines } from './header.ts';
import { IssueForm } from './issue-form.tsx';
import { commandOf, hints } from './keys.ts';
import { line, wrap } from './lines.ts';
import { Rows } from './row.tsx';
import { useMessages } from './use-messages.ts';

export interface DashboardProps {
  api: Api;
  drives: boolean;
  underWay: Set<Promise<unknown>>;
}

const SMALLEST = { columns: 40, rows: 12 };
/** Notices and messages give way before the list and the pane get less. */
const MIN_BODY_ROWS = 6;

const FLEET_HINTS = hints({
  '?': 'keys',
  S: 'stop all',
  A: 'approve',
  D: 'deny',
  P: 'pause',
  R: 'resume',
  n: 'new issue',
  q: 'quit',
});
const FORM_HINTS = hints({ Enter: 'file it', Tab: 'next field', 'Ctrl-J': 'new line', Space: 'tick', Esc: 'back' });

export function Dashboard({ api, drives, underWay }: DashboardProps): ReactNode {
  const { exit } = useApp();
  const { columns, rows } = useWindowSize();
  const messages = useMessages(underWay);
  const overview = useLive(api, 'overview', () => api.fleet.overview());
  const [selectedId, setSelectedId] = useState<string | null>(null);
  const [draft, setDraft] = useState(EMPTY_DRAFT);
  const [isFormOpen, setFormOpen] = useState(false);
  const fits = columns >= SMALLEST.columns && rows >= SMALLEST.rows;
  const isTyping = isFormOpen && fits;

  // With a handler, what is pasted is never taken for keys.
  usePaste(() => {});
  useInput((input, key) => {
    if (isTyping) return;
    const command = commandOf(input, key)?.command;
    if (command === undefined && new Set(input).size > 1 && !key.ctrl)
      messages.say('Several keys came at once, and were ignored.');
    if (command === 'stop') void messages.act('Stopping every agent…', actions.stop(api));
    if (command === 'pause') void messages.act('Pausing…', actions.pause(api));
    if (command === 'resume') void messages.act('Resuming…', actions.resume(api));
    if (command === 'quit') exit();
  });

  const file = async ({ title, body, ready }: Draft): Promise<string> => {
    const { id } = await api.items.add({ title, body, ready });
    setDraft(EMPTY_DRAFT);
    setFormOpen(false);
    setSelectedId(id);
    return `Filed ${formatId(id)}${ready ? ', marked ready' : ''}.`;
  };

  const { state, notices } = overview.value
    ? headerLines(overview.value, drives, columns)
    : { state: [line(overview.problem ?? 'Loading…', overview.problem ? 'bad' : 'muted')], notices: [] };
  if (!fits) {
    const plea = line(`S stops all, q quits. The rest needs ${SMALLEST.columns}×${SMALLEST.rows}.`, 'muted');
    return <Rows lines={[...state, ...wrap(plea, columns)]} height={rows} />;
  }
  const footer = [...wrap(messages.message, columns).slice(0, 3), isTyping ? FORM_HINTS : FLEET_HINTS];
  const spare = Math.min(4, rows - state.length - footer.length - MIN_BODY_ROWS);
  const header = [...state, ...notices.slice(0, spare)];
  const body = { columns, height: rows - header.length - footer.length };
  return (
    <Box flexDirection="column" width={columns} height={rows}>
      <Rows lines={header} />
      {isTyping ? (
        <IssueForm
          {...body}
          draft={draft}
          onChange={setDraft}
          onClose={() => setFormOpen(false)}
          onFile={(typed) => messages.act('Filing…', file(typed))}
        />
      ) : (
        <FleetView
          {...body}
          {...{ api, messages, selectedId }}
          onSelect={setSelectedId}
          onNewIssue={() => setFormOpen(true)}
        />
      )}
      <Rows lines={footer} />
    </Box>
  );
}
