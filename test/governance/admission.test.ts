import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { approveHold, denyHold } from '../../main/dispatch/approvals.ts';
import { endCancelled, endRun } from '../../main/dispatch/end.ts';
import { makeOrder } from '../../main/dispatch/order.ts';
import { deliverDueWrites } from '../../main/dispatch/outbox.ts';
import { Round } from '../../main/dispatch/start.ts';
import { placeAfresh, requireItem } from '../../main/dispatch/sync.ts';
import { openEngine } from '../../main/engine/engine.ts';
import { Refusal } from '../../main/model/problem.ts';
import { TestProject } from '../support/project.ts';

const USD = 1_000_000;
const HOUR = 3_600_000;
const LIMITS = { slots: 3, item: 6, day: 8, week: 13, threshold: 2 };
const ITEMS = ['1', '2', '3', '4', '5'];
const OUTSIDERS = ['5'];

const item = fc.constantFrom(...ITEMS);
const which = fc.nat(2);
const act = (name, fields = {}) => fc.record({ name: fc.constant(name), ...fields });
const ACTION = fc.oneof(
  { weight: 8, arbitrary: act('admit', { item, cap: fc.constantFrom(1, 1.5, 3, 4), dies: fc.nat(9) }) },
  { weight: 3, arbitrary: act('approveAndAdmit', { item, cap: fc.constantFrom(3, 4) }) },
  { weight: 4, arbitrary: act('wholeRun', { item, cap: fc.constantFrom(3, 4), hours: fc.constantFrom(0, 25) }) },
  { weight: 2, arbitrary: act('approve', { item }) },
  { weight: 4, arbitrary: act('spend', { which, share: fc.constantFrom(0.3, 0.9, 1.1) }) },
  { weight: 4, arbitrary: act('end', { which, how: fc.constantFrom('done', 'done', 'keeper_died', 'stopped') }) },
  act('deny', { item }),
  act('edit', { item }),
  act('unlabel', { item }),
  act('restart'),
  act('pass', { hours: fc.constantFrom(1, 13, 25, 100) }),
);

/** A real project driven step by step, beside a plain account of what should be allowed. */
class World {
  project = new TestProject({
    config: {
      parallel: { max_workers: LIMITS.slots },
      budget: { per_issue_usd: LIMITS.item, daily_usd: LIMITS.day, weekly_usd: LIMITS.week },
      approval: { threshold_usd: LIMITS.threshold },
    },
  });
  now = Date.UTC(2030, 0, 1, 20);
  runs = [];
  /** By item: the text and the cap that a person has said yes to, for one run. */
  approvals = new Map();

  constructor(seen) {
    this.seen = seen;
  }

  async open() {
    this.engine = await openEngine({ dir: this.project.root, env: this.project.env, clock: () => this.now });
    this.engine.store.settings.set('trusted', true);
    this.context = await this.engine.connect();
    this.context.tracker.hasWriteAccess = async (user) => user !== 'stranger';
    this.round = new Round(this.context, null);
  }

  async seed() {
    await this.open();
    for (const id of ITEMS) {
      const made = await this.context.tracker.create({ title: id, body: '', labels: ['ready'] });
      if (OUTSIDERS.includes(id)) this.engine.store.local.putItem({ ...made, author: 'stranger' });
    }
  }

  async admit({ item: id, cap, dies }) {
    const placed = await placeAfresh(this.context, await requireItem(this.context, id));
    const order = makeOrder(this.context.config, placed.item, 'live', {}, { budgetUsd: cap });
    const { hold } = placed.note;
    const admitted = () => {
      if (dies === 0) throw new Refusal('The process died before its commit.');
    };
    const result = await this.round.start(placed, order, { named: false, reread: async () => placed, admitted });
    this.seen.add('run' in result ? 'start' : (/budget\.\w+/.exec(result.wait.text)?.[0] ?? result.wait.kind));
    if (!('run' in result)) return;
    expect(hold).toBeUndefined();
    this.judge(result.run, placed.item);
  }

