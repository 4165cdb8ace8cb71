import { useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { ERRAND_WORDS } from '../../main/model/errand.ts';
import { formatId } from '../../main/model/ids.ts';
import { api, queries } from '../api/client.ts';
import type { PendingMove } from '../board/moves.ts';
import { boardQuery } from '../board/use-cards.ts';
import { readChoices } from '../loop/choices.ts';
import { StartLoopDialog } from '../loop/start-dialog.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { announce, report } from '../ui/toasts.tsx';
import { ItemActionsContext, type ItemActions, type RetryMode, type Target } from './item-actions.ts';
import { RetryDialog, type RetryChoice } from './retry-dialog.tsx';

interface Confirmation {
  title: string;
  text: string;
  label: string;
  run: () => void;
}

const ERRAND_KILLED = 'The pull request stays open, and comes to the inbox.';

function named(ids: string[]): string {
  return ids.length > 3 ? `${ids.length} issues` : ids.map(formatId).join(', ');
}

export function ItemActionsProvider({ children }: { children: ReactNode }): ReactNode {
  const cache = useQueryClient();
  const [{ pending, revision, failures, underWay }, setBoard] = useState({
    pending: [] as PendingMove[],
    revision: 0,
    failures: 0,
    underWay: 0,
  });
  const [retrying, setRetrying] = useState<{ targets: Target[]; suggested: RetryMode } | null>(null);
  const [starting, setStarting] = useState<Target | null>(null);
  const [confirming, confirm] = useState<Confirmation | null>(null);

  /** `failure` is the title of a toast, or shows the error in its own place. */
  const perform = (
    call: Promise<unknown>,
    failure: string | ((error: unknown) => void),
    moves: PendingMove[] = [],
  ): void => {
    setBoard((board) => ({
      ...board,
      pending: [...board.pending, ...moves],
      revision: board.revision + 1,
      underWay: board.underWay + 1,
    }));
    void call
      .catch((error: unknown) => {
        setBoard((board) => ({ ...board, failures: board.failures + 1 }));
        (typeof failure === 'string' ? report(failure) : failure)(error);
      })
      .then(() =>
        Promise.all(
          [boardQuery.queryKey, queries.inbox.list.key()].map((queryKey) => cache.refetchQueries({ queryKey })),
        ),
      )
      .then(() =>
        setBoard((board) => ({
          ...board,
          pending: board.pending.filter((move) => !moves.includes(move)),
          revision: board.revision + 1,
          underWay: board.underWay - 1,
        })),
      );
  };
  const movesOf = (ids: string[], lane: PendingMove['lane'], text: string): PendingMove[] =>
    ids.map((id) => ({ id, lane, text }));
  const retry = (targets: Target[], choice: RetryChoice): void => {
    const ids = targets.map(({ id }) => id);
    perform(api.items.retry({ ids, ...choice }), `Could not retry ${named(ids)}`, movesOf(ids, 'queued', 'Retrying…'));
  };
  const askErrand: ItemActions['askErrand'] = (order, onAsked) => {
    const what = `${ERRAND_WORDS[order.kind].noun} for pull request ${formatId(order.id)}`;
    const ask = async (): Promise<void> => {
      const { result, text } = await api.reviews.ask(order);
      const run = (): void => askErrand({ ...order, again: true }, onAsked);
      if (result === 'tried') return confirm({ title: `Run another ${what}?`, text, label: 'Run it anyway', run });
      if (result !== 'nothing') onAsked?.();
      announce(text);
    };
    perform(ask(), `Could not ask for a ${what}`);
  };

  const actions: ItemActions = {
    pending,
    revision,
    failures,
    busy: underWay > 0,
    approve: (id, seen) =>
      perform(
        api.holds.approve({ id, seen }).then(() => announce(`Approved ${formatId(id)}`)),
        `Could not approve ${formatId(id)}`,
        movesOf([id], 'queued', 'Approving…'),
      ),
    deny: (id) =>
      perform(
        api.holds.deny({ id }).then(() => announce(`Denied ${formatId(id)}`)),
        `Could not deny ${formatId(id)}`,
        movesOf([id], 'backlog', 'Denying…'),
      ),
    merge: (order) =>
      perform(
        api.pulls.merge(order).then(({ text }) => announce(text)),
        `Could not merge pull request ${formatId(order.id)}`,
      ),
    approvePull: (id, head) =>
      perform(
        api.pulls.approve({ id, head }).then(() => announce(`Approved pull request ${formatId(id)}`)),
        `Could not approve pull request ${formatId(id)}`,
      ),
    takeOver: (id, { seen, machine }) =>
      confirm({
        title: `Take ${formatId(id)} over?`,
        text: `${machine} has claimed it. A run there is ended, and its work stays there, unpublished. Unless it is held or in review, it starts here from scratch, on this machine’s budget.`,
        label: 'Take over',
        run: () =>
          perform(
            api.items.takeOver({ id, seen }).then(() => announce(`Took ${formatId(id)} over from ${machine}`)),
            `Could not take ${formatId(id)} over`,
            movesOf([id], 'queued', 'Taking over…'),
          ),
      }),
    cancelMerge: (id) => perform(api.pulls.cancelMerge({ id }), `Could not cancel the merge of ${formatId(id)}`),
    // It lasts as long as the check does, and no other decision need wait for it.
    checkPull: (id) => void api.pulls.check({ id }).catch(report(`Could not check pull request ${formatId(id)}`)),
    askErrand,
    withdrawErrand: (id) =>
      perform(
        api.reviews.withdraw({ id }).then(() => announce(`Withdrew the follow-up on pull request ${formatId(id)}`)),
        `Could not withdraw the follow-up on pull request ${formatId(id)}`,
      ),
    resolveWrite: (id, action) => perform(api.fleet.resolveWrite({ id, action }), `Could not ${action} the write`),
    mark: (ids) =>
      perform(api.items.mark({ ids }), `Could not mark ${named(ids)} ready`, movesOf(ids, 'queued', 'Marking ready…')),
    unmark: (ids) =>
      perform(api.items.unmark({ ids }), `Could not unmark ${named(ids)}`, movesOf(ids, 'backlog', 'Unmarking…')),
    reorder: (id, before) =>
      perform(api.items.reorder({ id, before }), `Could not move ${formatId(id)}`, [
        { id, lane: 'queued', text: 'Moving…', before },
      ]),
    prioritise: (ids, priority) =>
      perform(api.items.prioritise({ ids, priority }), `Could not set the priority of ${named(ids)}`),
    retry: (targets, suggested = 'scratch') =>
      targets.some(({ run }) => run?.canContinue)
        ? setRetrying({ targets, suggested })
        : retry(targets, { mode: 'scratch' }),
    restart: (target) => retry([target], { mode: 'scratch' }),
    publish: (ids) => perform(api.items.retry({ ids, mode: 'scratch' }), `Could not publish ${named(ids)}`),
    kill: ({ id, title, run, loop, lane }) =>
      confirm(
        run && {
          title: `Kill the run of ${formatId(id)}?`,
          text: `The agent working on “${title}” is ended, with every process that it started. ${lane === 'review' ? ERRAND_KILLED : `Its work so far is kept${loop ? ', and the loop can be resumed from the inbox' : ''}.`}`,
          label: 'Kill run',
          run: () =>
            perform(
              api.runs.kill({ id: run.id }),
              `Could not kill ${run.id}`,
              lane === 'review' ? [] : movesOf([id], loop ? 'needs_help' : 'backlog', 'Killing the run…'),
            ),
        },
      ),
    startLoop: setStarting,
    pauseLoop: (id) => perform(api.loops.pause({ id }), `Could not pause loop ${id}`),
    resumeLoop: ({ item, typed, ...order }, { onQueued, onRefused }) => {
      const resume = async (): Promise<void> => {
        await api.loops.resume({ ...order, ...readChoices(typed) });
        onQueued();
        announce(`Queued ${formatId(item)} to resume`);
      };
      perform(resume(), onRefused, movesOf([item], 'queued', 'Resuming…'));
    },
    closeLoop: (id, item) =>
      confirm({
        title: `Close loop ${id} as unmet?`,
        text: `It can never be resumed. ${formatId(item)} goes to Backlog, and its work so far is kept.`,
        label: 'Close the loop',
        run: () => perform(api.loops.close({ id }), `Could not close loop ${id}`),
      }),
    readyPull: (id) => perform(api.pulls.ready({ id }), `Could not mark pull request ${formatId(id)} ready`),
    closePull: (id) =>
      confirm({
        title: `Close pull request ${formatId(id)}?`,
        text: 'It is closed without merging, and its issue goes to Needs help.',
        label: 'Close pull request',
        run: () => perform(api.pulls.close({ id }), `Could not close pull request ${formatId(id)}`),
      }),
    closeItem: (id, reason) =>
      confirm({
        title: `Close ${formatId(id)} as ${reason.replace('_', ' ')}?`,
        text: `Issues that depend on it ${reason === 'completed' ? 'can then start' : 'stay blocked'}.`,
        label: 'Close issue',
        run: () => perform(api.items.close({ id, reason }), `Could not close ${formatId(id)}`),
      }),
  };

  return (
    <ItemActionsContext value={actions}>
      {children}
      {retrying && (
        <RetryDialog
          {...retrying}
          title={`Retry ${named(retrying.targets.map(({ id }) => id))}`}
          onClose={() => setRetrying(null)}
          onRetry={(choice) => {
            setRetrying(null);
            retry(retrying.targets, choice);
          }}
        />
      )}
      {starting && <StartLoopDialog id={starting.id} title={starting.title} onClose={() => setStarting(null)} />}
      {confirming && (
        <Dialog
          title={confirming.title}
          onClose={() => confirm(null)}
          confirm={{
            label: confirming.label,
            run: () => {
              confirm(null);
              confirming.run();
            },
          }}
        >
          <p className="wrap-anywhere text-muted">{confirming.text}</p>
        </Dialog>
      )}
    </ItemActionsContext>
  );
}
