import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { newProject, openApi } from '../support/fixtures.ts';
import { BRANCH, localPull } from './support.ts';

const AT_ONCE = { approve: true, withoutChecks: true };
const until = (read) => expect.poll(read, { timeout: 30_000 });
const read = (project, path) => readFileSync(join(project.root, path), 'utf8');

describe('from the command line', () => {
  test("approves and merges a run's pull request, and closes its item", async () => {
    const project = await newProject({ config: { commands: { ci: 'test -f work-1.txt' } } });
    await project.json('dispatch', await project.add());
    const refused = await project.cli('pr', 'merge', '1');
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/no approval[^]*pr approve 1/) });
    await project.json('pr', 'approve', '#1');
    expect(await project.json('pr', 'merge', '1')).toMatchObject({ result: 'merged' });
    expect([read(project, 'work-1.txt'), project.git('status', '--porcelain')]).toEqual(['work on 1\n', '']);
    expect(await project.item('1')).toMatchObject({ state: 'closed', labels: [] });
    expect(await project.json('pr', 'list')).toMatchObject([{ state: 'merged' }]);
    expect(await project.cli('pr', 'merge', '1')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('already'),
    });
    const { api } = await openApi(project);
    expect((await api.pulls.changes({ id: '1' })).files).toMatchObject([{ path: 'work-1.txt' }]);
  });

  test('runs commands.ci itself where nobody drives, even during a pause', async () => {
    const { project, id, engine, audit } = await localPull({ config: { commands: { ci: 'test -f work.txt' } } });
    engine.store.settings.set('pause', { by: 'operator' });
    expect(await project.json('pr', 'merge', id, '--approve')).toMatchObject({ result: 'merged' });
    expect(audit().map(({ event }) => event)).toEqual(['pull.approved', 'merge.ordered', 'check.ended', 'merge.done']);
    expect(audit().at(-1)).toMatchObject({
      actor: expect.stringMatching(/via cli$/),
      checks: ['commands.ci'],
      withoutChecks: false,
    });
  });

  test('refuses a red check, with or without the waiver, until it is run again and passes', async () => {
    const { project, id, refusal, merge } = await localPull();
    project.configure({ commands: { ci: `echo flaky; test -f ${project.dir}/home/ok` } });
    const first = await project.cli('pr', 'merge', id, '--approve');
    expect(first).toMatchObject({ code: 2, stderr: expect.stringContaining('commands.ci failed') });
    expect(await refusal({ withoutChecks: true })).toContain('pr check 1');
    expect((await project.cli('pr', 'show', id)).stdout).toMatch(/flaky[^]*lapsed/);
    project.write({ '../home/ok': '' });
    expect(await project.json('pr', 'check', id)).toMatchObject({ state: 'passed' });
    expect((await merge()).result).toBe('merged');
  });

  test.each([
    [['approve', '1', '--head', 'main'], /hash/],
    [['approve', '1', '--head', 'abcdef0'], /Nothing was approved/],
    [['merge', '9'], /no pull request #9/],
    [['merge', '1', '--cancel'], /No merge of #1 is waiting/],
  ])('refuses pr %j', async (args, words) => {
    const { project, decisions } = await localPull();
    expect(await project.cli('pr', ...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(words) });
    expect(decisions().approvals).toEqual([]);
  });

  test.each(['approve', 'merge', 'check'])("refuses pr %s inside an agent's run", async (verb) => {
    const { project, id, audit } = await localPull();
    const { code, stderr } = await project.start(['pr', verb, id], { env: { SIGNALBOX_RUN_ID: 'r1' } }).done;
    expect([code, stderr, audit()]).toEqual([2, expect.stringContaining("inside an agent's run"), []]);
  });
});

