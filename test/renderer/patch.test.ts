import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { diffTrees } from '../../main/git/diff.ts';
import { Git } from '../../main/git/git.ts';
import { FileDiff } from '../../renderer/run/file-diff.tsx';
import { indexPatch, readPatch } from '../../renderer/run/patch.ts';
import { editOf } from '../../renderer/run/tool-call.ts';
import { bareProject } from '../support/fixtures.ts';

const draw = (props) => renderToStaticMarkup(createElement(FileDiff, { numbered: true, ...props }));
const write = (content) => editOf({ name: 'Write', input: { content } });

test('each file gets its own lines, whatever its text or its name holds', async () => {
  const project = bareProject();
  const written = {
    'a.js': '// x\rdiff --git a/q b/q\nfirst()\n',
    'b.js': 'second()\n// x\u2028diff --git a/b.js b/b.js\n',
    'c.js': '\u2029diff --git a/c.js b/c.js\ndiff --git a/a.js b/a.js\nBinary files differ\n++ b/c.js\n@@ -1 +1 @@\n',
    'd "é" \\\t\r\n\u0001\u007F\u0085.js': 'quoted()\n',
    'e f\u2028diff --git \u202E.js': 'last()\n',
  };
  project.commit({ link: 'target\nmore\n' });
  rmSync(join(project.root, 'link'));
  symlinkSync('target', join(project.root, 'link'));
  project.git('add', 'link');
  project.commit(written);
  const { files, patch } = await diffTrees(new Git(project.root, project.env), 'HEAD~', 'HEAD');

  const patchOf = indexPatch(patch);
  const shown = files.map((file) => {
    const { parts, isWhole } = readPatch(patchOf(file.path), file);
    expect(isWhole, file.path).toBe(true);
    const lines = parts.flatMap(({ hunks }) => hunks.flatMap(({ changes }) => changes));
    return [file.path, lines.map(({ content }) => `${content}\n`).join('')];
  });
  expect(Object.fromEntries(shown)).toEqual({ ...written, link: 'target\nmore\ntarget\n' });
  expect(patchOf('q')).toBeUndefined();
});

test('a diff warns where its lines are not those that were counted', () => {
  const warning = 'This may not be the whole change.';
  expect(draw(write('a\n'))).not.toContain(warning);
  expect(draw({ ...write('a\n'), added: 2 })).toContain(warning);
  expect(draw({ patch: 'diff --git a/a b/a\n', added: 0, removed: 1 })).toContain(warning);
});

test('invisible characters are spelled out on both sides, apart from a tab and the CR of a CRLF', () => {
  const input = { old_string: 'same\u200B\r\nold\u2066\r\n', new_string: 'same\u200B\r\n\ta\u202Eb\rc\u2028d\r\n' };
  const html = draw(editOf({ name: 'Edit', input }));
  expect(html).not.toMatch(/[\r\u200B\u2028\u202E\u2066]/);
  expect(html.match(/(?<=⟦U\+)\w+(?=⟧<\/mark>)/g)).toEqual(['200B', '2066', '202E', '000D', '2028']);
});
