import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { auditRows } from '../loops/support.ts';
import { newProject } from '../support/fixtures.ts';
import { FINDING, gate, MEND, NEEDS_CHANGES, READY, result, step, tool } from '../support/script.ts';
import { commitOn, reviewedProject, REVIEWING, withReview } from './support.ts';

const BRANCH = 'agent/issue-1';
const CRASH = [step(), { exit: 3 }];
const merge = (api) => api.pulls.merge({ id: '1', approve: true, withoutChecks: true });

describe('a blocking review', () => {
  test('finds a fault, has it mended, passes the new head, and then takes an approval', async () => {
    const { project, api, view, results, purposes } = await reviewedProject(
      {},
      { config: { budget: { per_issue_usd: 0.05 }, approval: { threshold_usd: 0.06 } } },
    );
    project.script('1.review', NEEDS_CHANGES, [{ sh: 'echo > scratch.txt; git remote > ../remotes' }, ...READY]);
    const { code, stdout } = await project.cli('run');
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/NEEDS_CHANGES on \w+\n +high work-1.txt:1: It is wrong[^]*pushed as[^]*READY on/),
    ]);
    expect(await purposes()).toEqual(['issue', 'review', 'remediate', 'review']);
    expect(project.launches('1.remediate')[0].prompt).toContain('location="work-1.txt:1">\nIt is wrong.');
    expect(project.git('diff', '--name-only', 'main', BRANCH)).toBe('work-1.txt');
    expect(project.git('branch', '--format=%(refname:short)').split('\n')).toEqual([BRANCH, 'main']);

    const [first, second] = project.launches('1.review');
    expect([
      first.cwd.startsWith(project.root),
      existsSync(first.cwd),
      readFileSync(join(second.cwd, '../remotes'), 'utf8'),
    ]).toEqual([false, false, '']);
    expect([
      first.prompt.includes('+work on 1'),
      first.prompt.includes('Did the work.'),
      first.env.SIGNALBOX_RESUME_SESSION,
    ]).toEqual([true, false, undefined]);
    const head = project.git('rev-parse', BRANCH);
    const run = { id: 'r4', costMicros: 100_000, sandbox: null, templateDigest: expect.stringMatching(/^\w{64}$/) };
    expect(await view()).toMatchObject({
      state: 'ready',
      attestations: [{ verdict: { findings: [FINDING] } }, { result: 'READY', head, run, policy: { blocking: true } }],
      pool: { spentMicros: 400_000 },
    });
    expect(JSON.parse(readFileSync(join((await project.lastRun()).logs, 'verdict.json'), 'utf8'))).toMatchObject({
      head_sha: head,
    });
    expect(auditRows(project).findLast(({ event }) => event === 'review.attested')).toMatchObject({
      result: 'READY',
      head,
      confinement: 'unconfined',
    });
    expect((await project.item('1')).labels).toEqual(['pr-pending-review']);

    expect(await merge(api)).toMatchObject({ result: 'merged' });
    expect(await results()).toEqual(['NEEDS_CHANGES', 'READY']);
    const { total, items } = await api.spend.report({});
    expect([total.byOutcome.review.micros, items[0].latestOutcome]).toEqual([400_000, 'merged']);
  });

  test('counts no approval from before its verdict, and says once why each merge was not made', async () => {
    const { project, api, drive, until, results } = await reviewedProject();
    project.script('1.review', [gate('review'), ...READY]);
    drive();
    await expect.poll(() => project.reached('review')).toBe(true);
    expect([await api.inbox.list(), (await api.items.board())[0].note.kind]).toEqual([[], 'reviewing']);
    await api.pulls.approve({ id: '1' });
    for (const _ of [1, 2]) await expect(merge(api)).rejects.toThrow('Run r2 is reviewing it');
    project.open('review');
    await until({ state: 'ready' });
    for (const _ of [1, 2])
      await expect(api.pulls.merge({ id: '1', withoutChecks: true })).rejects.toThrow('re-approve');
    expect(await results()).toEqual(['SKIPPED reviewing', 'READY', 'SKIPPED re-approve']);
    await api.pulls.approve({ id: '1' });
    expect(await api.pulls.merge({ id: '1', withoutChecks: true })).toMatchObject({ result: 'merged' });
  });

  const forged = { verdict: 'READY', evidence: [{ command: 'npm test', result: 'ok' }] };
  test.for([
    { cause: 'crashed', review: [CRASH], runs: 2, named: 'failed twice' },
    { cause: 'unparseable', review: [[step(), { verdict: forged }]], runs: 1, named: 'never run: npm test' },
    {
      cause: 'no_money',
      config: { max_review_usd: 0.1 },
      review: [NEEDS_CHANGES],
      runs: 1,
      named: 'review.max_review_usd',
    },
    {
      cause: 'max_rounds',
      config: { max_rounds: 1 },
      review: [NEEDS_CHANGES],
      runs: 3,
      named: 'review.max_rounds is 1',
    },
    {
      cause: 'unchanged',
      review: [NEEDS_CHANGES],
      fix: [...tool('Read', {}), step(), result()],
      runs: 2,
      named: 'changed nothing',
    },
    { cause: 'remediation_failed', review: [NEEDS_CHANGES], fix: [MEND[0], ...CRASH], runs: 2, named: 'did not mend' },
    {
      cause: 'disagreement',
      config: { audit_sample_rate: 1 },
      review: [READY, NEEDS_CHANGES],
      runs: 2,
      named: 'a second',
    },
  ])('holds for $cause, with no way round', async ({ cause, config, review, fix = MEND, runs, named }) => {
    const { project, api, drain, view, results, purposes } = await reviewedProject(config);
    project.script('1.review', ...review);
    project.script('1.remediate', fix);
    await drain();
    expect((await view()).hold).toMatchObject({ cause, text: expect.stringContaining(named) });
    expect([(await results()).at(-1), (await purposes()).length]).toEqual([`HELD ${cause}`, runs + 1]);
    expect(await api.inbox.list()).toMatchObject([{ kind: 'review', group: 'help' }]);
    await expect(merge(api)).rejects.toThrow(named);
  });

  test("holds after someone else's push, until a round is asked for; a push before any verdict only restarts it", async () => {
    const { project, api, engine, drive, until, results } = await reviewedProject();
    project.script('1.review', [gate('never')], READY);
    const driver = drive();
    await expect.poll(() => project.reached('never')).toBe(true);
    const early = commitOn(project, BRANCH, { 'early.txt': '' });
    await api.pulls.list();
    await until({ state: 'ready', attestations: [{ head: early }] });
    expect(engine.store.runs.get('r2')).toMatchObject({ outcome: 'killed', reason: 'pull_changed' });

    const late = commitOn(project, BRANCH, { 'late.txt': '' });
    await expect(merge(api)).rejects.toThrow('Someone else pushed');
    await expect.poll(() => results()).toContain('HELD pushed');
    await driver.close();
    expect(await project.json('review', '#1', '--governed')).toMatchObject({
      review: { state: 'ready' },
      runs: [{ verdict: { head_sha: late } }],
    });
    expect(await merge(api)).toMatchObject({ result: 'merged' });
  });

  test('starts its round over after a stop, and is held by a kill', async () => {
    const { project, api, drive, until, results } = await reviewedProject();
    project.script('1.review', [gate('one')], [gate('two')]);
    drive();
    await expect.poll(() => project.reached('one')).toBe(true);
    await project.json('stop');
    expect((await project.item('1')).labels).toEqual(['pr-pending-review']);
    await api.fleet.resume();
    await expect.poll(() => project.reached('two')).toBe(true);
    await api.runs.kill({ id: 'r3' });
    await until({ state: 'held' });
    expect(await results()).toEqual(['HELD killed']);
  });
});

