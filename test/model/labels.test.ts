import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { defaultConfig } from '../../main/config/layers.ts';
import {
  applyChange,
  complexityOf,
  epicOf,
  hasLabel,
  inStage,
  moveToPriority,
  moveToStage,
  priorityOf,
} from '../../main/model/labels.ts';

const names = defaultConfig().labels;
const STAGES = {
  unmarked: [],
  queued: ['ready'],
  working: ['in-progress', 'agent-working'],
  held: ['needs-approval'],
  review: ['pr-pending-review'],
  failed: ['agent-failed'],
  needs_help: ['agent-needs-help'],
  rescued: ['agent-needs-help', 'incomplete-run'],
};

test('labels match whatever their case, spacing or Unicode form', () => {
  expect(hasLabel([' Ready '], 'ready')).toBe(true);
  expect(hasLabel(['PRE\u0302T'], 'prêt')).toBe(true);
  expect(hasLabel(['not ready', 'ready-for-qa'], 'ready')).toBe(false);
});

test.each([
  [['P1'], 1],
  [['p1-high'], 1],
  [['P0: critical'], 0],
  [['p3', 'bug', 'p2'], 2],
  [['p10', 'p2p', 'app1'], null],
])('%j has priority %s', (labels, level) => expect(priorityOf(labels, names)).toBe(level));

test('a priority whose name begins with another keeps its own level', () => {
  expect(priorityOf(['High-ish'], { ...names, priorities: ['high', 'high-ish'] })).toBe(1);
});

test('changing priority removes the others and keeps a spelling that is already there', () => {
  expect(moveToPriority(['P1-high', 'p3', 'bug'], 1, names)).toEqual({ add: [], remove: ['p3'] });
  expect(moveToPriority(['P1-high'], 0, names)).toEqual({ add: ['p0'], remove: ['P1-high'] });
  expect(moveToPriority(['p2', 'bug'], null, names)).toEqual({ add: [], remove: ['p2'] });
});

test('complexity is the highest named, and otherwise medium', () => {
  const tiers = [[], ['Simple'], ['simple', 'complex']].map((labels) => complexityOf(labels, names));
  expect(tiers).toEqual(['medium', 'simple', 'complex']);
});

test('an epic is named by its prefix', () => {
  expect([['Epic: Checkout'], ['epic']].map((labels) => epicOf(labels, names))).toEqual(['Checkout', null]);
});

test("a move leaves exactly the new stage's labels, and all that belong to no stage", () => {
  const own = Object.values(STAGES).flat();
  const others = ['bug', 'p1', 'agent-pr', '緊急'];
  const labels = fc.subarray([...own, 'Ready', 'AGENT-FAILED', ...others]);
  const property = fc.property(labels, fc.constantFrom(...Object.keys(STAGES)), (before, stage) => {
    const after = applyChange(before, moveToStage(before, stage, names));
    const expected = [...before.filter((label) => others.includes(label)), ...STAGES[stage]];
    expect(new Set(after.map((label) => label.toLowerCase()))).toEqual(new Set(expected));
    expect(inStage(after, stage, names)).toBe(true);
    expect(moveToStage(after, stage, names)).toEqual({ add: [], remove: [] });
  });
  return fc.assert(property, { seed: 1 });
});
