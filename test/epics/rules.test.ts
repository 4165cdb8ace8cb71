import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { defaultConfig } from '../../main/config/layers.ts';
import { findCycle, outlookOf, planEpic } from '../../main/model/epic-rules.ts';
import { describeOutlook, toMermaid } from '../../main/model/epic-words.ts';
import { blastRadii, longestChain } from '../../main/model/graph.ts';
import { pastRun } from '../support/history.ts';

const { labels: names } = defaultConfig();
const DONE = { item: { state: 'closed', closedAs: 'completed' } };
const CANCELLED = { item: { state: 'closed', closedAs: 'not_planned' } };
const ended = (outcome, more = {}) => ({ latestRun: pastRun('r1', { outcome, ...more }) });
const live = (more = {}) => ({ latestRun: { ...pastRun('r1', { outcome: null }), phase: 'running', ...more } });
const FAILED = ended('failed', { reason: 'timeout', detail: 'It ran out of time.' });
const PULL = { id: '7', headSha: 'abc', state: 'open', draft: false, url: null };
const UNREVIEWED = { review: { state: 'off', isBlocking: false, hold: null }, asked: null, run: null, wait: null };
const inReview = (decisions) => ({ ...ended('completed'), openPull: PULL, pull: PULL, decisions, care: UNREVIEWED });
const noted = (waitsFor, more = {}) =>
  inReview({ gateNote: { head: 'abc', waitsFor, awaits: 'it', brief: '', text: 'So says the gate.', ...more } });

/** Node n is the nth entry: the ids that it depends on, and what else is so of it. */
function factsOf(entries, outside = {}) {
  const items = entries.map(([dependsOn, { item } = {}], index) => ({
    id: String(index + 1),
    title: 'Build it',
    state: 'open',
    closedAs: null,
    labels: [],
    url: null,
    dependsOn: dependsOn.map(String),
    ...item,
  }));
  const blank = {
    latestRun: null,
    loop: null,
    openPull: null,
    pull: null,
    decisions: null,
    writes: 'landed',
    note: {},
  };
  return items.map((item, index) => ({
    ...blank,
    ...entries[index][1],
    item,
    dependencies: new Map(item.dependsOn.map((id) => [id, items[id - 1] ?? outside[id] ?? null])),
  }));
}

const outlook = (entries, outside, waits = []) => outlookOf(planEpic(factsOf(entries, outside), names), new Map(waits));