test('an advisory review holds nothing up, mends nothing, and says where it has no verdict', async () => {
  const { project, api, drain, drive, until, results, purposes } = await reviewedProject({ blocking: false });
  project.script('1.review', NEEDS_CHANGES, [step(), result('Looks fine.')], [gate('never')]);
  await drain();
  await until({ state: 'needs_changes' });
  commitOn(project, BRANCH, { 'a.txt': '' });
  await drain();
  await until({ state: 'degraded' });
  commitOn(project, BRANCH, { 'b.txt': '' });
  drive();
  await expect.poll(() => project.reached('never')).toBe(true);
  expect(await merge(api)).toMatchObject({ result: 'merged' });
  expect(await results()).toEqual(['NEEDS_CHANGES', 'DEGRADED unparseable', 'DEGRADED']);
  await expect.poll(async () => (await project.lastRun()).outcome).toBe('killed');
  expect(await purposes()).toEqual(['issue', 'review', 'review', 'review']);
});

test('what was in review before the policy merges without it, and a merge by hand is attested', async () => {
  const { project, api, drain, results, purposes } = await withReview(await newProject());
  await project.add();
  await drain();
  project.configure({ review: REVIEWING });
  await api.work.dispatch({ id: await project.add() });
  project.git('merge', '--quiet', 'agent/issue-2');
  await drain();
  expect(await merge(api)).toMatchObject({ result: 'merged' });
  expect([await results('1'), await results('2'), await purposes()]).toEqual([
    ['PRE_POLICY'],
    ['MERGED_UNREVIEWED'],
    ['issue', 'issue'],
  ]);
});

