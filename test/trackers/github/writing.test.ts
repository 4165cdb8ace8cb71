import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Lane } from '../../../main/trackers/github/lane.ts';
import { failureOf, newItem, newPull, startGithub } from '../backends.ts';

const add = (name) => ({ add: [name], remove: [] });

describe('pacing', () => {
  test("a write waits for the one before it, and neither a read nor another project's write does", async () => {
    const { tracker, fake, open, writes } = await startGithub();
    for (let count = 0; count < 3; count++) fake.addIssue();
    const written = () => writes().map(({ body }) => body.labels[0]);
    const held = fake.holdNext(/^POST/);
    const first = tracker.relabel('1', add('first'));
    await held.arrived;
    const second = tracker.relabel('2', add('second'));
    await tracker.listOpen();
    await open().tracker.relabel('3', add('other project'));
    expect(written()).toEqual(['first', 'other project']);
    held.release();
    await Promise.all([first, second]);
    expect(written()).toEqual(['first', 'other project', 'second']);
  });

  test('a write is not sent within the gap', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const { tracker, fake, writes } = await startGithub({ writeGapMs: 600_000 });
    fake.addIssue();
    await tracker.relabel('1', add('first'));
    const second = tracker.relabel('1', add('second'));
    for (let count = 0; count < 5; count++) await tracker.listOpen();
    expect(writes()).toHaveLength(1);
    vi.advanceTimersByTime(600_000);
    await second;
    expect(writes()).toHaveLength(2);
  });

  test('the gap follows every write, a failed one too', async () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const lane = new Lane(1000);
    const next = vi.fn(async () => 'sent');
    await expect(lane.run(() => Promise.reject(new Error('refused')))).rejects.toThrow('refused');
    const result = lane.run(next);
    await vi.advanceTimersByTimeAsync(999);
    expect(next).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(1);
    expect(await result).toBe('sent');
  });

  test('only labels that differ are written', async () => {
    const { tracker, fake, writes } = await startGithub();
    fake.addIssue({ labels: ['Ready', 'bug'] });
    await tracker.relabel('1', { add: ['bug'], remove: ['ready', 'agent-failed', 'in-progress'] });
    expect(writes()).toMatchObject([{ method: 'DELETE', path: '/repos/acme/shop/issues/1/labels/Ready' }]);
  });
});

describe('a lost reply', () => {
  test('makes no second comment', async () => {
    const { tracker, fake, writes } = await startGithub();
    fake.addIssue();
    fake.dropNextReply(/^POST/);
    const post = () => tracker.commentOnce('1', 'Done <!-- a -->', '<!-- a -->');
    expect((await failureOf(post())).fault).toBe('unavailable');
    await post();
    expect(fake.comments(1)).toHaveLength(1);
    expect(writes()).toHaveLength(1);
  });

  test('makes no second pull request', async () => {
    const { forge, fake, commit, writes } = await startGithub();
    commit();
    fake.dropNextReply(/^POST/);
    expect((await failureOf(forge.open(newPull()))).fault).toBe('unavailable');
    expect((await forge.open(newPull())).id).toBe('1');
    expect(writes().map(({ method }) => method)).toEqual(['POST', 'PATCH']);
  });

  test('makes no second issue, and warns that there may be one', async () => {
    const { tracker, fake } = await startGithub();
    fake.dropNextReply(/^POST/);
    expect((await failureOf(tracker.create(newItem()))).fix).toContain('may have been created');
    expect(fake.issues()).toHaveLength(1);
  });

  test('that is a 502 does not send the write again', async () => {
    const { tracker, fake, writes } = await startGithub();
    fake.failNext(/^POST/, { status: 502 });
    expect((await failureOf(tracker.create(newItem()))).fault).toBe('unavailable');
    expect(writes()).toHaveLength(1);
  });
});

