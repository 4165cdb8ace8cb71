import { execFileSync, spawn } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Git } from '../../main/git/git.ts';
import { FEWEST_FILES } from '../../main/git/seal.ts';
import { SharedGit } from '../../main/git/shared.ts';
import { bareProject } from '../support/fixtures.ts';
import { SUCCEED } from '../support/script.ts';

const FILES = {
  '.gitignore': 'build/\n*.log\n',
  'src/tool.sh': '#!/bin/sh\n',
  ...Object.fromEntries(
    'abcdefghij'.split('').flatMap((name) => [1, 2].map((n) => [`src/${name}/${n}.txt`, `${name}${n}\n`])),
  ),
  ...Object.fromEntries(Array.from({ length: FEWEST_FILES }, (_, n) => [`bulk/${n}.txt`, ''])),
};

function site({ files = FILES, limit = 3 } = {}) {
  const project = bareProject({ files });
  const dir = join(project.dir, 'worktrees');
  const state = { limit };
  const [git, shared] = [new Git(project.root, project.env), new SharedGit(() => state.limit)];
  const sh = (cwd, script) => execFileSync('sh', ['-ec', script], { cwd, env: project.env, encoding: 'utf8' });
  let count = 0;
  const add = async () => {
    const path = join(dir, `run-${(count += 1)}`);
    await shared.addWorktree(git, path, project.git('rev-parse', 'main'), `run-${count}`);
    return path;
  };
  const fresh = () => {
    const path = join(project.dir, `fresh-${(count += 1)}`);
    project.git('worktree', 'add', '--quiet', '--detach', path, 'main');
    return path;
  };
  const spares = () =>
    (existsSync(join(dir, 'spares')) ? readdirSync(join(dir, 'spares')) : []).map((name) => join(dir, 'spares', name));
  return { project, dir, state, shared, sh, add, fresh, spares, remove: (path) => shared.removeWorktree(git, path) };
}

/** Every name, kind, mode, link count and content, as the disk has them. */
function look(root, folder = '') {
  return readdirSync(join(root, folder)).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatSync(join(root, path));
    if (path === '.git') return [];
    if (stats.isDirectory()) return [`${path} ${stats.mode}`, ...look(root, path)];
    const read = stats.isSymbolicLink() ? readlinkSync : stats.isFile() ? readFileSync : () => '';
    return `${path} ${stats.mode} ${stats.nlink} ${JSON.stringify(String(read(join(root, path))))}`;
  });
}

/** It changes when the file is written anew. */
const stampOf = (worktree) => lstatSync(join(worktree, 'bulk/0.txt'), { bigint: true }).ctimeNs;

test("a shell that is left in a worktree's folder is not carried into the next", async () => {
  const { add, remove, spares } = site();
  const first = await add();
  const shell = spawn('sh', { cwd: join(first, 'src/a') });
  onTestFinished(() => shell.kill());
  await remove(first);
  expect(spares()).toEqual([]);
});

test('a reused worktree is like a fresh one, whatever the last run did and the base has become', async () => {
  const { project, sh, add, fresh, remove } = site();
  const first = await add();
  const stamp = stampOf(first);
  sh(
    first,
    `echo committed > src/a/1.txt && echo new > src/a/3.txt && git add . && git commit -qm 'Of the first run'
     mkdir -p build src/a/build src/empty && echo x > build/out && echo x > src/a/build/out && echo x > src/a/run.log
     cp -p src/b/1.txt ../time && echo XX > src/b/1.txt && touch -r ../time src/b/1.txt && git update-index --assume-unchanged src/b/1.txt
     echo hidden > src/b/2.txt && git update-index --skip-worktree src/b/2.txt
     chmod 600 src/c/1.txt && chmod -x src/tool.sh && chmod 700 src/d && ln src/c/2.txt ../link
     git init -q src/e && mkfifo src/e/pipe && echo '*' > src/e/.gitignore
     mv src/f src/swap && mv src/g src/f && mv src/swap src/g
     rm -r src/h && ln -s '${project.root}/src/h' src/h
     rm src/i/1.txt && mkdir src/i/1.txt && echo x > src/i/1.txt/inside
     echo x > "$(git rev-parse --git-dir)/MERGE_MSG"`,
  );
  await remove(first);
  project.git('rm', '--quiet', '-r', 'src/j');
  project.commit({ 'bulk/1.txt': 'changed', 'src/k/1.txt': 'added' });

  const second = await add();
  expect(stampOf(second)).toBe(stamp);
  expect(look(second)).toEqual(look(fresh()));
  expect(sh(second, 'git status --porcelain --ignored; git ls-files -v | grep -v ^H || true')).toBe('');
  expect(sh(second, 'git reflog; ls "$(git rev-parse --git-dir)"')).not.toMatch(/first run|MERGE_MSG/);
  expect(project.git('status', '--porcelain')).toBe('');

  sh(second, 'echo again > bulk/2.txt');
  await remove(second);
  const third = await add();
  expect([stampOf(third), readFileSync(join(third, 'bulk/2.txt'), 'utf8')]).toEqual([stamp, '']);
});

