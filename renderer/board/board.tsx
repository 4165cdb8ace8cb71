import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Columns3, Plus, RefreshCw } from 'lucide-react';
import { useCallback, useMemo, useState, type ReactNode } from 'react';
import { LANES } from '../../main/model/views.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { api, queries } from '../api/client.ts';
import { NewIssueDialog } from '../item/new-issue-dialog.tsx';
import { useRoute } from '../shell/route.ts';
import { Button } from '../ui/button.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { BoardContext, type BoardState } from './board-context.ts';
import { BoardCopy, findIn } from './board-copy.ts';
import type { Filter } from './filter.ts';
import { Lanes, type Column } from './lanes.tsx';
import { Toolbar } from './toolbar.tsx';
import { useBoardKeys } from './use-board-keys.ts';
import { boardQuery } from './use-cards.ts';
import { useSelection } from './use-selection.ts';
import { useShown } from './use-shown.ts';

export function Board(): ReactNode {
  const { pane } = useRoute();
  const { pending, revision } = useItemActions();
  const [text, setText] = useState('');
  const [priority, setPriority] = useState<Filter['priority']>();
  const [showDone, setShowDone] = useState(false);
  const [adding, setAdding] = useState(false);
  const [focus, setFocus] = useState<BoardState['focus']>(null);
  const [menuFor, setMenuFor] = useState<string | null>(null);

  const board = useQuery(boardQuery);
  const copy = board.data ?? BoardCopy.EMPTY;
  const isUnread = useQuery(queries.fleet.overview.queryOptions()).data?.sync.at === null;
  // This asks the tracker, so it is read again only when an issue opens or closes.
  const done = useQuery({
    queryKey: ['done', useMemo(() => showDone && fingerprintOf(copy.ids), [showDone, copy.ids])],
    queryFn: () => api.items.done(),
    enabled: showDone,
    staleTime: 'static',
    placeholderData: keepPreviousData,
  });
  const filter = useMemo((): Filter => ({ text, priority }), [text, priority]);
  const { cardOf, queue, shown, shownCard } = useShown(copy, pending, showDone ? done.data : undefined, filter);
  const count = copy.ids.length;
  const columns = LANES.filter((lane) => lane !== 'done' || showDone).map((lane): Column => ({
    lane,
    cards: shown[lane],
    placeholder:
      lane === 'done' && !done.isSuccess ? (
        <Loaded query={done} what="Done">
          {() => null}
        </Loaded>
      ) : undefined,
  }));

  const state: BoardState = {
    cardOf,
    queue,
    selection: useSelection(shown, shownCard),
    opened: !pane
      ? undefined
      : pane.kind === 'item'
        ? shownCard(pane.id)
        : findIn(Object.values(shown), (card) => (pane.kind === 'run' ? card.run : card.pull)?.id === pane.id),
    revision: JSON.stringify([revision, filter]),
    filtered: text !== '' || priority !== undefined,
    focus,
    onFocused: useCallback(() => setFocus(null), []),
    menuFor,
    setMenuFor,
  };
  useBoardKeys(
    state,
    columns.map((column) => column.cards),
    (id) => setFocus({ id }),
  );

  return (
    <BoardContext value={state}>
      <Toolbar
        count={count}
        filter={filter}
        showDone={showDone}
        onText={setText}
        onPriority={setPriority}
        onToggleDone={() => setShowDone(!showDone)}
        onNew={() => setAdding(true)}
      />
      <Loaded query={board} what="the board">
        {() =>
          count === 0 && isUnread ? (
            <Empty icon={RefreshCw} title="The tracker has not been read yet">
              <p>Its issues appear here once it answers. If it cannot be read, the reason is shown above.</p>
            </Empty>
          ) : count === 0 && !showDone ? (
            <Empty icon={Columns3} title="No open issues">
              <p>Write one, mark it ready, and an agent takes it to a pull request.</p>
              <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
                Write the first issue
              </Button>
            </Empty>
          ) : (
            <Lanes columns={columns} />
          )
        }
      </Loaded>
      {adding && <NewIssueDialog onClose={() => setAdding(false)} />}
    </BoardContext>
  );
}

/** The same in any order. A query's key is serialised at each render, so the ids themselves would be too long. */
function fingerprintOf(ids: string[]): number {
  const hashOf = (id: string): number =>
    Array.from(id).reduce((hash, char) => Math.imul(hash ^ char.charCodeAt(0), 16_777_619), 1) >>> 0;
  return ids.reduce((sum, id) => sum + hashOf(id), 0);
}