describe('someone else acting between the read and the write', () => {
  async function race(fake, call, interfere) {
    const held = fake.holdNext(/^(POST|PATCH|DELETE)/);
    const result = call();
    await held.arrived;
    interfere();
    held.release();
    return result;
  }

  test('may remove the label first, and keeps one that they add', async () => {
    const { tracker, fake } = await startGithub();
    fake.addIssue({ labels: ['ready'] });
    const swap = () => [fake.removeLabel(1, 'ready'), fake.addLabels(1, ['urgent'])];
    await race(fake, () => tracker.relabel('1', { add: ['in-progress'], remove: ['ready'] }), swap);
    expect(fake.issue(1).labels).toEqual(['urgent', 'in-progress']);
  });

  test('may create a label first', async () => {
    const { tracker, fake } = await startGithub();
    const labels = ['ready', 'p0'].map((name) => ({ name, color: '00aa00', description: 'For an agent' }));
    const define = () => fake.addIssue({ labels: ['Ready'] });
    expect(await race(fake, () => tracker.ensureLabels(labels), define)).toEqual(['p0']);
    expect(fake.labels()).toMatchObject([{ name: 'Ready' }, labels[1]]);
  });

  test('may open the pull request first', async () => {
    const { forge, fake, commit } = await startGithub();
    commit();
    const openByHand = () => fake.addPull({ branch: 'agent/issue-1', title: 'By hand' });
    await race(fake, () => forge.open(newPull()), openByHand);
    expect(fake.pulls()).toMatchObject([{ title: 'Mend the cart' }]);
  });

  test('may rename the repository', async () => {
    const { tracker, fake } = await startGithub();
    fake.addIssue();
    const rename = () => fake.renameRepo('acme/store');
    await race(fake, () => tracker.commentOnce('1', 'Hello', 'Hello'), rename);
    expect(fake.comments(1)).toHaveLength(1);
  });

  test('may transfer the issue, and the write does not follow it', async () => {
    const { tracker, fake, writes } = await startGithub();
    fake.addIssue();
    const transfer = () => fake.transferIssue(1);
    expect((await failureOf(race(fake, () => tracker.close('1', 'completed'), transfer))).fault).toBe('rejected');
    expect(writes()).toHaveLength(1);
  });
});

describe("GitHub's limits", () => {
  test('a body may have 65,536 characters, and a longer one is rejected unsent', async () => {
    const { tracker, forge, writes } = await startGithub();
    await tracker.create(newItem({ body: '🚂'.repeat(65_536) }));
    const body = 'x'.repeat(65_537);
    for (const call of [
      () => tracker.create(newItem({ body })),
      () => tracker.commentOnce('1', body, 'x'),
      () => forge.open(newPull({ body })),
    ]) {
      expect(await failureOf(call())).toMatchObject({ fault: 'rejected', message: expect.stringContaining('65,536') });
    }
    expect(writes()).toHaveLength(1);
  });

  test('where drafts are refused, the title says draft until it is marked ready', async () => {
    const { forge, fake, commit } = await startGithub({ settings: { drafts: false } });
    commit();
    const { id } = await forge.open(newPull({ draft: true }));
    expect(fake.pull(id)).toMatchObject({ draft: false, title: '[Draft, not ready] Mend the cart' });
    await forge.markReady(id);
    expect(fake.pull(id).title).toBe('Mend the cart');
  });

  test('a title that is too long for a pull request is cut', async () => {
    const { forge, commit } = await startGithub({ settings: { drafts: false } });
    commit();
    expect((await forge.open(newPull({ draft: true, title: 'x'.repeat(256) }))).title).toMatch(/^x+…$/);
  });

  test("a branch with no commits is rejected in GitHub's words", async () => {
    const { forge, git } = await startGithub();
    git('branch', 'agent/issue-1', 'main');
    const error = await failureOf(forge.open(newPull()));
    expect(error).toMatchObject({ fault: 'rejected', message: expect.stringContaining('No commits between') });
  });

  test('a label named with dots alone is never put in a URL', async () => {
    const { tracker, fake, writes } = await startGithub();
    fake.addIssue({ labels: ['..'] });
    expect((await failureOf(tracker.relabel('1', { add: [], remove: ['..'] }))).fault).toBe('rejected');
    expect(writes()).toEqual([]);
  });
});
