import type { ReactNode } from 'react';
import { formatId } from '../../main/model/ids.ts';
import type { InboxEntry } from '../../main/model/inbox.ts';
import { Scroller } from '../ui/scroller.tsx';
import { ReplayMark } from '../ui/status.tsx';

/** What every kind of entry is drawn from. */
export interface CaseProps {
  entry: InboxEntry;
  onDecide: () => void;
}

export const BOX = 'overflow-hidden rounded-lg border bg-card';

interface SheetProps {
  entry: InboxEntry;
  /** The line under the title. */
  about?: ReactNode;
  replayed?: boolean;
  children: ReactNode;
}

/** An entry's title, and under it the evidence. */
export function Sheet({
  entry: { item, title, blocks, card },
  about,
  replayed = card?.run?.harness === 'replay',
  children,
}: SheetProps): ReactNode {
  return (
    <Scroller data-pane className="min-h-0 flex-1 px-4 py-5 @xl:px-7">
      <div className="flex max-w-5xl flex-col gap-5">
        <div>
          <h2 className="text-xl font-semibold wrap-anywhere">
            <span className="font-normal text-subtle">{formatId(item)}</span> {title}
          </h2>
          <p className="mt-1.5 flex flex-wrap items-center gap-x-4 gap-y-1 text-sm wrap-anywhere text-subtle empty:hidden">
            {about && <span>{about}</span>}
            {blocks.length > 0 && (
              <span>
                {blocks.map(formatId).join(', ')} {blocks.length === 1 ? 'is' : 'are'} waiting on it
              </span>
            )}
            {replayed && <ReplayMark />}
          </p>
        </div>
        {children}
      </div>
    </Scroller>
  );
}

export function Section(props: { title: string; note?: ReactNode; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <div className="flex flex-wrap items-center gap-x-2 text-sm text-subtle">
        <h3 className="font-medium text-muted">{props.title}</h3>
        {props.note}
        <span className="ml-auto">{props.aside}</span>
      </div>
      {props.children}
    </div>
  );
}

export interface Figure {
  label: string;
  value: string;
  note?: string | undefined;
}

export function Figures({ figures }: { figures: Figure[] }): ReactNode {
  return (
    <div className={BOX}>
      <dl className="-mt-px -ml-px flex flex-wrap">
        {figures.map(({ label, value, note }) => (
          <div key={label} className="grow basis-1/2 border-t border-l px-3.5 py-2.5 text-sm text-subtle @xl:basis-0">
            <dt>{label}</dt>
            <dd className="tabular-nums">
              <span className="mr-1 text-lg font-semibold text-fg">{value}</span>{' '}
              <span className="whitespace-nowrap">{note}</span>
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

export function Code({ children }: { children: ReactNode }): ReactNode {
  return <code className="rounded-sm bg-active px-1 py-px text-fg">{children}</code>;
}
