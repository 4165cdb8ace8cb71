import { expect, test } from 'vitest';
import { Git } from '../../main/git/git.ts';
import { parseRemoteUrl } from '../../main/git/remote.ts';
import { bareProject } from '../support/fixtures.ts';

test.for([
  ['https://github.com/acme/shop.git', 'github.com', 'acme/shop'],
  ['https://user:secret@GitHub.com/acme/shop.js/', 'github.com', 'acme/shop.js'],
  ['git@github.com:acme/shop.git', 'github.com', 'acme/shop'],
  ['ssh://git@git.example.com:2222/acme/shop', 'git.example.com', 'acme/shop'],
  ['/srv/git/acme/shop.git', null, null],
  ['file:///srv/acme/shop.git', null, null],
  ['C:/repos/acme/shop', null, null],
])('%s is on %s and names %s', ([url, host, repo]) => {
  expect(parseRemoteUrl(url)).toEqual({ host, repo });
});

test('a git command has a deadline, and cannot ask for a password', async () => {
  const { root, env } = bareProject();
  const git = new Git(root, env);
  await expect(git.run(['-c', 'alias.stall=!sleep 600', 'stall'], { deadlineMs: 200 })).rejects.toThrow(
    'git stall gave no answer',
  );
  await expect(git.run(['credential', 'fill'], { input: 'url=https://git.example.com\n' })).rejects.toThrow(
    'terminal prompts disabled',
  );
});

test("a hook's variables do not point git at another repository", async () => {
  const [project, other] = [bareProject(), bareProject()];
  const git = new Git(project.root, { ...project.env, GIT_DIR: `${other.root}/.git` });
  expect(await git.text(['rev-parse', '--absolute-git-dir'])).toBe(`${project.root}/.git`);
});
