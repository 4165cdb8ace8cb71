import { Check, ChevronDown, ChevronRight, ListFilter, type LucideIcon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';

const PANEL = 'z-50 min-w-44 rounded-lg border border-line-strong bg-card p-1 shadow-lift outline-none';
const ROW =
  'flex h-7 items-center gap-2 rounded-sm px-2 outline-none select-none data-highlighted:bg-active max-sm:h-11 [&>svg]:text-subtle';

interface MenuProps {
  trigger: ReactNode;
  children: ReactNode;
  align?: 'start' | 'end';
  open?: boolean;
  onOpenChange?: (open: boolean) => void;
}

export function Menu({ trigger, children, align = 'end', ...state }: MenuProps): ReactNode {
  return (
    // A modal menu injects a style element, which the content security policy refuses.
    <DropdownMenu.Root modal={false} {...state}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content align={align} sideOffset={4} collisionPadding={8} className={PANEL}>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

interface MenuItemProps {
  icon?: LucideIcon;
  hint?: ReactNode;
  onSelect: () => void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, hint, onSelect, children }: MenuItemProps): ReactNode {
  return (
    <DropdownMenu.Item
      className={ROW}
      onSelect={onSelect}
      // A right click opens a card's menu as the button goes down, and Radix would choose whatever it comes up on.
      onPointerUp={(event) => event.preventDefault()}
    >
      {Icon && <Icon />}
      {children}
      <span aria-hidden className="ml-auto pl-4">
        {hint}
      </span>
    </DropdownMenu.Item>
  );
}

export function SubMenu(props: { icon: LucideIcon; label: string; children: ReactNode }): ReactNode {
  return (
    <DropdownMenu.Sub>
      <DropdownMenu.SubTrigger className={ROW}>
        <props.icon />
        {props.label}
        <ChevronRight className="ml-auto" />
      </DropdownMenu.SubTrigger>
      <DropdownMenu.Portal>
        <DropdownMenu.SubContent sideOffset={6} className={PANEL}>
          {props.children}
        </DropdownMenu.SubContent>
      </DropdownMenu.Portal>
    </DropdownMenu.Sub>
  );
}

export function MenuSeparator(): ReactNode {
  return <DropdownMenu.Separator className="-mx-1 my-1 border-t" />;
}

interface FilterMenuProps<Value> {
  label: string;
  options: { value: Value; label: string }[];
  /** Undefined lets everything through. */
  value: Value | undefined;
  onChange: (value: Value | undefined) => void;
}

export function FilterMenu<Value>({ label, options, value, onChange }: FilterMenuProps<Value>): ReactNode {
  const chosen = options.find((option) => option.value === value);
  return (
    <Menu
      trigger={
        <Button icon={ListFilter}>
          {chosen?.label ?? label}
          <ChevronDown className="text-subtle" />
        </Button>
      }
    >
      <DropdownMenu.RadioGroup value={chosen?.label ?? 'Any'}>
        {[{ value: undefined, label: 'Any' }, ...options].map((option) => (
          <DropdownMenu.RadioItem
            key={option.label}
            value={option.label}
            className={ROW}
            onSelect={() => onChange(option.value)}
          >
            {option.label}
            <DropdownMenu.ItemIndicator className="ml-auto">
              <Check />
            </DropdownMenu.ItemIndicator>
          </DropdownMenu.RadioItem>
        ))}
      </DropdownMenu.RadioGroup>
    </Menu>
  );
}
