import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bareProject, newProject } from '../support/fixtures.ts';
import { edit, result, step, tool } from '../support/script.ts';

const LOOK = [tool('Read', { file_path: 'README.md' }), step(), result()];
const COMMIT = 'git add . && git commit -qm work';

async function run(project, ...actions) {
  project.script('1', [...actions, ...LOOK]);
  await project.add();
  await project.cli('run');
  const [pull] = await project.json('pr', 'list');
  const files = pull && project.git('diff', '--name-only', 'main', pull.headSha);
  return { ...(await project.lastRun()), pull, files, item: await project.item('1') };
}

async function withLibrary(config = {}) {
  const library = bareProject({ files: { 'lib.txt': 'library' } });
  const project = await newProject({ config });
  project.git('config', '--global', 'protocol.file.allow', 'always');
  project.git('submodule', '--quiet', 'add', library.root, 'lib');
  project.commit({});
  return { project, library };
}

describe('work that a commit would not hold', () => {
  const withIgnored = () => newProject({ files: { '.gitignore': 'lib/\n' } });

  test('an ignored file alone is for a person to judge', async () => {
    const { item, ...ran } = await run(await withIgnored(), edit('src/lib/util.js', 'util'));
    expect(ran).toMatchObject({ outcome: 'no_changes', worktreeKept: true });
    expect(item).toMatchObject({ state: 'open', labels: ['agent-needs-help'] });
    expect(item.comments[0].body).toContain('src/lib/util.js');
  });

  test('beside other changes it is named in the pull request, and saved', async () => {
    const project = await withIgnored();
    const { pull, savedRefs } = await run(project, edit('src/lib/util.js', 'util'), edit());
    expect(pull.body).toMatch(/Not in this pull request[^]*src\/lib\/util\.js/);
    expect(project.git('show', `${savedRefs[0]}:src/lib/util.js`)).toBe('util');
  });

  test('a side branch and a stash are named beside other changes', async () => {
    const sh = `git checkout -qb side && echo 1 > c && ${COMMIT} && git checkout -q - && echo x >> README.md && git stash -q`;
    expect((await run(await newProject(), { sh }, edit())).pull.body).toContain('elsewhere: side, stash');
  });

  test('a stash from before the run is not its work', async () => {
    const project = await newProject();
    project.env.GIT_COMMITTER_DATE = '2020-01-01T00:00:00Z';
    project.git('checkout', '-qb', 'agent/issue-1');
    project.write({ 'README.md': 'old' });
    project.git('stash', '--quiet');
    project.git('checkout', '-q', 'main');
    expect(await run(project)).toMatchObject({ outcome: 'no_changes', item: { state: 'closed' } });
  });

  test('committing only what setup wrote is for a person to judge', async () => {
    const project = await newProject({ config: { commands: { setup: 'echo lock > generated.lock' } } });
    expect(await run(project, { sh: COMMIT })).toMatchObject({ worktreeKept: true, item: { state: 'open' } });
  });
});

describe('repositories inside the worktree', () => {
  test('what setup built in a submodule or cloned is not the agent’s', async () => {
    const { project } = await withLibrary({ commands: { setup: 'echo o > lib/built.o; git clone -q lib vendor' } });
    const { worktree, detail, files } = await run(project, edit());
    expect([files, detail, existsSync(worktree)]).toEqual(['work-1.txt', null, false]);
  });

  test('the agent’s edit in a submodule is named, and keeps the worktree', async () => {
    const { worktree, detail } = await run((await withLibrary()).project, { sh: 'echo x >> lib/lib.txt' }, edit());
    expect([detail, existsSync(worktree)]).toEqual([expect.stringContaining('repository: lib.'), true]);
  });

  test('a submodule can be moved to a tag that is on no branch', async () => {
    const { project, library } = await withLibrary();
    library.env.GIT_COMMITTER_DATE = '2020-01-01T00:00:00Z';
    library.git('tag', 'v2', library.commit({ 'lib.txt': 'two' }));
    library.git('reset', '--quiet', '--hard', 'HEAD~');
    const ran = await run(project, { sh: 'cd lib && git fetch -q --tags && git checkout -q v2' });
    expect(ran).toMatchObject({ outcome: 'completed', files: 'lib' });
  });

  test('a commit in a submodule cannot be published', async () => {
    const ran = await run((await withLibrary()).project, { sh: `cd lib && echo x > x && ${COMMIT}` });
    expect(ran).toMatchObject({ outcome: 'failed', reason: 'unusable_worktree' });
  });

  test('a clone that was only read is left out and named', async () => {
    const { worktree, detail, files } = await run(
      (await withLibrary()).project,
      { sh: 'git clone -q lib ref' },
      edit(),
    );
    expect([files, detail, existsSync(worktree)]).toEqual([
      'work-1.txt',
      expect.stringContaining('cloned: ref'),
      false,
    ]);
  });
});

describe('the head', () => {
  test('going back a commit is published as a revert, and is no merge', async () => {
    const project = await newProject();
    project.commit({ 'bad.txt': 'bad' });
    const ran = await run(project, { sh: 'git reset -q --hard HEAD~' });
    expect(ran).toMatchObject({ files: 'bad.txt', pull: { state: 'open' }, item: { state: 'open' } });
  });

  test('a sparse checkout takes new files outside its cone, and deletes nothing', async () => {
    const project = await newProject({ files: { 'in/a': 'a', 'out/b': 'b' }, config: { commands: { setup: 'true' } } });
    project.git('sparse-checkout', 'set', 'in');
    expect((await run(project, { sh: 'test ! -e out/b' }, edit('new/c', 'c'))).files).toBe('new/c');
  });

  test('a person’s lock in a worktree that waits to be published is left alone', async () => {
    const project = await newProject();
    project.write({ '.git/hooks/pre-commit': '#!/bin/sh\nexit 1\n' });
    const { worktree } = await run(project, edit());
    const lock = `.git/worktrees/${worktree.split('/').at(-1)}/index.lock`;
    project.write({ [lock]: '' });
    expect((await project.cli('retry', '1')).stdout).toContain('index.lock');
    expect(existsSync(`${project.root}/${lock}`)).toBe(true);
  });
});