describe('the checkout is an ordinary one', () => {
  const attributes = '*.txt eol=crlf\n';
  test.for([
    ['after a change of attributes', ({ project }) => project.commit({ 'src/.gitattributes': attributes })],
    [
      "after a change of the clone's attributes",
      ({ project }) => project.write({ '.git/info/attributes': attributes }),
    ],
    ['after a change of settings', ({ project }) => project.git('config', 'core.autocrlf', 'true')],
    ['in a sparse checkout', ({ project }) => project.git('sparse-checkout', 'set', 'bulk')],
    ['from a spare whose index is damaged', ({ spares }) => writeFileSync(join(spares()[0], 'index'), 'damaged')],
    ['from a spare that is half deleted', ({ spares }) => rmSync(join(spares()[0], 'files'), { recursive: true })],
  ])('%s', async ([, change]) => {
    const place = site();
    const first = await place.add();
    const stamp = stampOf(first);
    await place.remove(first);
    change(place);
    const second = await place.add();
    expect(stampOf(second)).not.toBe(stamp);
    expect(look(second)).toEqual(look(place.fresh()));
  });
});

test("a link in a worktree's place is not followed", async () => {
  const { project, dir, sh, add, remove, spares } = site();
  const path = await add();
  project.write({ 'src/a/mine.txt': 'unsaved' });
  const before = look(project.root, 'src');
  sh(dir, `rm -r '${path}' && ln -s '${project.root}' '${path}'`);
  await remove(path);
  expect([look(project.root, 'src'), spares()]).toEqual([before, []]);
});

test('no more are kept than allowed, and each goes to one run', async () => {
  const { dir, state, shared, add, remove, spares } = site({ limit: 2 });
  const paths = await Promise.all([add(), add(), add()]);
  const stamps = paths.map(stampOf);
  for (const path of paths) await remove(path);
  expect(spares()).toHaveLength(2);
  state.limit = 1;
  await shared.spares.trim(dir);
  const next = await Promise.all([add(), add()]);
  expect(next.map(stampOf).filter((stamp) => stamps.includes(stamp))).toEqual([stamps[2]]);
  state.limit = 0;
  for (const path of next) await remove(path);
  expect([readdirSync(dir).toSorted(), spares()]).toEqual([['.gitignore', 'spares'], []]);
});

test('a small repository leaves no spare', async () => {
  const { dir, add, remove } = site({ files: {} });
  await remove(await add());
  expect(readdirSync(dir)).toEqual(['.gitignore']);
});

test('one run after another reuses a worktree, until the disk is short', async () => {
  const project = await bareProject({ files: FILES }).init();
  const stamps = join(project.dir, 'stamps');
  project.script('default', [
    { sh: `test ! -e src/run.log && touch src/run.log && node -p 'fs.statSync("bulk/0.txt").ctimeMs' >> '${stamps}'` },
    ...SUCCEED,
  ]);
  for (const id of [await project.add(), await project.add()]) await project.json('dispatch', id);
  const [one, other] = readFileSync(stamps, 'utf8').split('\n');
  expect(other).toBe(one);
  expect(project.git('diff', '--name-only', 'main', 'agent/issue-2')).toBe('work-2.txt');

  const shelf = join(project.launches('2')[0].cwd, '../spares');
  expect(readdirSync(shelf)).toHaveLength(1);
  project.configure({ branches: { min_free_gb: 1e9 } });
  await project.cli('run');
  expect(readdirSync(shelf)).toEqual([]);
});
