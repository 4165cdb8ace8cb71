import { normaliseText, oneLine } from '../model/text.ts';
import { type Line, line, wrap } from './lines.ts';

const NEXT_FIELD = { title: 'body', body: 'ready', ready: 'title' } as const;

/** An issue that is being typed. */
export interface Draft {
  title: string;
  body: string;
  ready: boolean;
  field: keyof typeof NEXT_FIELD;
}

export const EMPTY_DRAFT: Draft = { title: '', body: '', ready: false, field: 'title' };

export const BACKSPACE = '\b';
export const CLEAR = '\u0015';

/** Quick typing reaches a program as one piece, tabs and all. */
export function typeInto(draft: Draft, typed: string): Draft {
  return Array.from(typed).reduce(press, draft);
}

export function pasteInto(draft: Draft, pasted: string): Draft {
  const text = normaliseText(pasted);
  if (draft.field === 'ready') return draft;
  return { ...draft, [draft.field]: draft[draft.field] + (draft.field === 'title' ? oneLine(text) : text) };
}

/** Of a long field, the end is shown, where the cursor is. */
export function draftLines(draft: Draft, columns: number, height: number): Line[] {
  const label = (field: Draft['field'], text: string): Line =>
    draft.field === field ? line(`› ${text}`, 'strong') : line(`  ${text}`, 'muted');
  const value = (field: 'title' | 'body', most: number): Line[] =>
    wrap([{ text: draft[field] }, { text: draft.field === field ? '▏' : '' }], columns - 2)
      .slice(-Math.max(1, most))
      .map((spans) => [{ text: '  ' }, ...spans]);
  const title = value('title', Math.min(2, height - 4));
  return [
    label('title', 'Title'),
    ...title,
    label('body', 'Body'),
    ...value('body', height - title.length - 3),
    label('ready', `[${draft.ready ? 'x' : ' '}] Mark it ready, so that an agent starts on it`),
  ];
}

function press(draft: Draft, key: string): Draft {
  const { field } = draft;
  if (key === '\t') return { ...draft, field: NEXT_FIELD[field] };
  if (field === 'ready') return key === ' ' ? { ...draft, ready: !draft.ready } : draft;
  if (key === CLEAR) return { ...draft, [field]: '' };
  if (key === BACKSPACE) {
    const last = new Intl.Segmenter().segment(draft[field]).containing(draft[field].length - 1);
    return { ...draft, [field]: draft[field].slice(0, last?.index ?? 0) };
  }
  return /(?!\n)\p{Cc}/u.test(key) ? draft : pasteInto(draft, key);
}
