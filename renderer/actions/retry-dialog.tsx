import { useState, type ReactNode } from 'react';
import { toUsd } from '../../main/model/money.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Field, INPUT } from '../ui/field.tsx';
import type { RetryMode, Target } from './item-actions.ts';

export interface RetryChoice {
  mode: RetryMode;
  budgetUsd?: number | undefined;
  maxSteps?: number | undefined;
}

const MODES: { mode: RetryMode; label: string; text: string }[] = [
  { mode: 'scratch', label: 'From scratch', text: 'A fresh worktree from the base. The old work is saved to a ref.' },
  { mode: 'continue', label: 'In the kept worktree', text: 'The agent goes on from where it stopped.' },
];

interface RetryDialogProps {
  title: string;
  targets: Target[];
  suggested: RetryMode;
  onRetry: (choice: RetryChoice) => void;
  onClose: () => void;
}

export function RetryDialog({ title, targets, suggested, onRetry, onClose }: RetryDialogProps): ReactNode {
  const caps = targets.length === 1 ? targets[0]?.run?.caps : undefined;
  const allKept = targets.every(({ run }) => run?.canContinue);
  const [mode, setMode] = useState(suggested);
  const [budget, setBudget] = useState(caps ? String(toUsd(caps.budgetMicros)) : '');
  const [steps, setSteps] = useState(caps ? String(caps.steps) : '');
  const run = (): void =>
    onRetry(mode === 'scratch' ? { mode } : { mode, budgetUsd: numberIn(budget), maxSteps: numberIn(steps) });
  return (
    <Dialog title={title} onClose={onClose} confirm={{ label: mode === 'scratch' ? 'Retry' : 'Continue', run }}>
      {MODES.map((option) => (
        <label
          key={option.mode}
          className="grid grid-cols-[auto_1fr] items-center gap-x-2.5 rounded-md border px-3 py-2 font-medium has-checked:border-edge has-checked:bg-inset has-disabled:opacity-50"
        >
          <input
            type="radio"
            name="mode"
            checked={mode === option.mode}
            disabled={option.mode === 'continue' && !allKept}
            onChange={() => setMode(option.mode)}
          />
          {option.label}
          <span className="col-start-2 text-sm font-normal text-muted">
            {option.mode === 'continue' && !allKept ? 'Not all of these have a kept worktree.' : option.text}
          </span>
        </label>
      ))}
      {mode === 'continue' && (
        <div className="flex gap-3">
          <Field label="More money, in dollars">
            <input
              type="number"
              min="0.0001"
              step="any"
              placeholder="As configured"
              value={budget}
              onChange={(event) => setBudget(event.target.value)}
              className={INPUT}
            />
          </Field>
          <Field label="More steps">
            <input
              type="number"
              min="1"
              placeholder="As configured"
              value={steps}
              onChange={(event) => setSteps(event.target.value)}
              className={INPUT}
            />
          </Field>
        </div>
      )}
    </Dialog>
  );
}

function numberIn(text: string): number | undefined {
  return text === '' ? undefined : Number(text);
}
