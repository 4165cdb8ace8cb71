import type { ReactNode } from 'react';
import { revealInvisible } from '../../main/model/hidden.ts';

export function HiddenMark({ children }: { children: ReactNode }): ReactNode {
  return (
    <mark
      title="This would not be seen otherwise"
      className="rounded-xs bg-failed-tint text-failed underline decoration-dotted underline-offset-3"
    >
      {children}
    </mark>
  );
}

/** Code or a path, with each character spelled out that would be invisible or would reorder its neighbours. */
export function Revealed({ text }: { text: string }): ReactNode {
  return revealInvisible(text.replaceAll('\r\n', '\n')).map((part, index) =>
    part.hidden ? <HiddenMark key={index}>{part.text}</HiddenMark> : part.text,
  );
}
