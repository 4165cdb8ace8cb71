import { useState } from 'react';
import { explain } from './api.ts';
import { type Line, line, type Tone } from './lines.ts';

export interface Messages {
  message: Line;
  say(text: string, tone?: Tone): void;
  /** Says what is under way, and then how it went. It never rejects. */
  act(doing: string, work: Promise<string>): Promise<void>;
}

/** `underWay` holds each action until it has ended, so that quitting can wait for it. */
export function useMessages(underWay: Set<Promise<unknown>>): Messages {
  const [message, setMessage] = useState<Line>([]);
  const say = (text: string, tone: Tone = 'attention'): void => setMessage(line(text, tone));
  const act = (doing: string, work: Promise<string>): Promise<void> => {
    say(doing, 'muted');
    underWay.add(work);
    return work
      .then(
        (done) => say(done, 'good'),
        (error: unknown) => say(explain(error), 'bad'),
      )
      .finally(() => underWay.delete(work));
  };
  return { message, say, act };
}
