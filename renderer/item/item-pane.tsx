import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { costOf } from '../../main/model/run.ts';
import type { ItemView } from '../../main/model/views.ts';
import { openLink } from '../actions/desktop.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { api, queries } from '../api/client.ts';
import { actionsFor, handlersOf, loopActionsFor } from '../board/card-actions.ts';
import { LANE_STATUS, NOTE_LOOK } from '../board/looks.ts';
import { useCard } from '../board/use-cards.ts';
import { COMMANDS } from '../commands/registry.ts';
import { useCommands } from '../commands/use-commands.ts';
import { LoopMark } from '../loop/looks.tsx';
import { runStatus } from '../run/looks.ts';
import { navigate, runPane } from '../shell/route.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { formatCost, formatDate } from '../ui/format.ts';
import { PaneHeader } from '../ui/frame.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { Loaded } from '../ui/states.tsx';
import { Glyph, Pill, ReplayMark, StatusText } from '../ui/status.tsx';

const HEADING = 'mb-2 text-sm font-medium text-subtle';
/** What Signalbox knows its own comments by. It says nothing to a reader. */
const OWN_MARKER = /^<!-- signalbox:run [\w-]{1,20}( [\w-]{1,20})? -->$/m;

export function ItemPane({ id }: { id: string }): ReactNode {
  const card = useCard(id);
  // This asks the tracker, so it is read again when the card changes and not at every step of every run.
  const item = useQuery({
    queryKey: ['item', id, card?.title, card?.lane, card?.labels, card?.since],
    queryFn: () => api.items.show({ id }),
    staleTime: 'static',
    placeholderData: keepPreviousData,
  });
  const actions = useItemActions();
  useCommands(handlersOf(card ? loopActionsFor(card, actions) : []));
  const offered = actionsFor(card ? [card] : [], [], actions).filter(({ command }) =>
    [
      'showEntry',
      'mark',
      'unmark',
      'retry',
      'takeOverItem',
      'startLoop',
      'pauseLoop',
      'guide',
      'closeItem',
      'showEpic',
    ].includes(command),
  );
  const url = item.data?.url;
  return (
    <section aria-label={`Issue ${formatId(id)}`} className="flex min-h-0 flex-1 flex-col">
      <PaneHeader id={formatId(id)} title={item.data?.title ?? card?.title}>
        {(card || item.data?.state === 'closed') && <Pill {...LANE_STATUS[card?.lane ?? 'done']} />}
        <span className="flex-1" />
        {offered.map(({ command, icon, run }, index) => (
          <Button key={command} icon={icon} title={COMMANDS[command].label} onClick={run}>
            <span
              className={index > 0 ? '@max-3xl:sr-only' : offered.length > 2 ? '@max-xl:sr-only' : '@max-md:sr-only'}
            >
              {COMMANDS[command].label}
            </span>
          </Button>
        ))}
        {url && <IconButton icon={ExternalLink} label="Open on the tracker" onClick={() => openLink(url)} />}
      </PaneHeader>
      {card && (
        <p className="flex gap-1.5 px-5 pb-3 text-sm wrap-anywhere text-muted">
          <Glyph {...NOTE_LOOK[card.note.kind]} className="mt-0.5" />
          {card.note.text}
          {card.claim && ` since ${formatDate(card.claim.since)}. This machine’s budgets and Stop all do not reach it.`}
        </p>
      )}
      <Loaded query={item} what="the issue">
        {(data) => <Thread {...data} />}
      </Loaded>
    </section>
  );
}

function Thread({ id, author, createdAt, labels, body, comments }: ItemView): ReactNode {
  return (
    <Scroller className="flex flex-1 flex-col gap-5 border-t px-5 py-4">
      <div className="flex flex-wrap items-center gap-1.5 text-sm text-subtle">
        <span className="mr-1">
          Opened by <span className="text-muted">{author}</span>, {formatDate(createdAt)}
        </span>
        {labels.map((label) => (
          <span key={label} className="rounded-full border border-line-strong px-2 text-xs/4.5 text-muted">
            {label}
          </span>
        ))}
      </div>
      {body.trim() === '' ? <p className="text-subtle">It has no description.</p> : <Markdown text={body} />}
      <ItemRuns item={id} />
      <div>
        <h3 className={HEADING}>{comments.length === 0 ? 'No comments' : 'Comments'}</h3>
        {comments.map((comment, index) => (
          <article key={index} className="mb-2 rounded-md border bg-card px-3 py-2">
            <p className="mb-1 text-sm text-subtle">
              <span className="font-medium text-fg">{comment.author}</span> {formatDate(comment.createdAt)}
            </p>
            <Markdown text={comment.body.replace(OWN_MARKER, '')} />
          </article>
        ))}
      </div>
    </Scroller>
  );
}

function ItemRuns({ item }: { item: string }): ReactNode {
  const query = useQuery(queries.runs.list.queryOptions({ input: { item } }));
  return (
    <Loaded query={query} what="its runs">
      {(runs) =>
        runs.length > 0 && (
          <div>
            <h3 className={HEADING}>Runs</h3>
            {runs.map((run) => (
              <button
                key={run.id}
                type="button"
                onClick={() => navigate({ pane: runPane(run.id) })}
                className="mb-1 flex h-8 w-full items-center gap-3 rounded-md border bg-card px-3 text-sm tabular-nums hover:bg-active"
              >
                <span className="text-subtle">{run.id}</span>
                <StatusText {...runStatus(run)} />
                {run.loop && <LoopMark id={run.loop.id} />}
                {run.harness === 'replay' && <ReplayMark />}
                <span className="ml-auto">{formatCost(costOf(run.progress))}</span>
                <span className="text-subtle">{formatDate(run.createdAt)}</span>
              </button>
            ))}
          </div>
        )
      }
    </Loaded>
  );
}
