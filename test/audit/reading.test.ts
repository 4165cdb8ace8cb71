import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fillLog, tamper } from '../support/audit.ts';
import { bareProject, openApi } from '../support/fixtures.ts';
import { lacks, ROOT } from '../support/outside.ts';

const AWKWARD = 'é e\u0301 日本 😀 \0 \ud800 \u2028 \u0085 \u001b[31m \u009b \u202e "\\ 3:a,\r\n';

async function logOf(rows) {
  const project = bareProject();
  const { api, engine } = await openApi(project);
  fillLog(engine, rows);
  return { project, api, engine };
}

const lacksPython = lacks('Python', spawnSync('python3', ['--version']).status === 0, 'Install python3.');

test.skipIf(lacksPython)("the manual's script passes an export, and names what was done to one", async () => {
  const { project, api, engine } = await logOf(600);
  engine.record(`${AWKWARD} via comment`, 'item.added', { item: '1', title: AWKWARD, [AWKWARD]: 1e21 });
  const { path: anchors } = await api.audit.anchor();
  const [script, file] = [join(project.dir, 'check.py'), join(project.dir, 'audit.jsonl')];
  writeFileSync(script, /```python\n([^]*?)```/.exec(readFileSync(join(ROOT, 'docs/audit.md'), 'utf8'))[1]);
  const check = (lines) => {
    writeFileSync(file, lines.join('\n'));
    const { status, stdout, stderr } = spawnSync('python3', [script, file, anchors], { encoding: 'utf8' });
    return `${status} ${stdout}${stderr}`.trim();
  };

  const { stdout } = await project.cli('audit', 'export');
  const lines = stdout.trimEnd().split('\n');
  expect(lines.join('')).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
  expect(check(lines)).toBe(`0 602 rows are sound, head ${engine.store.audit.last().hash}`);
  expect(check(lines.with(6, lines[6].replace('ana', 'bob')))).toBe('1 Row 7 is bad');
  expect(check(lines.toSpliced(6, 1))).toBe('1 Row 7 is bad');
  expect(check(lines.slice(0, -1))).toContain('1 Row 602 is missing');
});

test('an export is the same on stdout, as one JSON value and in a file, which is not overwritten unasked', async () => {
  const { project, engine } = await logOf(0);
  expect(await project.json('audit', 'export')).toEqual([]);
  fillLog(engine, 1000);
  const rows = await project.json('audit', 'export');
  expect(rows.map(({ id }) => id)).toEqual(Array.from({ length: 1000 }, (_, n) => String(n + 1)));

  const path = join(project.root, 'out/log.jsonl');
  expect(await project.json('audit', 'export', 'out/log.jsonl')).toEqual({ path, rows: 1000 });
  expect(readFileSync(path, 'utf8')).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  expect(await project.cli('audit', 'export', path)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--force'),
  });
});

test('rows are filtered and paged, however far back a match lies', async () => {
  const { api } = await logOf(1200);
  const ids = async (query) => (await api.audit.list({ limit: 3, ...query })).map(({ id }) => id);
  expect(await ids({})).toEqual(['1200', '1199', '1198']);
  expect(await ids({ before: '1198', event: 'run.kill' })).toEqual(['1197', '1195', '1193']);
  expect(await ids({ after: '1198', event: 'run' })).toEqual(['1199', '1200']);
  expect(await ids({ actor: 'Ana' })).toEqual(['1199', '1197', '1195']);
  expect(await ids({ actor: 'an' })).toEqual([]);
  expect(await ids({ item: '7' })).toEqual(['7']);
  expect(await ids({ search: 'KILLED run r3 ' })).toEqual(['3']);
  expect(await api.audit.summary()).toEqual({ newest: '1200', actors: ['ana via cli', 'signalbox'] });
});

test('tail reads as sentences, keeps text off the controls, and shows a row that was tampered with', async () => {
  const { project, engine } = await logOf(2);
  engine.record('ana via cli', 'item.added', { item: '9', title: '\u001b[2Jgone {run} $&' });
  tamper(project.stateDir, "UPDATE audit_events SET payload = 'x', at = 9000000000000000 WHERE id = 1");
  const { stdout } = await project.cli('audit', 'tail');
  expect(
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => line.split(/ {2,}/).at(-1)),
  ).toEqual(['Killed run ?', 'Run r2 of #2 ended: completed, $1.25', 'Filed #9: \uFFFD[2Jgone {run} $&']);
  expect(await project.json('audit', 'tail', '--item', '#2')).toMatchObject([{ id: '2', payload: { run: 'r2' } }]);
  expect((await project.cli('audit', 'tail', '--event', 'rnu')).code).toBe(2);
});

test('tail --follow shows each new row once', async () => {
  const { project, engine } = await logOf(2);
  const { output } = project.start(['audit', 'tail', '-n', '1', '--follow']);
  const shown = () => output.stdout.match(/^\d+/gm);
  await expect.poll(shown).toEqual(['2']);
  fillLog(engine, 2);
  await expect.poll(shown).toEqual(['2', '3', '4']);
  fillLog(engine, 1);
  await expect.poll(shown).toEqual(['2', '3', '4', '5']);
});
