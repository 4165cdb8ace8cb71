import { CAPS } from './site.ts';

/** How each kind of item has to end. The last three are an epic's, which merges by itself whatever passes the gate. */
export const ENDS = {
  plain: 'merged',
  /** Its first attempt exits with a code that is tried again. */
  flaky: 'merged',
  /** Its review asks for changes once. */
  mended: 'merged',
  /** Its gate fails once. */
  loop: 'merged',
  mention: 'merged',
  node: 'merged',
  /** It would go on past its budget, in its second attempt. */
  spender: 'failed',
  /** It would go on past its steps. */
  rambler: 'draft',
  /** Its check fails. */
  red: 'open',
  /** Its review never passes. */
  rejected: 'open',
  /** It is approved before its review, and never after. */
  unapproved: 'open',
};

/** An episode of no more faults than this has a small fleet, and no long silence. */
export const SLICE_FAULTS = 12;

const LATER = ['plain', 'flaky', 'mended', 'loop', 'mention', 'spender', 'rambler', 'chain'];

/** Files the work, as people would. `wishes` is what the operator has yet to switch on. */
export function newWork({ github, diary, isSlice }, random) {
  const [items, wishes] = [[], []];

  function file(kind, labels, needs = []) {
    const body = needs.length > 0 ? `Depends on #${needs.join(', #')}` : 'Do it.';
    const item = String(github.addIssue({ title: `A ${kind} item`, body, labels, author: 'ana' }));
    const pace = { turnMs: random.between(100, 500), turnMicros: random.between(1000, 30_000) };
    diary.note('filed', { item, kind, needs, caps: CAPS, ...pace, leavesChild: random.next() < 0.3 });
    items.push({ item, kind, needs });
    return item;
  }

  function epic(fill) {
    const name = `epic-${items.length}`;
    fill((kind, ...needs) => file(kind, [`epic:${name}`], needs));
    wishes.push({ epic: name });
  }

  function add(kind) {
    if (kind === 'chain') epic((node) => node('node', node('node')));
    else if (kind === 'loop') wishes.push({ loop: file(kind, []) });
    else if (kind === 'mention') github.addComment(file(kind, ['feature']), '@signalbox please', 'ana');
    else file(kind, ['ready']);
  }

  return {
    items,
    wishes,
    /** One of every kind, unless it is a slice. */
    begin() {
      epic((node) => {
        if (!isSlice) node('node', node('node'));
        for (const kind of isSlice ? ['node', 'red'] : ['red', 'rejected', 'unapproved']) node(kind);
      });
      for (const kind of random.shuffled(isSlice ? ['loop', 'mention', 'spender'] : LATER.slice(0, -1))) add(kind);
    },
    addOne: () => add(isSlice ? 'plain' : random.pick(LATER)),
  };
}

export const pullsOf = (pulls, item) => pulls.filter(({ branch }) => branch.endsWith(`-${item}`));

const STAGE = /^(ready|in-progress|agent-|pr-pending|needs-|incomplete)/;
const LABELS = {
  merged: '',
  failed: 'agent-failed',
  draft: 'agent-needs-help,incomplete-run',
  open: 'pr-pending-review',
};

/** By the forge's state and the agents' own word: how an item falls short of its end, or null. */
export function shortfall({ item, kind }, { issues, pulls, launches }) {
  const issue = issues.find(({ number }) => String(number) === item);
  const pull = pullsOf(pulls, item).at(-1);
  const stands = pull ? (pull.draft ? 'draft' : pull.state) : 'failed';
  const own = launches.filter((launch) => launch.item === item);
  if (stands !== ENDS[kind]) return `its pull request is ${pull ? stands : 'missing'}`;
  if ((issue.state === 'closed') !== (stands === 'merged')) return `it is ${issue.state}`;
  const labels = issue.labels.filter((label) => STAGE.test(label));
  if (labels.sort().join() !== LABELS[stands]) return `it is labelled [${labels.join(', ')}]`;
  if (kind === 'spender' && !hasSpentItsCap(own)) return 'its agent never reached its cap';
  if (kind === 'mention' && issue.comments.length < 2) return 'its mention has no answer';
  const verdict = kind === 'rejected' ? 'NEEDS_CHANGES' : 'READY';
  if (stands === 'open' && !own.some(({ end }) => end?.head === pull.headSha && end.verdict === verdict))
    return 'its head has had no review';
  return null;
}

/** Of one item's launches: whether those of its last run did. */
export function hasSpentItsCap(own) {
  const turns = own.filter(({ run }) => run === own.at(-1).run).flatMap(({ begun }) => begun);
  return turns.reduce((sum, { micros }) => sum + micros, 0) > CAPS.micros;
}
