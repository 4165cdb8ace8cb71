import { useDraggable } from '@dnd-kit/core';
import { Ellipsis, Inbox, Workflow, type LucideIcon } from 'lucide-react';
import { memo, useEffect, useLayoutEffect, useRef, type MouseEvent, type ReactNode, type RefObject } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { needsPerson } from '../../main/model/inbox.ts';
import type { Card } from '../../main/model/views.ts';
import { epicRoute, hrefOf, inboxRoute, navigate, paneOf, type Route } from '../shell/route.ts';
import { classes } from '../ui/classes.ts';
import { Menu } from '../ui/menu.tsx';
import { useBoard, type BoardState } from './board-context.ts';
import { CARD_BOX, CardFace } from './card-face.tsx';
import { CardMenuItems } from './card-menu.tsx';
import { DROP_LANES, moveFor } from './moves.ts';

type Controls = Pick<BoardState, 'selection' | 'onFocused' | 'setMenuFor'>;

interface CardProps {
  card: Card;
  isOpened: boolean;
  isSelected: boolean;
  isAtCursor: boolean;
  hasMenu: boolean;
  /** Set where the keyboard has moved to this card. */
  focus: BoardState['focus'];
  controls: RefObject<Controls>;
}

/** The board changes many times a second, so a card is drawn again only when its own part of that does. */
export function CardView({ card }: { card: Card }): ReactNode {
  const board = useBoard();
  const { selection, opened, focus, menuFor } = board;
  const { id } = card;
  const controls = useRef(board);
  useLayoutEffect(() => {
    controls.current = board;
  });
  return (
    <DrawnCard
      card={card}
      isOpened={opened?.id === id}
      isSelected={selection.has(id)}
      isAtCursor={selection.cursor?.id === id}
      hasMenu={menuFor === id}
      focus={focus?.id === id ? focus : null}
      controls={controls}
    />
  );
}

const DrawnCard = memo(function DrawnCard(props: CardProps): ReactNode {
  const { card, isOpened, isSelected, isAtCursor, hasMenu, focus, controls } = props;
  const { id } = card;
  const { setNodeRef, listeners } = useDraggable({ id, disabled: DROP_LANES.every((lane) => !moveFor(card, lane)) });
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (focus === null) return;
    button.current?.focus();
    controls.current.onFocused();
  }, [focus, controls]);

  const click = (event: MouseEvent): void => {
    const { selection } = controls.current;
    if (event.shiftKey) return selection.extend(card);
    if (event.ctrlKey || event.metaKey) return selection.toggle(id);
    selection.point(id);
    navigate({ pane: paneOf(card) });
  };
  return (
    <div ref={setNodeRef} data-card={id} className="group/card relative">
      <button
        ref={button}
        type="button"
        aria-current={isOpened}
        {...listeners}
        onClick={click}
        onFocus={(event) => event.target.matches(':focus-visible') && controls.current.selection.point(id)}
        onContextMenu={() => controls.current.setMenuFor(id)}
        className={classes(
          CARD_BOX,
          'shadow-rest -outline-offset-2',
          isOpened || isSelected ? 'bg-active' : 'bg-card',
          isOpened ? 'border-ring' : isAtCursor ? 'border-edge' : 'hover:border-line-strong',
        )}
      >
        <CardFace card={card} />
      </button>
      <div
        className={classes(
          'absolute top-1.5 right-1.5 flex items-center rounded-sm pointer-coarse:hidden',
          isOpened || isSelected ? 'group-hover/card:bg-active' : 'group-hover/card:bg-card',
        )}
      >
        {card.epic !== null && (
          <CornerLink
            to={epicRoute(card.epic, id)}
            icon={Workflow}
            title="Show in its epic"
            label={`Show ${formatId(id)} in its epic`}
          />
        )}
        {needsPerson(card.lane, card.note) && (
          <CornerLink to={inboxRoute(id)} icon={Inbox} title="Open in the inbox" label={`Decide on ${formatId(id)}`} />
        )}
        <Menu
          open={hasMenu}
          onOpenChange={(open) => controls.current.setMenuFor(open ? id : null)}
          trigger={
            <button
              type="button"
              tabIndex={-1}
              aria-label={`Actions for ${formatId(id)}`}
              // The menu hands the focus back to this button, which is seen only under the pointer.
              onFocus={() => button.current?.focus()}
              className="grid size-5 place-items-center rounded-sm text-muted opacity-0 group-hover/card:opacity-100 hover:text-fg aria-expanded:opacity-100"
            >
              <Ellipsis />
            </button>
          }
        >
          <CardMenuItems card={card} />
        </Menu>
        <label
          className={classes(
            'grid size-5 place-items-center rounded-sm group-hover/card:opacity-100',
            isSelected ? 'w-6 bg-active' : 'opacity-0',
          )}
        >
          <input
            type="checkbox"
            tabIndex={-1}
            aria-label={`Select ${formatId(id)}`}
            checked={isSelected}
            onChange={() => controls.current.selection.toggle(id)}
          />
        </label>
      </div>
    </div>
  );
});

function CornerLink(props: { to: Route; icon: LucideIcon; title: string; label: string }): ReactNode {
  return (
    <a
      href={hrefOf(props.to)}
      tabIndex={-1}
      draggable={false}
      title={props.title}
      aria-label={props.label}
      className="grid size-5 place-items-center rounded-sm text-muted opacity-0 group-hover/card:opacity-100 hover:text-fg"
    >
      <props.icon />
    </a>
  );
}