test.each([
  ['nothing has happened', {}, 'ready', 'progressing', []],
  ['it is closed as completed', DONE, 'done', 'complete', []],
  ['it is closed any other way', CANCELLED, 'cancelled', 'stalled', []],
  ['a run is live', live(), 'in_progress', 'progressing', []],
  [
    'publishing has failed once',
    live({ publishFailure: { output: 'x', failures: 1 } }),
    'in_progress',
    'progressing',
    [],
  ],
  ['publishing goes on failing', live({ publishFailure: { output: 'x', failures: 3 } }), 'held', 'stalled', ['unhold']],
  ['its run failed', FAILED, 'failed', 'stalled', ['retry']],
  [
    'its run failed, and it is labelled ready',
    { ...FAILED, item: { labels: ['ready'] } },
    'failed',
    'stalled',
    ['retry'],
  ],
  ['its run failed, and it was retried', { ...FAILED, note: { retry: { choices: {} } } }, 'ready', 'progressing', []],
  [
    'its run failed, and the label of its retry never landed',
    { ...FAILED, item: { labels: ['agent-failed'] }, note: { retry: { choices: {} } } },
    'failed',
    'stalled',
    ['retry'],
  ],
  ['its run was killed', ended('killed', { reason: 'killed' }), 'failed', 'stalled', ['retry']],
  ['its run changed nothing', ended('no_changes'), 'held', 'stalled', ['unhold']],
  ['its draft was rescued', { ...ended('rescued'), pull: { ...PULL, draft: true } }, 'held', 'stalled', ['unhold']],
  [
    'its pull request was closed',
    { ...ended('completed'), pull: { ...PULL, state: 'closed' } },
    'failed',
    'stalled',
    ['retry'],
  ],
  [
    'it is merged and being closed',
    { ...ended('completed'), pull: { ...PULL, state: 'merged' }, writes: 'pending' },
    'held',
    'progressing',
    [],
  ],
  [
    'it is merged and was reopened',
    { ...ended('completed'), pull: { ...PULL, state: 'merged' } },
    'held',
    'stalled',
    ['unhold'],
  ],
  ['it awaits an approval', noted('approval', { canApprove: true }), 'in_review', 'progressing', ['approve']],
  ['it awaits CI', noted('checks'), 'held', 'progressing', []],
  ['the gate needs a person', noted('person'), 'held', 'stalled', []],
  ['the gate spoke of an earlier head', noted('person', { head: 'old' }), 'in_review', 'progressing', []],
  ['it is in the merge queue', inReview({ order: { state: 'queued' } }), 'held', 'progressing', []],
  [
    'its merge was cancelled',
    inReview({ lapsed: { text: 'ana cancelled it.', bars: 'abc' } }),
    'held',
    'stalled',
    ['unhold'],
  ],
  ['it is labelled for approval', { item: { labels: ['Needs-Approval'] } }, 'held', 'stalled', ['unhold']],
  ['its work may hold a secret', { note: { hold: { causes: [], estimate: null } } }, 'held', 'stalled', []],
  ['its approval was denied', { note: { denied: true } }, 'held', 'stalled', ['unhold']],
  ['another machine has it', { item: { labels: ['agent-working'] } }, 'held', 'stalled', ['unhold']],
  [
    'another machine has claimed it',
    { claim: { item: '1', machine: 'box', since: 0 } },
    'in_progress',
    'progressing',
    [],
  ],
  ['another machine has it in review', { item: { labels: ['pr-pending-review'] } }, 'held', 'progressing', ['unhold']],
  ['it failed on another machine', { item: { labels: ['agent-failed'] } }, 'held', 'stalled', ['unhold']],
  ['it failed there, and is marked ready', { item: { labels: ['agent-failed', 'ready'] } }, 'ready', 'progressing', []],
  ['it was taken over, and given back', ended('killed', { reason: 'taken_over' }), 'ready', 'progressing', []],
  ["it is someone else's", { item: { assignee: { name: 'ana', isSelf: false } } }, 'blocked', 'stalled', []],
  ['it is in another repository', { item: { id: 'acme/lib#1' } }, 'blocked', 'stalled', []],
  ['the tracker refused a write', { writes: 'refused' }, 'held', 'stalled', []],
])('where %s', (_, facts, status, signal, actions) => {
  expect(outlook([[[], facts]])).toMatchObject({ signal, nodes: [{ status, actions }] });
});

test('a node needs all of its dependencies done, and says which are not', () => {
  const outside = { 80: { state: 'open' }, 81: { state: 'closed', closedAs: 'completed' } };
  const { nodes } = outlook(
    [[[], DONE], [[], CANCELLED], [[1, 81]], [[1, 2]], [[3, 80, 99, 'acme/lib#4', 'SFD-133']]],
    outside,
  );
  expect(nodes.slice(2).map(({ status, reason, isStuck }) => [status, reason, isStuck])).toEqual([
    ['ready', 'It can start.', false],
    ['blocked', 'It is blocked on #2 (not planned).', false],
    [
      'blocked',
      'It is blocked on #80 (outside this epic), #99 (missing or unreadable), acme/lib#4 (in another repository), SFD-133 (missing or unreadable), #3.',
      true,
    ],
  ]);
});

test('an epic with no nodes is never complete', () => {
  expect(outlook([]).signal).toBe('stalled');
});

test('a ready node keeps the epic progressing only while its wait passes by itself', () => {
  const signalAt = (kind) => outlook([[[]]], {}, [['1', { kind, text: 'It waits.' }]]).signal;
  expect(['passes', 'stays', 'base'].map(signalAt)).toEqual(['progressing', 'stalled', 'stalled']);
});

test('the longest remaining chain starts first, and what is done does not lengthen one', () => {
  const graph = [[[]], [[]], [[]], [[2]], [[4]], [[3]], [[1], DONE], [[7], DONE], [[8], DONE]];
  expect(planEpic(factsOf(graph), names).ready.map(({ item }) => item.id)).toEqual(['2', '3', '1']);
});

