import { expect, test } from 'vitest';
import { planMerge } from '../../renderer/inbox/merge-plan.ts';

const gate = (states) => Object.entries(states).map(([key, state]) => ({ key, state }));

test.each([
  ['needs_you', 'met', 'Approve and merge', true, false],
  ['met', 'met', 'Merge', false, false],
  ['needs_you', 'waiting', 'Approve and merge when green', true, false],
  ['needs_you', 'needs_you', 'Approve and merge without checks', true, true],
  ['met', 'needs_you', 'Merge without checks', false, true],
])(
  'with approval %s and checks %s, the button says all that it does: %s',
  (approval, checks, label, approve, withoutChecks) => {
    expect(planMerge(gate({ approval, checks }))).toEqual({ label, approve, withoutChecks, obstacle: undefined });
  },
);

test('a failed check is an obstacle, and is never waived', () => {
  expect(planMerge(gate({ approval: 'needs_you', checks: 'unmet' }))).toMatchObject({
    withoutChecks: false,
    obstacle: { key: 'checks' },
  });
});
