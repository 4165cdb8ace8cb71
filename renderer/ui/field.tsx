import { Search } from 'lucide-react';
import type { ReactNode, Ref } from 'react';
import { classes } from './classes.ts';

export const INPUT = 'w-full rounded-md border border-line-strong bg-canvas px-2.5 py-1 text-base font-normal text-fg';

export function Field({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <label className="flex flex-1 flex-col gap-1 text-sm font-medium text-muted">
      {label}
      {children}
    </label>
  );
}

interface SearchFieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  onEnter?: (backwards: boolean) => void;
  onEscape?: () => void;
  ref?: Ref<HTMLInputElement>;
  className?: string;
  children?: ReactNode;
}

export function SearchField(props: SearchFieldProps): ReactNode {
  const { label, value, onChange, onEnter, onEscape, ref, className, children } = props;
  return (
    <div
      className={classes(
        'flex h-7 min-w-24 items-center gap-2 rounded-md border border-line-strong pr-1 pl-2 text-subtle focus-within:border-ring max-sm:h-10',
        className,
      )}
    >
      <Search />
      <input
        ref={ref}
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === 'Enter') onEnter?.(event.shiftKey);
          if (event.key !== 'Escape') return;
          onChange('');
          event.currentTarget.blur();
          onEscape?.();
        }}
        className="w-0 flex-1 text-sm text-fg outline-none"
      />
      {children}
    </div>
  );
}