test('the report says whose approval is awaited, and what a failure holds up', () => {
  const graph = [[[], noted('approval', { awaits: 'approval by ana' })], [[], FAILED], [[2]], [[3]], [[], live()]];
  expect(describeOutlook(outlook(graph))).toBe(
    '#1 is waiting for approval by ana. #5 is running. #2 has failed (out of time), and holds up #3, #4.',
  );
});

test('a cycle is printed, also one of a single node or through an item outside', () => {
  const cycleIn = (entries, outside = {}) =>
    findCycle(
      'shop',
      factsOf(entries).map(({ item }) => item),
      (id) => outside[id] ?? null,
    )?.message.split(': ')[1];
  expect(cycleIn([[[2]], [[3]], [[4]], [[2]]])).toBe('#2 → #3 → #4 → #2.');
  expect(cycleIn([[[1]]])).toBe('#1 → #1.');
  expect(cycleIn([[[9]]], { 9: { id: '9', state: 'open', dependsOn: ['1'] } })).toBe('#1 → #9 → #1.');
  expect(cycleIn([[[9]]], { 9: { id: '9', state: 'closed', dependsOn: ['1'] } })).toBeUndefined();
});

test('a chain 10,000 deep overflows no stack', () => {
  const chain = Array.from({ length: 10_000 }, (_, index) => (index === 0 ? [[], FAILED] : [[index]]));
  const { nodes, signal } = outlook(chain);
  expect([signal, blastRadii(nodes)('1').length, longestChain(nodes).length]).toEqual(['stalled', 9999, 10_000]);
  const ring = factsOf(chain.with(0, [[10_000]])).map(({ item }) => item);
  expect(findCycle('shop', ring, () => null).message).toMatch(/#1 → #10000 → .* → … → #2 → #1\.$/);
});

test('a title stays text in Mermaid', () => {
  const { nodes } = outlook([
    [[], { item: { title: 'A "b"]\n--> <i>#c; `d` %%' } }],
    [[1], { item: { id: 'SFD-2' } }],
  ]);
  expect(toMermaid(nodes)).toEqual([
    'flowchart LR',
    '  n1["#1 A #34;b#34;#93; --#62; #60;i#62;#35;c#59; #96;d#96; #37;#37;<br>ready"]',
    '  n2["SFD-2 Build it<br>blocked"]',
    '  n1 --> n2',
  ]);
});

test('in any graph, only what rests on done nodes is ready, and the figures add up', () => {
  const states = fc.constantFrom({}, {}, DONE, DONE, CANCELLED, FAILED, live(), noted('approval'));
  const graphs = fc
    .array(fc.tuple(fc.array(fc.nat(), { maxLength: 3 }), states), { minLength: 1, maxLength: 30 })
    .map((entries) =>
      entries.map(([picks, facts], index) => [
        index === 0 ? [] : [...new Set(picks.map((pick) => (pick % index) + 1))],
        facts,
      ]),
    );
  const property = fc.property(graphs, (graph) => {
    const { nodes, signal, done, remaining } = outlook(graph);
    const isDone = (id) => graph[id - 1][1] === DONE;
    const isIdle = ([, facts]) => Object.keys(facts).length === 0;
    const ready = graph.flatMap((entry, index) => (isIdle(entry) && entry[0].every(isDone) ? String(index + 1) : []));
    expect(new Set(nodes.flatMap(({ id, status }) => (status === 'ready' ? id : [])))).toEqual(new Set(ready));
    expect([done, done + remaining]).toEqual([graph.filter(([, facts]) => facts === DONE).length, graph.length]);
    const moves =
      ready.length > 0 ||
      graph.some(([needs, facts]) => (facts.openPull && needs.every(isDone)) || facts.latestRun?.phase === 'running');
    expect(signal).toBe(remaining === 0 ? 'complete' : moves ? 'progressing' : 'stalled');

    const reaches = (id, target) => !isDone(id) && graph[id - 1][0].some((on) => on === target || reaches(on, target));
    for (const { id } of nodes.filter(({ status }) => status === 'failed')) {
      const expected = nodes.flatMap((node) => (reaches(Number(node.id), Number(id)) ? node.id : []));
      expect(new Set(blastRadii(nodes)(id))).toEqual(new Set(expected));
    }
  });
  return fc.assert(property, { seed: 5, numRuns: 300 });
});
