import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../config/folder.ts';
import { ROOT } from '../support/outside.ts';

test.for([
  ["a local model's file", 'runners/lemonade/files.ts', `writeFile('file', 'a'.repeat(9000))`],
  ['the file of anchors', 'governance/anchors.ts', `appendLines('file', ['a'.repeat(9000)])`],
])('a write that runs out of room leaves %s as it was', ([, module, call]) => {
  const cwd = folderWith({ file: 'Before.\n' });
  const script = `(await import(process.argv[1])).${call}`;
  const node = [process.execPath, '--input-type=module', '-e', script, join(ROOT, 'main', module)];
  const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 4; exec "$@"', 'sh', ...node], { cwd, encoding: 'utf8' });
  expect(stderr).toContain('EFBIG');
  expect([readdirSync(cwd), readFileSync(join(cwd, 'file'), 'utf8')]).toEqual([['file'], 'Before.\n']);
});