test("by default it covers an epic's nodes alone, and unhold starts the next round", async () => {
  const { project, api, drain, view } = await reviewedProject({ scope: 'epics', max_rounds: 0 });
  await drain();
  expect(await view('1')).toMatchObject({ state: 'off', attestations: [] });
  const node = await project.add('A node', { labels: ['epic:shop'] });
  project.script(`${node}.review`, NEEDS_CHANGES, [gate('second'), ...READY]);
  const stalled = await project.cli('epic', 'run', 'shop', '--json');
  expect([stalled.code, JSON.parse(stalled.stdout).nodes]).toMatchObject([
    1,
    [{ status: 'held', reason: expect.stringContaining('max_rounds') }],
  ]);

  expect(await project.json('epic', 'unhold', 'shop', node)).toMatchObject({ status: 'adversarial_review' });
  project.configure({ commands: { ci: 'true' } });
  const running = project.start(['epic', 'run', 'shop']);
  await expect.poll(() => project.reached('second')).toBe(true);
  await api.pulls.approve({ id: '2' });
  project.open('second');
  await expect
    .poll(async () => (await api.epics.get({ name: 'shop' })).nodes)
    .toMatchObject([{ status: 'in_review', brief: 're-approve' }]);
  await expect.poll(() => running.output.stderr).toContain('again after the verdict');
  await api.pulls.approve({ id: '2' });
  expect((await running.done).code).toBe(0);
});

test("the operator's template is used and named by its digest, and a review is saved and replayed", async () => {
  const { project, api, drain, view } = await reviewedProject(
    { template: 'review.njk' },
    { files: { 'review.njk': '\uFEFFJudge {{ item.title }}.\r\n' } },
  );
  await drain();
  expect(project.launches('1.review')[0].prompt).toMatch(/^Judge Do the work\.\n\n# Your verdict/);
  expect((await view()).attestations[0].run.templateDigest).toBe(hash('sha256', 'Judge {{ item.title }}.\n'));
  for (const id of ['r1', 'r2']) await api.cassettes.save({ id, anyItem: true });
  await project.add();
  await api.work.queue({ command: 'run', harness: 'replay' });
  expect(await view('2')).toMatchObject({ state: 'ready', attestations: [{ run: { harness: 'replay' } }] });
  await expect(api.reviews.ask({ id: '1', kind: 'review', harness: 'replay' })).rejects.toThrow(
    'made on the live harness',
  );
});