describe('the gate on the local forge', () => {
  test.each([
    ['no approval', () => ({ withoutChecks: true }), /no approval[^]*pr approve 1/],
    ['no check', () => ({ approve: true }), /No check ran[^]*--without-checks/],
    ['each unmet condition', () => ({}), /- Approval: .*\n- Checks: .*\nTo merge it:\n- Approval: .*\n- Checks: /],
    ['a closed item', ({ tracker, item }) => tracker.close(item, 'not_planned').then(() => ({})), /#1, is closed/],
    ['a closed pull request', ({ api, id }) => api.pulls.close({ id }).then(() => ({})), /closed without/],
    ['a conflict', ({ project }) => void project.commit({ 'work.txt': 'mine\n' }), /conflicts with main in work.txt/],
    ['a head other than the one read', ({ head, push }) => (push(), { ...AT_ONCE, head }), /Nothing was merged/],
    [
      'a push between approval and merge',
      async ({ api, id, push }) => (await api.pulls.approve({ id }), push(), { withoutChecks: true }),
      /not the present head/,
    ],
    [
      'someone outside approvers',
      ({ project }) => project.configure({ approval: { approvers: ['bo'] } }),
      /ana, .* not in approval.approvers/,
    ],
    [
      'an approver who was taken off the list',
      async ({ api, id, project }) => (
        await api.pulls.approve({ id }),
        project.configure({ approval: { approvers: ['bo'] } }),
        { withoutChecks: true }
      ),
      /not in approval.approvers/,
    ],
    [
      'console approval turned off',
      ({ project }) => project.configure({ merge: { console_approval: false } }),
      /merge.console_approval/,
    ],
    [
      "an untrusted project's check",
      ({ project, engine }) => (
        project.configure({ commands: { ci: 'true' } }),
        engine.store.settings.set('trusted', null)
      ),
      /not trusted/,
    ],
    [
      "a push between the gate's reading and the merge",
      ({ forge, push }) => {
        const merge = forge.merge.bind(forge);
        forge.merge = (...args) => (push(), merge(...args));
      },
      /no longer the head/,
    ],
  ])('refuses %s', async (_, arrange, words) => {
    const pull = await localPull();
    expect(await pull.refusal((await arrange(pull)) ?? AT_ONCE)).toMatch(words);
  });

  test('refuses a draft, and keeps no approval from a merge that it refused', async () => {
    const { refusal, decisions } = await localPull({ draft: true });
    expect(await refusal(AT_ONCE)).toMatch(/a draft[^]*pr ready 1/);
    expect(decisions().approvals).toEqual([]);
  });

  test('audits who approved and who waived the checks', async () => {
    const { merge, audit, head } = await localPull({ config: { approval: { approvers: ['@Ana'] } } });
    await merge({ ...AT_ONCE, head: head.slice(0, 7).toUpperCase() });
    const by = { actor: 'ana via console', pull: '1', item: '1', head };
    expect(audit()).toMatchObject([
      { ...by, event: 'pull.approved' },
      { ...by, event: 'merge.ordered', withoutChecks: true },
      { ...by, event: 'merge.done', withoutChecks: true, method: 'squash', approvedBy: [by.actor] },
    ]);
  });

  test('does not count a pass by another command', async () => {
    const { project, api, id, merge } = await localPull({ config: { commands: { ci: 'true' } } });
    await api.pulls.check({ id });
    project.configure({ commands: { ci: 'exit 1' } });
    expect((await merge({ approve: true })).result).toBe('held');
    await expect(api.pulls.finishMerge({ id })).rejects.toThrow('commands.ci failed');
  });

  test('shows the gate and the changes without writing to the store', async () => {
    const { api, engine, id, project } = await localPull();
    project.commit({ 'mine.txt': 'mine\n' });
    const notify = vi.spyOn(Object.getPrototypeOf(engine.store.pulls.db), 'announce');
    const gate = await api.pulls.gate({ id });
    expect(gate.conditions.filter(({ state }) => state !== 'met')).toMatchObject([
      { key: 'approval', state: 'needs_you' },
      { key: 'checks', state: 'needs_you' },
    ]);
    expect((await api.pulls.changes({ id })).files).toMatchObject([{ path: 'work.txt', added: 1 }]);
    expect(notify).not.toHaveBeenCalled();
    notify.mockRestore();
  });
});

describe('a local merge', () => {
  test.each([
    ['squash', ['Operator: Mend the cart', 'Operator: Change the shop'], 1],
    ['merge', ['Operator: Mend the cart', 'Operator: Change the shop'], 2],
    ['rebase', ['Agent: Second', 'Agent: Work', 'Operator: Change the shop'], 1],
  ])('goes by %s', async (method, log, parents) => {
    const { project, merge, push } = await localPull({ config: { merge: { method } } });
    push({ 'work.txt': 'better\n' }, 'Second');
    const start = project.git('rev-parse', 'main');
    project.commit({ 'mine.txt': 'mine\n' });
    await merge(AT_ONCE);
    expect(project.git('log', '--first-parent', '--format=%an: %s', `${start}..`).split('\n')).toEqual(log);
    expect(project.git('log', '-1', '--format=%p').split(' ')).toHaveLength(parents);
    expect([read(project, 'work.txt'), read(project, 'mine.txt'), project.git('status', '--porcelain')]).toEqual([
      'better\n',
      'mine\n',
      '',
    ]);
  });

  test('keeps edits to other files, staged or not, and runs no hook', async () => {
    const { project, merge } = await localPull();
    project.write({ 'README.md': 'edited\n', 'staged.txt': 'staged\n', 'new.txt': 'new\n' });
    project.git('add', 'staged.txt');
    const before = project.git('status', '--porcelain');
    for (const hook of ['reference-transaction', 'post-merge', 'post-index-change', 'post-checkout', 'pre-commit']) {
      project.write({ [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch "${project.dir}/hooked"\n` });
    }
    expect((await merge(AT_ONCE)).result).toBe('merged');
    expect(existsSync(join(project.dir, 'hooked'))).toBe(false);
    expect(project.git('status', '--porcelain')).toBe(before);
  });

  test('leaves a checkout of another branch alone', async () => {
    const { project, merge } = await localPull();
    project.git('switch', '--quiet', '--create', 'mine');
    await merge(AT_ONCE);
    expect([project.git('show', 'main:work.txt'), existsSync(join(project.root, 'work.txt'))]).toEqual(['work', false]);
  });

  test.each([
    ['an edit', 'README.md', 'README.md'],
    ['an untracked file', 'né w.txt', 'né w.txt'],
    ['an ignored file', '.env', '.env'],
    ['a file where a folder goes', 'lib/a.js', 'lib'],
    ['a folder where a file goes', 'notes', 'notes/.env'],
  ])('waits for %s in the way, and never loses it', async (_, theirs, mine) => {
    const { project, merge, main } = await localPull({
      files: { '.gitignore': '.env\n' },
      work: { [theirs]: 'theirs\n' },
    });
    const before = main();
    project.write({ [mine]: 'mine\n' });
    expect(await merge(AT_ONCE)).toEqual({
      result: 'held',
      needsPerson: true,
      text: expect.stringContaining(`in the way: ${mine}.`),
    });
    expect([read(project, mine), main()]).toEqual(['mine\n', before]);
    project.git('stash', '--all');
    expect((await merge()).result).toBe('merged');
    expect(read(project, theirs)).toBe('theirs\n');
  });

  test('waits for a file in the way inside an ignored clone', async () => {
    const work = { 'vendor/lib/a.js': 'theirs\n' };
    const { project, merge } = await localPull({ files: { '.gitignore': 'vendor\n' }, work });
    project.write({ 'vendor/lib/a.js': 'mine\n' });
    project.git('init', '--quiet', 'vendor/lib');
    expect((await merge(AT_ONCE)).text).toContain('in the way: vendor/lib/a.js.');
    expect(read(project, 'vendor/lib/a.js')).toBe('mine\n');
  });

  test.each(['deps/lib', 'deps', 'deps/lib/a.js'])('waits where %s takes the place of a submodule', async (theirs) => {
    const { project, merge, inWork, push } = await localPull();
    project.write({ 'deps/lib/a.js': 'mine\n' });
    project.git('init', '--quiet', 'deps/lib');
    project.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},deps/lib`);
    project.git('commit', '--quiet', '--message=Add a submodule');
    inWork('merge', '--quiet', '--no-edit', 'main');
    inWork('rm', '--quiet', '--cached', 'deps/lib');
    rmSync(join(project.dir, 'work/deps'), { recursive: true });
    push({ [theirs]: 'theirs\n' });
    expect((await merge(AT_ONCE)).text).toContain('in the way: deps/lib');
    expect(read(project, 'deps/lib/a.js')).toBe('mine\n');
  });

  test('waits while the base is being rebased', async () => {
    const { project, merge } = await localPull();
    project.commit({ 'mine.txt': 'mine\n' });
    expect(() => project.git('rebase', '--exec=false', 'HEAD^')).toThrow('false');
    expect(await merge(AT_ONCE)).toMatchObject({ result: 'held', text: expect.stringContaining('under way') });
  });

  test('puts the files back where the base cannot be moved', async () => {
    const { project, merge } = await localPull();
    project.write({ '.git/refs/heads/main.lock': '' });
    expect((await merge(AT_ONCE)).result).toBe('held');
    expect([existsSync(join(project.root, 'work.txt')), project.git('status', '--porcelain')]).toEqual([false, '']);
    rmSync(join(project.root, '.git/refs/heads/main.lock'));
    expect((await merge()).result).toBe('merged');
  });

  /** Puts a git on the command's PATH that runs `script` in place of the command that moves the base. */
  const mergeWith = ({ project, id }, script) => {
    project.write({
      '../bin/git': `#!/bin/sh\nPATH="${project.env.PATH}"\ncase "$*" in *update-ref*--stdin*) ${script};; esac\nexec git "$@"\n`,
    });
    const env = { PATH: `${project.dir}/bin:${project.env.PATH}` };
    return project.start(['pr', 'merge', id, '--approve', '--without-checks'], { env }).done;
  };

  test.each([
    ['after the base has moved', 'git "$@"; kill -9 $PPID; exit'],
    ['after the files have moved', 'kill -9 $PPID; exit'],
  ])('is finished once, after a crash %s', async (_, script) => {
    const pull = await localPull();
    const { project, tracker, item, audit } = pull;
    expect((await mergeWith(pull, script)).code).toBeNull();
    pull.drive();
    await until(async () => (await tracker.get(item)).closedAs).toBe('completed');
    expect([project.git('rev-list', '--count', 'main'), project.git('status', '--porcelain')]).toEqual(['2', '']);
    expect(audit().filter(({ event }) => event === 'merge.done')).toMatchObject([
      { actor: expect.stringMatching(/via cli$/) },
    ]);
  });

  test.each([
    ['the base', 'main', 1],
    ['the head', BRANCH, 2],
  ])('does not overrun a commit to %s in its last instant', async (_, branch, code) => {
    const pull = await localPull();
    const { project } = pull;
    const late = project.git('commit-tree', `${branch}^{tree}`, '-p', branch, '-m', 'Late');
    expect((await mergeWith(pull, `git update-ref refs/heads/${branch} ${late}`)).code).toBe(code);
    expect([project.git('rev-parse', branch), project.git('status', '--porcelain')]).toEqual([late, '']);
    expect(existsSync(join(project.root, 'work.txt'))).toBe(false);
  });

  test('happens once when asked for twice at once', async () => {
    const { project, merge, audit } = await localPull();
    expect(await Promise.all([merge(AT_ONCE), merge(AT_ONCE)])).toMatchObject([
      { result: 'merged' },
      { result: 'merged' },
    ]);
    expect([project.git('rev-list', '--count', 'main'), audit().length]).toEqual(['2', 3]);
  });

  test("keeps the remote's commits that the run started from as they are", async () => {
    const project = await newProject({ config: { tracker: { type: 'local' } } });
    const upstream = project.commit({ 'upstream.txt': 'theirs\n' });
    project.addRemote();
    project.git('reset', '--quiet', '--hard', 'HEAD^');
    await project.json('dispatch', await project.add());
    await project.json('pr', 'merge', '1', '--approve', '--without-checks');
    expect(project.git('rev-parse', 'main^')).toBe(upstream);
  });

  test('made with git is noticed, and recorded as made elsewhere', async () => {
    const { project, api, tracker, item, audit } = await localPull();
    project.git('merge', '--quiet', BRANCH);
    await api.pulls.list();
    expect((await tracker.get(item)).closedAs).toBe('completed');
    expect(audit()).toMatchObject([{ event: 'merge.done', actor: 'signalbox', elsewhere: true }]);
  });
});
