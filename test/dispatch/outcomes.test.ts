import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { newProject } from '../support/fixtures.ts';
import { edit, gate, result, session, step, SUCCEED, tool } from '../support/script.ts';

const OUT_OF_STEPS = [session(), edit(), step(), step(), step(), { hang: true }];
const LOOK = [tool('Read', { file_path: 'README.md' }), step()];

/** Runs one ready item with this script. */
async function runOne(actions, config = {}) {
  const project = await newProject({ config });
  project.script('1', actions);
  await project.add('Do the work', { labels: ['ready', 'bug'] });
  const { code } = await project.cli('run');
  return {
    project,
    code,
    run: await project.lastRun(),
    item: await project.item('1'),
    pulls: await project.json('pr', 'list'),
  };
}

describe('completed', () => {
  test('commits what was left, opens one pull request and removes the worktree', async () => {
    const { project, code, run, item, pulls } = await runOne([
      { sh: 'echo a > a.txt && git add . && git commit -qm "Add a"' },
      ...SUCCEED,
    ]);
    expect(code).toBe(0);
    expect(run).toMatchObject({
      outcome: 'completed',
      reason: null,
      costUsd: 0.01,
      steps: 1,
      attempts: 1,
      branch: 'agent/issue-1',
      savedRefs: [],
    });
    expect(pulls).toMatchObject([
      { item: '1', draft: false, state: 'open', labels: ['agent-pr', 'pr-pending-review'] },
    ]);
    expect(pulls[0].body).toMatch(/^Closes #1\n[^]*Did the work\./);
    expect(pulls[0].headSha).toBe(project.git('rev-parse', 'agent/issue-1'));
    expect(project.git('log', '--format=%an: %s', 'main..agent/issue-1')).toBe(
      'Operator: Do the work\nOperator: Add a',
    );
    expect(item).toMatchObject({ state: 'open', labels: ['bug', 'pr-pending-review'] });
    expect(existsSync(run.worktree)).toBe(false);
  });

  test('with no report, the pull request states the figures; an unknown cost is not zero', async () => {
    const { run, pulls } = await runOne([edit(), result('')]);
    expect(run).toMatchObject({ outcome: 'completed', costUsd: null });
    expect(pulls[0].body).toMatch(/gave no report[^]*cost unknown.*tokens.*duration.*1 attempt/);
  });

  test("the agent's words mention nobody and close nothing else", async () => {
    const { pulls } = await runOne([edit(), step(), result('Thanks @everyone. Fixes #7. {{ 7 * 7 }}')]);
    expect(pulls[0].body.match(/@\w|(closes|fixes) #\d/gi)).toEqual(['Closes #1']);
    expect(pulls[0].body.replaceAll('\u200B', '')).toContain('Thanks @everyone. Fixes #7. {{ 7 * 7 }}');
  });

  test('work on a branch of its own making is published all the same', async () => {
    const { project, run } = await runOne([
      { sh: 'git checkout -qb mine && echo a > a.txt && git add . && git commit -qm a' },
      step(),
      result(),
    ]);
    expect(run.outcome).toBe('completed');
    expect(project.git('show', 'agent/issue-1:a.txt')).toBe('a');
  });
});

describe('no changes', () => {
  test('closes the item with the explanation', async () => {
    const { project, code, run, item, pulls } = await runOne([...LOOK, result('It works already.')]);
    expect([code, run.outcome, pulls]).toEqual([0, 'no_changes', []]);
    expect(item).toMatchObject({
      state: 'closed',
      labels: ['bug'],
      comments: [{ body: expect.stringContaining('It works already.') }],
    });
    expect(project.git('branch', '--format=%(refname:short)')).toBe('main');
  });

  test('can ask a person instead', async () => {
    const { run, item } = await runOne([...LOOK, result()], { agent: { on_no_changes: 'ask' } });
    expect([run.outcome, item.state, item.labels]).toEqual(['no_changes', 'open', ['bug', 'agent-needs-help']]);
  });
});

describe('failed', () => {
  const failure = (name, output) => tool(name, { file_path: 'a' }, output, true);
  const conflict =
    'git checkout -qb other && echo 1 > c && git add . && git commit -qm 1 && git checkout -q - && echo 2 > c && git add . && git commit -qm 2 && git merge other || true';
  const nested = 'git init -q app && cd app && echo x > x && git add . && git commit -qm x';
  const aside = 'git checkout -qb side && echo 1 > c && git add . && git commit -qm 1 && git checkout -q -';
  const strayed = 'echo 1 > c && git add . && git commit -qm 1 && git checkout -q --detach HEAD~';

  test.for([
    ['it only talked', 'no_tool_call', [step(), result('Done!')]],
    ['no tool call worked', 'no_tool_call', [failure('Read', 'No such file'), step(), result()]],
    ['its write was denied', 'write_denied', [...LOOK, failure('Write', 'Permission denied'), result()]],
    ['it crashed after making changes', 'crashed', [edit(), step(), { exit: 3 }]],
    ['it passed its budget after making changes', 'budget', [edit(), step(11), { hang: true }]],
    ['it ran out of steps with no changes', 'step_cap', [step(), step(), step(), { hang: true }]],
    ['its work is in a repository of its own', 'unusable_worktree', [{ sh: nested }, ...LOOK, result()]],
    ['its work is on a side branch', 'unusable_worktree', [{ sh: aside }, ...LOOK, result()]],
    [
      'its work is in the stash',
      'unusable_worktree',
      [{ sh: 'echo x >> README.md && git stash -q' }, ...LOOK, result()],
    ],
    ['it left a conflict', 'unusable_worktree', [{ sh: conflict }, ...LOOK, result()]],
    ['it left its work behind on the branch', 'unusable_worktree', [{ sh: strayed }, ...LOOK, result()]],
  ])('when %s', async ([, reason, actions]) => {
    const { code, run, item, pulls } = await runOne(actions, { agent: { max_steps: 2 } });
    expect([code, run.outcome, run.reason, pulls]).toEqual([1, 'failed', reason, []]);
    expect(item).toMatchObject({
      state: 'open',
      labels: ['bug', 'agent-failed'],
      comments: { length: 1 },
    });
    for (const line of run.detail.split('\n')) expect(item.comments[0].body).toContain(line);
    expect(existsSync(join(run.worktree, 'README.md'))).toBe(true);
  });

  test('a retry from scratch saves the old work, untracked files too', async () => {
    const { project, run } = await runOne([
      { sh: 'echo a > a.txt && git add . && git commit -qm a' },
      edit('draft.txt', 'half'),
      step(),
      { exit: 3 },
    ]);
    project.script('1', SUCCEED);
    await project.json('issue', 'label', '1', '--add', 'ready');
    await project.json('run');

    const [first, second] = await project.runs();
    expect(first.savedRefs.map((ref) => project.git('ls-tree', '--name-only', ref))).toContain(
      'README.md\na.txt\ndraft.txt\nsignalbox.toml',
    );
    expect(existsSync(run.worktree)).toBe(false);
    expect([second.outcome, project.git('diff', '--name-only', 'main', 'agent/issue-1')]).toEqual([
      'completed',
      'work-1.txt',
    ]);
    expect((await project.item('1')).labels).toEqual(['bug', 'pr-pending-review']);
  });
});

describe('rescued', () => {
  const rescue = () => runOne(OUT_OF_STEPS, { agent: { max_steps: 2 } });

  test('opens a draft, keeps the worktree, and leaves dependents blocked', async () => {
    const { project, code, run, item, pulls } = await rescue();
    expect([code, run.outcome, run.reason]).toEqual([1, 'rescued', 'step_cap']);
    expect(pulls).toMatchObject([{ draft: true, labels: ['agent-pr', 'incomplete-run'] }]);
    expect(item).toMatchObject({ state: 'open', labels: ['bug', 'agent-needs-help', 'incomplete-run'] });
    expect(readFileSync(join(run.worktree, 'work-1.txt'), 'utf8')).toBe('work on 1\n');
    await project.add('Next', { body: 'Depends on #1' });
    expect(await project.json('run')).toMatchObject({ runs: [], waiting: [{ item: '2', reason: 'Blocked on #1' }] });
  });

  test('its draft can be marked ready', async () => {
    const { project } = await rescue();
    expect(await project.json('pr', 'ready', '1')).toMatchObject({
      draft: false,
      labels: ['agent-pr', 'pr-pending-review'],
    });
    expect((await project.item('1')).labels).toEqual(['bug', 'pr-pending-review']);
  });

  test('a person can amend the draft, and then mark it ready', async () => {
    const { project, run } = await rescue();
    project.git('-C', run.worktree, 'commit', '--quiet', '--amend', '--message=Finish it');
    const headSha = project.git('rev-parse', 'agent/issue-1');
    expect(await project.json('pr', 'ready', '1')).toMatchObject({ draft: false, headSha });
  });

  test('it goes on in the same worktree and session, with more steps, into the same pull request', async () => {
    const { project, run } = await rescue();
    project.script('1', [step(), step(), step(), edit('rest.txt'), result()]);
    await project.json('retry', '1', '--continue', '--max-steps', '5');
    await project.json('run');

    expect(project.launches('1')[1]).toMatchObject({
      cwd: run.worktree,
      env: { SIGNALBOX_RESUME_SESSION: 'session-1' },
    });
    expect(await project.json('pr', 'list')).toMatchObject([
      { draft: false, labels: ['agent-pr', 'pr-pending-review'] },
    ]);
    expect(project.git('diff', '--name-only', 'main', 'agent/issue-1')).toBe('rest.txt\nwork-1.txt');
  });

  test('a failed retry from a newer base neither moves the draft nor counts as its merge', async () => {
    const { project, pulls } = await rescue();
    project.addRemote();
    project.commit({ 'newer.txt': 'newer' });
    project.git('push', '--quiet', 'origin', 'main');
    project.git('reset', '--quiet', '--hard', 'HEAD~');
    project.script('1', [step(), { exit: 3 }]);
    await project.cli('dispatch', '1');
    await project.json('pr', 'list');
    project.git('pull', '--quiet', '--ff-only', 'origin', 'main');
    expect(await project.json('pr', 'list')).toMatchObject([{ state: 'open', headSha: pulls[0].headSha }]);
    expect((await project.cli('pr', 'ready', '1')).code).toBe(2);
  });

  test('a retry from scratch is not taken for a merge of the draft, and reuses it', async () => {
    const { project, pulls } = await rescue();
    project.script('1', [gate('g'), edit('fresh.txt'), step(), result()]);
    await project.json('retry', '1');
    const running = project.start(['run']);
    await expect.poll(() => project.reached('g')).toBe(true);
    expect(await project.json('pr', 'list')).toMatchObject([{ state: 'open', headSha: pulls[0].headSha }]);
    project.open('g');
    await running.done;

    expect(await project.json('pr', 'list')).toMatchObject([
      { draft: false, headSha: project.git('rev-parse', 'agent/issue-1') },
    ]);
    expect(project.git('rev-parse', (await project.runs())[0].savedRefs[0])).toBe(pulls[0].headSha);
  });
});

describe('what is no obstacle or change', () => {
  test('undoing part of what setup did is no change', async () => {
    const config = { commands: { setup: 'echo more >> README.md; echo x > generated' }, agent: { max_steps: 1 } };
    const { run, item, pulls } = await runOne(
      [{ sh: 'git checkout README.md' }, step(), step(), { hang: true }],
      config,
    );
    expect([run.outcome, item.state, pulls]).toEqual(['failed', 'open', []]);
  });

  test('a lock left by a git that was killed does not hold up publishing', async () => {
    const { run } = await runOne([{ sh: 'touch "$(git rev-parse --git-dir)/index.lock"' }, ...SUCCEED]);
    expect(run.outcome).toBe('completed');
  });
});

describe('afterwards', () => {
  test('a pull request closed unmerged sends its item to Needs help', async () => {
    const { project } = await runOne(SUCCEED);
    await project.json('pr', 'close', '1');
    expect((await project.item('1')).labels).toEqual(['bug', 'agent-needs-help']);
  });

  test('a merge by hand closes the item, and its dependent starts from the merge', async () => {
    const { project } = await runOne(SUCCEED);
    await project.add('Next', { body: 'Depends on #1' });
    project.git('merge', '--quiet', '--no-ff', '--no-edit', 'agent/issue-1');
    await project.json('run', '--drain');
    expect(await project.item('1')).toMatchObject({ state: 'closed', labels: ['bug'] });
    expect(project.git('ls-tree', '--name-only', 'agent/issue-2')).toContain('work-1.txt\nwork-2.txt');
  });

  test.for([
    ['test -f work-1.txt', { state: 'passed' }],
    ['echo two tests failed; exit 1', { state: 'failed', output: expect.stringContaining('two tests failed') }],
  ])('the check `%s` runs on the head, in a checkout of its own', async ([ci, check]) => {
    const { project, pulls } = await runOne(SUCCEED, { commands: { ci } });
    expect(pulls).toMatchObject([{ check: { ...check, headSha: pulls[0].headSha } }]);
    expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  });
});

describe('finished work that cannot be published', () => {
  test.for([
    [
      'a hook',
      (project) => project.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho lint says no >&2; exit 1\n' }),
      'lint says no',
    ],
    [
      'a signature',
      (project) => project.write({ '.git/config': '[commit]\ngpgsign = true\n[gpg]\nprogram = false\n' }),
      'gpg failed',
    ],
  ])("waits with git's output when %s fails, and the agent is not run again", async ([, breakIt, output]) => {
    const project = await newProject();
    breakIt(project);
    await project.add();
    const { code, stdout } = await project.cli('run', '--drain');
    expect([code, stdout]).toEqual([1, expect.stringContaining(output)]);
    expect(await project.lastRun()).toMatchObject({ outcome: null, reason: 'publish_failed' });
    expect(await project.json('pr', 'list')).toEqual([]);

    project.write({ '.git/hooks/pre-commit': '#!/bin/sh\n', '.git/config': '' });
    expect((await project.json('retry', '1')).run.outcome).toBe('completed');
    expect([project.launches('1').length, (await project.json('pr', 'list')).length]).toEqual([1, 1]);
  });
});
