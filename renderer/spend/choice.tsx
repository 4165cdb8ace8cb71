import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';

interface ChoiceProps<Value> {
  label: string;
  options: [value: Value, label: string][];
  value: Value;
  onChange: (value: Value) => void;
}

/** A few options, all in sight. */
export function Choice<Value>({ label, options, value, onChange }: ChoiceProps<Value>): ReactNode {
  return (
    <fieldset aria-label={label} className="flex min-w-0 rounded-md border border-line-strong p-px">
      {options.map(([option, word]) => (
        <Button
          key={word}
          variant="quiet"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
          className="h-6! rounded-sm px-2!"
        >
          {word}
        </Button>
      ))}
    </fieldset>
  );
}