  judge({ id, caps: { budgetMicros: cap } }, { id: item, body }) {
    const live = this.runs.filter(({ endedAt }) => endedAt === null);
    const worst = (run) => (run.endedAt === null || run.isUnknown ? Math.max(run.cap, run.cost) : run.cost);
    const total = (counts) => this.runs.filter(counts).reduce((sum, run) => sum + worst(run), cap);
    const since = (start) => total(({ endedAt }) => endedAt === null || endedAt >= start);
    expect(live.length).toBeLessThan(LIMITS.slots);
    expect(live.map((run) => run.item)).not.toContain(item);
    expect(since(this.now - (this.now % (24 * HOUR)))).toBeLessThanOrEqual(LIMITS.day * USD);
    expect(since(this.now - 7 * 24 * HOUR)).toBeLessThanOrEqual(LIMITS.week * USD);
    expect(total((run) => run.item === item)).toBeLessThanOrEqual(LIMITS.item * USD);

    const costs = this.runs
      .filter(({ isSample }) => isSample)
      .slice(-10)
      .map(({ cost }) => cost)
      .sort((a, b) => a - b);
    const estimate = costs.length < 3 ? cap : (costs[costs.length >> 1] + costs[(costs.length - 1) >> 1]) / 2;
    const approval = this.approvals.get(item);
    if (estimate >= LIMITS.threshold * USD || OUTSIDERS.includes(item)) {
      expect(approval?.body).toBe(body);
      expect(cap).toBeLessThanOrEqual(approval.cap);
      this.seen.add(OUTSIDERS.includes(item) ? 'granted outsider' : 'granted');
    }
    this.approvals.delete(item);
    this.runs.push({ id, item, cap, cost: 0, endedAt: null, approval });
  }

  async approve({ item: id }) {
    const read = await requireItem(this.context, id);
    const { estimate } = approveHold(this.context, read, { by: 'ana', harness: 'live' });
    this.approvals.set(id, { body: read.body, cap: estimate.capMicros });
  }

  async approveAndAdmit(action) {
    await this.approve(action);
    await deliverDueWrites(this.context);
    await this.admit(action);
  }

  async wholeRun(action) {
    const before = this.runs.length;
    await this.admit(action);
    await deliverDueWrites(this.context);
    if (this.runs.length === before) await this.approveAndAdmit(action);
    const which = this.runs.filter(({ endedAt }) => endedAt === null).length - 1;
    this.spend({ which, share: 1 });
    this.end({ which, how: 'done' });
    this.pass(action);
  }

  async deny({ item: id }) {
    await denyHold(this.context, await requireItem(this.context, id), { by: 'ana' });
    this.approvals.delete(id);
  }

  spend({ which: index, share }) {
    const run = this.runs.filter(({ endedAt }) => endedAt === null)[index];
    if (!run) return;
    run.cost = Math.max(run.cost, Math.round(run.cap * share));
    this.measure(run, { costMicros: run.cost, steps: 1, attempts: [{}] });
  }

  end({ which: index, how }) {
    const run = this.runs.filter(({ endedAt }) => endedAt === null)[index];
    if (!run) return;
    Object.assign(run, {
      endedAt: this.now,
      isUnknown: how === 'keeper_died',
      isSample: how === 'done' && run.cost > 0,
    });
    this.measure(run, { undercounted: run.isUnknown });
    const outcome = how === 'done' ? { outcome: 'completed', reason: null } : { outcome: 'failed', reason: how };
    if (how !== 'stopped')
      return endRun(this.context, run.id, () => ({ ...outcome, detail: null, writes: [], keep: false }));
    endCancelled(this.context, run.id, 'stopped');
    if (run.cost === 0 && run.approval) this.approvals.set(run.item, run.approval);
  }

  measure({ id }, fields) {
    this.engine.store.runs.update(id, ({ progress }) => ({ progress: { ...progress, ...fields } }));
  }

  edit({ item: id }) {
    const { local } = this.engine.store;
    local.putItem({ ...local.item(id), body: `${local.item(id).body} and more` });
  }

  unlabel({ item: id }) {
    return this.context.tracker.relabel(id, { add: ['ready'], remove: ['needs-approval'] });
  }

  async restart() {
    this.engine.close();
    await this.open();
  }

  pass({ hours }) {
    this.now += hours * HOUR;
  }
}

test('no order of admissions, spends, crashes and approvals starts a run past a limit or without its grant', async () => {
  const seen = new Set();
  const property = fc.asyncProperty(fc.array(ACTION, { minLength: 60, maxLength: 90 }), async (actions) => {
    const world = new World(seen);
    try {
      await world.seed();
      for (const action of actions) {
        try {
          await world[action.name](action);
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
        }
        await deliverDueWrites(world.context);
        expect(world.engine.store.runs.list({ limit: 1000 })).toHaveLength(world.runs.length);
      }
    } finally {
      world.engine.close();
      await world.project.dispose();
    }
  });
  await fc.assert(property, { seed: 20, numRuns: 25, endOnFailure: true });
  const limits = ['slot', 'budget.daily_usd', 'budget.weekly_usd', 'budget.per_issue_usd'];
  expect([...seen]).toEqual(expect.arrayContaining(['start', 'held', 'granted', 'granted outsider', ...limits]));
});
