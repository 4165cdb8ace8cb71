import { ChevronRight, ShieldAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatUtc } from '../../main/model/audit-words.ts';
import type { AuditView } from '../../main/model/audit.ts';
import { formatId, parseReference } from '../../main/model/ids.ts';
import { asText } from '../../main/model/json.ts';
import { printable } from '../../main/model/text.ts';
import { hrefOf, type Pane, runPane } from '../shell/route.ts';
import { classes } from '../ui/classes.ts';
import { formatDate } from '../ui/format.ts';
import { StatusText } from '../ui/status.tsx';

export const ENTRY_HEIGHT = 36;

/** Shared by the heading and the rows. */
export const COLUMNS = {
  id: 'w-14 shrink-0 text-right',
  at: 'w-24 shrink-0 @max-lg:hidden',
  actor: 'w-32 shrink-0 truncate @max-xl:hidden',
  text: 'min-w-0 flex-1 truncate',
  event: 'w-36 shrink-0 truncate @max-4xl:hidden',
  links: 'w-32 shrink-0 text-right @max-xl:w-auto',
};

interface EntryProps {
  row: AuditView;
  isOpen: boolean;
  isFlaw: boolean;
  onToggle: () => void;
}

export function Entry({ row, isOpen, isFlaw, onToggle }: EntryProps): ReactNode {
  const { id, at, actor, event, text } = row;
  // A row that was tampered with may hold a time that no date can.
  const isTime = formatUtc(at) !== String(at);
  return (
    <div className={classes('border-b text-sm text-muted tabular-nums', isFlaw && 'bg-failed-tint')}>
      <div className="flex h-8.75 items-center gap-3 pr-4 hover:bg-inset">
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={onToggle}
          className="flex h-full min-w-0 flex-1 items-center gap-3 pl-4 text-left"
        >
          <ChevronRight className={classes('-mr-3 text-subtle', isOpen && 'rotate-90')} />
          <span className={classes(COLUMNS.id, 'text-subtle')}>{id}</span>
          <span className={COLUMNS.at}>{isTime ? formatDate(at) : 'No time'}</span>
          <span className={COLUMNS.actor}>{printable(actor)}</span>
          <span className={classes(COLUMNS.text, 'text-base text-fg normal-nums')}>{printable(text)}</span>
          {isFlaw && <StatusText tone="failed" icon={ShieldAlert} word="First bad row" />}
          <span className={classes(COLUMNS.event, 'font-mono text-xs text-subtle')}>{event}</span>
        </button>
        <span className={classes(COLUMNS.links, 'flex justify-end gap-2')}>
          {linksOf(row).map(({ label, pane }) => (
            <a
              key={pane.kind}
              href={hrefOf({ screen: 'audit', pane })}
              aria-label={`Open ${pane.kind === 'run' ? 'run' : 'issue'} ${label}`}
              draggable={false}
              className="min-w-6 py-1 underline decoration-line-strong underline-offset-2 hover:text-fg"
            >
              {label}
            </a>
          ))}
        </span>
      </div>
      {isOpen && <Details row={row} />}
    </div>
  );
}

function Details({ row: { at, actor, event, payload, policy, hash } }: { row: AuditView }): ReactNode {
  const fields = {
    Time: formatUtc(at),
    Actor: actor,
    Event: event,
    Payload: JSON.stringify(payload, null, 2),
    Policy: policy,
    Hash: hash,
  };
  return (
    <dl className="grid grid-cols-[4.375rem_1fr] gap-x-3 gap-y-1 bg-inset px-4 py-3">
      {Object.entries(fields).map(([name, value]) => (
        <div key={name} className="contents">
          <dt className="text-right text-subtle">{name}</dt>
          <dd className="font-mono wrap-anywhere whitespace-pre-wrap">{printable(value)}</dd>
        </div>
      ))}
    </dl>
  );
}

function linksOf({ payload }: AuditView): { label: string; pane: Pane }[] {
  const [run, item] = [asText(payload.run), asText(payload.item)];
  const links: { label: string; pane: Pane }[] = [];
  if (/^r\d+$/.test(run)) links.push({ label: run, pane: runPane(run) });
  if (parseReference(item)?.id === item) links.push({ label: formatId(item), pane: { kind: 'item', id: item } });
  return links;
}
