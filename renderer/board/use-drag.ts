import { MouseSensor, pointerWithin, useSensor, useSensors, type DndContextProps } from '@dnd-kit/core';
import { useState } from 'react';
import { formatId } from '../../main/model/ids.ts';
import { Refusal } from '../../main/model/problem.ts';
import { LANES, type Card, type Lane } from '../../main/model/views.ts';
import { useItemActions } from '../actions/item-actions.ts';
import { guide } from '../loop/guidance.ts';
import { inboxRoute, navigate } from '../shell/route.ts';
import { report } from '../ui/toasts.tsx';
import { LANE_STATUS } from './looks.ts';
import { moveFor } from './moves.ts';

export interface Drag {
  card: Card;
  over: Lane | null;
}

/** What a lane gives dnd-kit. Only it knows the order that it is showing. */
export interface LaneDropData {
  /** The card that a reordered one would land in front of; null is last, undefined is where it was. */
  before: string | null | undefined;
}

const SENSOR_OPTIONS = { activationConstraint: { distance: 5 } };

export function useDrag(cardOf: (id: string) => Card | undefined): { drag: Drag | null; context: DndContextProps } {
  const actions = useItemActions();
  const [drag, setDrag] = useState<Drag | null>(null);

  const drop = (card: Card, lane: Lane, { before }: LaneDropData): void => {
    const move = moveFor(card, lane);
    if (move === null) return;
    const now = cardOf(card.id);
    if (now?.lane !== card.lane) {
      const where = LANE_STATUS[now?.lane ?? 'done'].word;
      return report(`Could not move ${formatId(card.id)}`)(new Refusal(`It went to ${where} while you dragged it.`));
    }
    switch (move) {
      case 'mark':
      case 'unmark':
      case 'publish':
        return actions[move]([card.id]);
      case 'reorder':
        return before === undefined ? undefined : actions.reorder(card.id, before);
      case 'retry':
        return actions.retry([now]);
      case 'guide':
        return guide(card.id);
      case 'kill':
        return actions.kill(now);
      // It is the card as it was picked up whose estimate was shown.
      case 'approve':
        return card.hold ? actions.approve(card.id, card.hold.seen) : undefined;
      case 'inspect':
        return navigate(inboxRoute(card.id));
      case 'deny':
        return actions.deny(card.id);
    }
  };

  const context: DndContextProps = {
    sensors: useSensors(useSensor(MouseSensor, SENSOR_OPTIONS)),
    collisionDetection: pointerWithin,
    onDragStart: ({ active }) => {
      const card = cardOf(String(active.id));
      setDrag(card ? { card, over: null } : null);
    },
    onDragOver: ({ over }) => setDrag((current) => current && { ...current, over: laneOf(over?.id) }),
    onDragCancel: () => setDrag(null),
    onDragEnd: ({ over }) => {
      setDrag(null);
      const lane = laneOf(over?.id);
      if (drag && lane && over) drop(drag.card, lane, over.data.current as LaneDropData);
    },
  };
  return { drag, context };
}

function laneOf(id: unknown): Lane | null {
  return LANES.find((lane) => lane === id) ?? null;
}
