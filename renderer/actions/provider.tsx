import { useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { api, queries } from '../api/client.ts';
import type { PendingMove } from '../board/moves.ts';
import { Dialog } from '../ui/dialog.tsx';
import { report } from '../ui/toasts.tsx';
import { ItemActionsContext, type ItemActions, type RetryMode, type Target } from './item-actions.ts';
import { RetryDialog, type RetryChoice } from './retry-dialog.tsx';

type Question =
  | { about: 'retry'; targets: Target[]; suggested: RetryMode }
  | { about: 'kill'; target: Target; run: string }
  | { about: 'close'; pull: string };

function named(ids: string[]): string {
  return ids.length > 3 ? `${ids.length} issues` : ids.map(formatId).join(', ');
}

export function ItemActionsProvider({ children }: { children: ReactNode }): ReactNode {
  const cache = useQueryClient();
  const [{ pending, revision }, setBoard] = useState({ pending: [] as PendingMove[], revision: 0 });
  const [question, setQuestion] = useState<Question | null>(null);

  const perform = (call: Promise<unknown>, failure: string, moves: PendingMove[] = []): void => {
    setBoard((board) => ({ pending: [...board.pending, ...moves], revision: board.revision + 1 }));
    void call
      .catch(report(failure))
      .then(() => cache.refetchQueries({ queryKey: queries.items.board.key() }))
      .then(() =>
        setBoard((board) => ({
          pending: board.pending.filter((move) => !moves.includes(move)),
          revision: board.revision + 1,
        })),
      );
  };
  const movesOf = (ids: string[], lane: PendingMove['lane'], text: string): PendingMove[] =>
    ids.map((id) => ({ id, lane, text }));
  const retry = (targets: Target[], choice: RetryChoice): void => {
    const ids = targets.map(({ id }) => id);
    perform(api.items.retry({ ids, ...choice }), `Could not retry ${named(ids)}`, movesOf(ids, 'queued', 'Retrying…'));
  };

  const actions: ItemActions = {
    pending,
    revision,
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
        ? setQuestion({ about: 'retry', targets, suggested })
        : retry(targets, { mode: 'scratch' }),
    publish: (ids) => perform(api.items.retry({ ids, mode: 'scratch' }), `Could not publish ${named(ids)}`),
    kill: (target) => setQuestion(target.run && { about: 'kill', target, run: target.run.id }),
    readyPull: (id) => perform(api.pulls.ready({ id }), `Could not mark pull request ${formatId(id)} ready`),
    closePull: (pull) => setQuestion({ about: 'close', pull }),
  };

  const close = (): void => setQuestion(null);
  return (
    <ItemActionsContext value={actions}>
      {children}
      {question?.about === 'retry' && (
        <RetryDialog
          title={`Retry ${named(question.targets.map(({ id }) => id))}`}
          targets={question.targets}
          suggested={question.suggested}
          onClose={close}
          onRetry={(choice) => {
            close();
            retry(question.targets, choice);
          }}
        />
      )}
      {question?.about === 'kill' && (
        <Confirmation
          title={`Kill the run of ${formatId(question.target.id)}?`}
          label="Kill run"
          onClose={close}
          onConfirm={() =>
            perform(
              api.runs.kill({ id: question.run }),
              `Could not kill ${question.run}`,
              movesOf([question.target.id], 'backlog', 'Killing the run…'),
            )
          }
        >
          The agent working on “{question.target.title}” is ended, with every process that it started. Its work so far
          is kept.
        </Confirmation>
      )}
      {question?.about === 'close' && (
        <Confirmation
          title={`Close pull request ${formatId(question.pull)}?`}
          label="Close pull request"
          onClose={close}
          onConfirm={() =>
            perform(api.pulls.close({ id: question.pull }), `Could not close ${formatId(question.pull)}`)
          }
        >
          It is closed without merging, and its issue goes to Needs help. The branch is kept.
        </Confirmation>
      )}
    </ItemActionsContext>
  );
}

interface ConfirmationProps {
  title: string;
  label: string;
  onConfirm: () => void;
  onClose: () => void;
  children: ReactNode;
}

function Confirmation({ title, label, onConfirm, onClose, children }: ConfirmationProps): ReactNode {
  const run = (): void => {
    onClose();
    onConfirm();
  };
  return (
    <Dialog title={title} confirm={{ label, run }} onClose={onClose}>
      <p className="wrap-anywhere text-muted">{children}</p>
    </Dialog>
  );
}
