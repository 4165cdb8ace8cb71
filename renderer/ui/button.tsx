import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';

const VARIANTS = {
  plain: 'border border-line-strong bg-card text-fg shadow-rest enabled:hover:bg-active',
  primary: 'bg-primary text-on-primary outline-offset-2 enabled:hover:opacity-90',
  quiet: 'text-muted enabled:hover:bg-active enabled:hover:text-fg aria-pressed:bg-active aria-pressed:text-fg',
  stop: 'bg-stop text-on-stop outline-offset-2 hover:brightness-90',
};

interface ButtonProps extends ComponentProps<'button'> {
  variant?: keyof typeof VARIANTS;
  icon?: LucideIcon;
}

export function Button({ variant = 'plain', icon: Icon, className, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      data-variant={variant}
      className={classes(
        'inline-flex h-7 shrink-0 items-center justify-center gap-1.5 rounded-md text-sm font-medium whitespace-nowrap disabled:opacity-50 max-sm:min-h-10',
        children === undefined ? 'w-7 max-sm:w-10' : 'px-2.5',
        VARIANTS[variant],
        className,
      )}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  return <Button variant="quiet" aria-label={label} title={label} {...rest} />;
}
