import { useState, type ReactNode } from 'react';
import type { SettingView } from '../../main/model/settings.ts';
import { Button } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { INPUT } from '../ui/field.tsx';
import { EDITABLE } from './editable.ts';

const BOX = classes(INPUT, 'h-7 min-w-0 py-0! aria-invalid:border-failed max-sm:h-10');

interface Fields {
  runner: string;
  /** The value, or a route's model. */
  text: string;
}

interface EditorProps {
  setting: SettingView;
  runners: string[];
  /** The id of the message that says what is wrong with the value. */
  errorId: string | undefined;
  onSave: (typed: string, done: () => void) => void;
  onCancel: () => void;
  /** Shown while nothing has been typed. */
  children: ReactNode;
}

/** Shows the value in force until someone types. From then on it keeps their text, until that is saved or cancelled. */
export function Editor({ setting, runners, errorId, onSave, onCancel, children }: EditorProps): ReactNode {
  const { key, route } = setting;
  const [draft, setDraft] = useState<Fields | null>(null);
  const fields = draft ?? fieldsOf(setting);
  const isRunner = key === 'agent.runner';
  const followsDefault = setting.text === null && draft === null && key !== 'routing.default';
  const cancel = (): void => {
    setDraft(null);
    onCancel();
  };
  const bind = (name: keyof Fields): object => ({
    value: fields[name],
    'aria-invalid': errorId !== undefined,
    'aria-describedby': errorId,
    onChange: ({ target }: { target: { value: string } }) => setDraft({ ...fields, [name]: target.value }),
    onKeyDown: (event: { key: string }) => event.key === 'Escape' && cancel(),
  });
  return (
    <form
      className="flex flex-wrap items-center gap-2"
      onSubmit={(event) => {
        event.preventDefault();
        // What was typed while it was being saved stays.
        if (draft) onSave(typedValue(setting, draft), () => setDraft((latest) => (latest === draft ? null : latest)));
      }}
    >
      <div className="flex w-76 min-w-0 gap-2 @max-md:w-full">
        {(route || isRunner) && (
          <select
            aria-label={route ? `${key} runner` : key}
            className={classes(BOX, 'px-1.5!', route && 'w-32! shrink-0')}
            {...bind('runner')}
          >
            {route && <option value="">{followsDefault ? 'Unset' : 'agent.runner'}</option>}
            {[...new Set([...runners, fields.runner])].filter(Boolean).map((runner) => (
              <option key={runner}>{runner}</option>
            ))}
          </select>
        )}
        {!isRunner && (
          <input
            aria-label={route ? `${key} model` : key}
            placeholder={route ? (followsDefault ? 'As routing.default' : 'agent.model') : EDITABLE[key]?.unset}
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            className={BOX}
            {...bind('text')}
          />
        )}
      </div>
      <div className="flex w-40 items-center justify-between gap-1">
        {draft ? (
          <>
            <Button type="submit" variant="primary" aria-label={`Override ${key}`}>
              Override
            </Button>
            <Button variant="quiet" onClick={cancel}>
              Cancel
            </Button>
          </>
        ) : (
          children
        )}
      </div>
    </form>
  );
}

function fieldsOf({ route, text }: SettingView): Fields {
  return route ? { runner: route.runner ?? '', text: route.model ?? '' } : { runner: text ?? '', text: text ?? '' };
}

function typedValue({ key, route }: SettingView, { runner, text }: Fields): string {
  const clean = text.normalize('NFKC').trim();
  if (key === 'agent.runner') return runner;
  if (!route) return key.endsWith('_usd') ? clean.replace(/^\$\s*/, '').replace(/^\.(?=\d)/, '0.') : clean;
  const halves = Object.entries({ runner, model: clean }).filter(([, value]) => value !== '');
  return `{ ${halves.map(([name, value]) => `${name} = ${JSON.stringify(value)}`).join(', ')} }`;
}
