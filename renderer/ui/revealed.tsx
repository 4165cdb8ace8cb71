import type { ReactNode } from 'react';
import { revealInvisible } from '../../main/model/hidden.ts';
import type { HoldView } from '../../main/model/holds.ts';

export function MarkedText({ parts }: { parts: HoldView['rawText'] }): ReactNode {
  return parts.map(({ text, hidden }, index) =>
    hidden ? (
      <mark
        key={index}
        title="This would not be seen otherwise"
        className="rounded-xs bg-failed-tint text-failed underline decoration-dotted underline-offset-3"
      >
        {text}
      </mark>
    ) : (
      text
    ),
  );
}

/** Code or a path, with each character spelled out that would be invisible or would reorder its neighbours. */
export function Revealed({ text }: { text: string }): ReactNode {
  return <MarkedText parts={revealInvisible(text.replaceAll('\r\n', '\n'))} />;
}
