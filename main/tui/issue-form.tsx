import { useInput, usePaste } from 'ink';
import { type ReactNode, useRef } from 'react';
import { BACKSPACE, CLEAR, type Draft, draftLines, pasteInto, typeInto } from './draft.ts';
import { Rows, Rule } from './row.tsx';
import { useLatest } from './use-latest.ts';

interface IssueFormProps {
  draft: Draft;
  columns: number;
  height: number;
  onChange: (draft: Draft) => void;
  onFile: (draft: Draft) => Promise<unknown>;
  onClose: () => void;
}

export function IssueForm({ draft, columns, height, onChange, onFile, onClose }: IssueFormProps): ReactNode {
  const [latest, change] = useLatest(draft, onChange);
  const isFiling = useRef(false);
  usePaste((text) => isFiling.current || change(pasteInto(latest.current, text)));
  useInput((input, key) => {
    if (key.escape) return onClose();
    if (isFiling.current) return;
    if (key.backspace || key.delete) return change(typeInto(latest.current, BACKSPACE));
    if (key.tab) return change(typeInto(latest.current, key.shift ? '\t\t' : '\t'));
    if (key.ctrl || key.meta) return key.ctrl && input === 'u' ? change(typeInto(latest.current, CLEAR)) : undefined;
    // An Enter with more behind it is a line break in what a terminal pasted without saying so.
    const typed = typeInto(latest.current, input.replace(/\r+$/, '').replace(/\r\n?/g, '\n'));
    change(typed);
    if (!input.endsWith('\r')) return;
    isFiling.current = true;
    void onFile(typed).then(() => (isFiling.current = false));
  });
  return (
    <>
      <Rule title="New issue" columns={columns} />
      <Rows lines={draftLines(draft, columns, height - 1)} height={height - 1} />
    </>
  );
}
