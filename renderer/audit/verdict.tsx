import type { UseQueryResult } from '@tanstack/react-query';
import { LoaderCircle, ShieldAlert, ShieldCheck, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Verification } from '../../main/model/audit.ts';
import { plural } from '../../main/model/text.ts';
import { explain } from '../api/problem.ts';
import { Button } from '../ui/button.tsx';
import { formatDate } from '../ui/format.ts';
import { Notice } from '../ui/notice.tsx';

interface VerdictProps {
  query: UseQueryResult<Verification>;
  /** The id of the log's last row. */
  newest: number;
  onShow: (row: number) => void;
}

/** What the last verification found, and how much of the log it speaks for. */
export function Verdict({ query, newest, onShow }: VerdictProps): ReactNode {
  if (query.isFetching || query.isPending)
    return <Notice tone="waiting" icon={LoaderCircle} word="Verifying the log…" />;
  if (query.isError) {
    const { message, fix } = explain(query.error);
    return (
      <Notice tone="failed" icon={TriangleAlert} word="The log could not be verified.">
        {message} {fix}
      </Notice>
    );
  }
  const { flaw, rows, anchors, notes, at } = query.data;
  if (flaw) {
    const show = <Button onClick={() => onShow(Number(flaw.row))}>Show where</Button>;
    return (
      <Notice tone="failed" icon={ShieldAlert} word="The log fails verification." actions={rows > 0 && show}>
        {flaw.message} {flaw.fix}
      </Notice>
    );
  }
  if (rows === 0) return null;
  const sentences = [
    `Checked ${formatDate(at)}.`,
    newest > rows ? `${plural(newest - rows, 'row')} came since.` : [],
    anchors?.upTo
      ? `Anchored up to row ${anchors.upTo}.`
      : 'With no anchor, a chain that was wholly recomputed would not show.',
    notes,
  ];
  return (
    <Notice tone="done" icon={ShieldCheck} word={`Sound up to row ${rows}.`}>
      {sentences.flat().join(' ')}
    </Notice>
  );
}
