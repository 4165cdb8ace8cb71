import { expect, test } from 'vitest';
import { LANES } from '../../main/model/views.ts';
import { BoardCopy } from '../../renderer/board/board-copy.ts';
import { openLanes, stepFrom } from '../../renderer/board/layout.ts';
import { moveFor, withPending } from '../../renderer/board/moves.ts';
import { holdOrder } from '../../renderer/ui/use-held-order.ts';

const card = (id, lane, more = {}) => ({ id, lane, priority: null, note: { kind: 'waiting' }, run: null, ...more });
const idsOf = (cards) => cards.map(({ id }) => id);
const changed = (board, order, ...cards) => board.with({ version: '', order, cards: JSON.stringify(cards) });
const boardOf = (...cards) => changed(BoardCopy.EMPTY, idsOf(cards), ...cards);

test('only seven drags mean anything', () => {
  const moves = LANES.flatMap((from) =>
    LANES.flatMap((to) => {
      const move = moveFor(card('1', from, { run: { live: from === 'working' }, hold: { kinds: ['cost'] } }), to);
      return move ? `${from} to ${to}: ${move}` : [];
    }),
  );
  expect(moves).toEqual([
    'backlog to queued: mark',
    'queued to backlog: unmark',
    'queued to queued: reorder',
    'held to backlog: deny',
    'held to queued: approve',
    'working to backlog: kill',
    'needs_help to queued: retry',
  ]);
});

test.each([[['author']], [['secret']], [['item_budget']], [['cost', 'author']]])(
  'a hold for %j is shown, not approved, by a drag',
  (kinds) => {
    expect(moveFor(card('1', 'held', { hold: { kinds } }), 'queued')).toBe('inspect');
  },
);

test('finished work that is waiting to be published is published again, not run again', () => {
  expect(moveFor(card('1', 'needs_help', { note: { kind: 'unpublished' } }), 'queued')).toBe('publish');
});

test('a held review is shown by a drag, not retried, and a card under review cannot be dragged', () => {
  expect(moveFor(card('1', 'needs_help', { note: { kind: 'review_held' } }), 'queued')).toBe('inspect');
  const reviewed = card('1', 'review', { note: { kind: 'reviewing' }, run: { live: true } });
  expect(LANES.map((lane) => moveFor(reviewed, lane)).filter(Boolean)).toEqual([]);
});

test('a stopped loop is guided, not retried', () => {
  expect(moveFor(card('1', 'needs_help', { loop: { id: 'l1', status: 'paused' } }), 'queued')).toBe('guide');
});

test('a pending move shows where the card will land', () => {
  const board = boardOf(
    card('3', 'backlog', { priority: 1 }),
    card('5', 'queued', { priority: 0 }),
    card('1', 'queued'),
  );
  const after = (move) => idsOf(withPending(board, [{ lane: 'queued', text: '', ...move }]).lanes.queued);
  expect(after({ id: '3' })).toEqual(['5', '3', '1']);
  expect(after({ id: '1', before: '5' })).toEqual(['1', '5']);
  expect(after({ id: '5', before: null })).toEqual(['1', '5']);
  expect(after({ id: 'gone' })).toEqual(['5', '1']);
});

test('a copy of the board takes in changes, and keeps every lane that they leave alone', () => {
  const first = boardOf(card('1', 'backlog'), card('2', 'working'), card('3', 'queued'), card('4', 'backlog'));
  expect(changed(first, null)).toBe(first);

  const stepped = changed(first, null, card('2', 'working', { title: 'New' }));
  expect([stepped.get('2').title, first.get('2').title]).toEqual(['New', undefined]);
  expect(stepped.lanes.backlog).toBe(first.lanes.backlog);

  const started = changed(stepped, null, card('3', 'working'));
  expect([idsOf(started.lanes.working), started.lanes.queued]).toEqual([['2', '3'], []]);
  expect(started.lanes.backlog).toBe(first.lanes.backlog);

  const reordered = changed(started, ['4', '5', '1', '3'], card('5', 'backlog'));
  expect([idsOf(reordered.lanes.backlog), reordered.get('2')]).toEqual([['4', '5', '1'], undefined]);
});

test('a held lane keeps its order, with a gap for a card that left and newcomers last', () => {
  const slots = holdOrder(['1', '2', '3'], [card('4'), card('3'), card('1')]);
  expect(slots.map((slot) => slot.value?.id)).toEqual(['1', undefined, '3', '4']);
});

test('lanes collapse as the board narrows, and the one asked for stays open', () => {
  const lanes = LANES.filter((lane) => lane !== 'done');
  expect(openLanes(lanes, 1240, [], false)).toHaveLength(6);
  expect(openLanes(lanes, 950, [], false)).not.toContain('held');
  expect(openLanes(lanes, 950, [], true)).toContain('held');
  expect(openLanes(lanes, 560, [], true)).toEqual(['working', 'review']);
  expect(openLanes(lanes, 100, ['held'], false)).toEqual(['held']);
});

test('the cursor skips empty lanes and stops at the edges', () => {
  const columns = [[card('1'), card('2')], [], [card('3')]];
  expect(stepFrom(columns, null, 0, 1).id).toBe('1');
  expect(stepFrom(columns, '2', 1, 0).id).toBe('3');
  expect(stepFrom(columns, '1', 0, -1)).toBeUndefined();
  expect(stepFrom(columns, '1', -1, 0)).toBeUndefined();
});
