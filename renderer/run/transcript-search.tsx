import { useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronUp, X } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { queries } from '../api/client.ts';
import { explain } from '../api/problem.ts';
import { IconButton } from '../ui/button.tsx';
import { SearchField } from '../ui/field.tsx';
import { useSettled } from '../ui/use-settled.ts';

interface TranscriptSearchProps {
  id: string;
  focus: number;
  onMatch: (offset: number | null) => void;
  onClose: () => void;
}

export function TranscriptSearch({ id, focus, onMatch, onClose }: TranscriptSearchProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState('');
  const [index, setIndex] = useState(0);
  const text = useSettled(typed.trim());
  // It reads the whole log, so it is not repeated as the log grows.
  const search = useQuery(
    queries.runs.search.queryOptions({ input: { id, text }, enabled: text !== '', staleTime: 'static' }),
  );
  const offsets = search.data ?? [];
  const offset = offsets[index] ?? null;

  useEffect(() => input.current?.select(), [focus]);
  useEffect(() => {
    onMatch(offset);
    return () => onMatch(null);
  }, [offset, onMatch]);

  const step = (backwards: boolean): void =>
    setIndex((index + offsets.length + (backwards ? -1 : 1)) % offsets.length || 0);
  const found = offsets.length === 0 ? 'No matches' : `${index + 1} of ${offsets.length}`;
  return (
    <div className="flex shrink-0 items-center gap-1 border-b py-1.5 pr-3 pl-5">
      <SearchField
        ref={input}
        label="Find in the transcript"
        value={typed}
        onChange={(value) => {
          setTyped(value);
          setIndex(0);
        }}
        onEnter={step}
        onEscape={onClose}
        className="mr-1 flex-1"
      >
        <output className="truncate pr-1 text-xs tabular-nums">
          {search.error ? explain(search.error).message : search.isSuccess && found}
        </output>
      </SearchField>
      <IconButton icon={ChevronUp} label="Previous match" disabled={offset === null} onClick={() => step(true)} />
      <IconButton icon={ChevronDown} label="Next match" disabled={offset === null} onClick={() => step(false)} />
      <IconButton icon={X} label="Close search" onClick={onClose} />
    </div>
  );
}
