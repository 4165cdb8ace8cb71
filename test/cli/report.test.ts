import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { expect, test } from 'vitest';
import { DAY } from '../../main/model/time.ts';
import { bareProject, newProject, openApi } from '../support/fixtures.ts';
import { newGithubProject } from '../support/github.ts';
import { addHistory } from '../support/history.ts';
import { edit, gate, result, session, step } from '../support/script.ts';

async function withHistory(runs) {
  const project = bareProject();
  addHistory((await openApi(project)).engine.store, runs);
  const print = async (...args) => {
    const { code, stdout, stderr } = await project.cli('report', ...args);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return { project, print };
}

test('real runs are tied to their pull requests, which are synced first or marked stale', async () => {
  const { project, github, addReady } = await newGithubProject();
  const [first, , , failing] = [addReady(), addReady(), addReady(), addReady()];
  project.script('default', [session(), edit(), step(1), result()]);
  project.script(failing, [session(), step(0.25), result('No luck.', false), { exit: 2 }]);
  await project.cli('run', '--drain');
  const [merged, rejected] = github.pulls().sort((a, b) => a.branch.localeCompare(b.branch));
  github.mergePull(merged.number);
  github.closePull(rejected.number);

  github.goDown();
  const { code, stdout, stderr } = await project.cli('report', '--json');
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^Pull request states are stale\. .*127\.0\.0\.1/)]);
  expect(JSON.parse(stdout)).toMatchObject({ totalUsd: 3.25, mergedPrs: 0, usdPerMergedPr: null, stale: true });
  expect((await project.cli('report', '--format', 'html')).stdout).toContain('Pull request states are stale.');

  github.comeBack();
  const report = await project.json('report');
  expect(report).toMatchObject({ totalUsd: 3.25, mergedPrs: 1, usdPerMergedPr: 3.25, stale: false });
  expect(report.byOutcome.map(({ outcome, totalUsd }) => [outcome, totalUsd])).toEqual([
    ['merged', 1],
    ['open', 1],
    ['rejected', 1],
    ['failed', 0.25],
  ]);
  expect(report.byRoute).toMatchObject([{ runner: 'command', mergeRate: 1 / 3 }]);
  expect(report.byItem.filter(({ mergedPrs }) => mergedPrs === 1)).toMatchObject([{ item: first }]);

  github.reopenIssue(rejected.number);
  github.mergePull(rejected.number);
  const before = github.requests.length;
  expect(await project.json('report', '--days', '2')).toMatchObject({ mergedPrs: 2, rejectedPrs: 0, stale: false });
  expect(github.requests.slice(before).filter(({ path }) => path.endsWith(`/pulls/${rejected.number}`))).toHaveLength(
    1,
  );
});

test('a run that goes on with no driver shows what its keeper has measured', async () => {
  const project = await newProject();
  project.script('default', [session(), gate('first'), step(0.75), gate('second')]);
  await project.add();
  const driver = project.start(['run']);
  await expect.poll(() => project.reached('first')).toBe(true);
  await driver.kill();
  project.open('first');
  await expect
    .poll(async () => (await project.json('report')).byOutcome)
    .toMatchObject([{ outcome: 'running', totalUsd: 0.75, costIsComplete: true }]);
});

test('with no runs there is no headline, and a broken config only makes it stale', async () => {
  const { project, print } = await withHistory([]);
  expect(JSON.parse(await print('--format', 'json'))).toMatchObject({
    totalUsd: 0,
    mergedPrs: 0,
    usdPerMergedPr: null,
  });
  project.write({ 'signalbox.toml': '[agent\n' });
  expect(await print()).toMatch(/Per merged pull request +none merged[^]*are stale\. .*signalbox\.toml:1/);
});

test('replay is never mixed in, and --days counts whole UTC days', async () => {
  const { project, print } = await withHistory([
    { item: '1', cost: 1_000_000, state: 'merged' },
    { item: '2', cost: 2_000_000, state: 'merged', endedAt: Date.now() - 5 * DAY },
    { item: '3', cost: 4_000_000, state: 'merged', harness: 'replay' },
  ]);
  expect(await project.json('report')).toMatchObject({ totalUsd: 3, mergedPrs: 2, leftOutRuns: 1 });
  expect(await project.json('report', '--days', '3')).toMatchObject({ totalUsd: 1, mergedPrs: 1 });
  expect(await project.json('report', '--days', '999999999')).toMatchObject({ totalUsd: 3, from: '1970-01-01' });
  expect(await print()).toContain('1 replay run is left out.');
  expect(await print('--harness', 'replay')).toMatch(/^Replay spend[^]*included +\$4\.00[^]*Nothing was billed/);
});

test('an unknown cost is never shown as zero', async () => {
  const { project, print } = await withHistory([
    { item: '1', cost: 0, unmetered: true, state: 'merged', runner: 'command', model: null },
    { item: '2', cost: 1_500_000, outcome: 'failed', endedAt: Date.now() - 5 * DAY },
  ]);
  const text = await print();
  expect(text).toMatch(/Total, failures included +at least \$1\.50/);
  expect(text).toMatch(/Merged pull request +unknown/);
  expect(text).not.toContain('$0.00');
  expect(await print('--format', 'csv')).toContain('outcome,merged,,,unknown,1,1,');
  expect(await project.json('report')).toMatchObject({ totalUsd: 1.5, costIsComplete: false, unmeteredRuns: 1 });
  expect(await project.json('report', '--days', '2')).toMatchObject({ totalUsd: null, usdPerMergedPr: null });
});

test("another tracker's ids stay apart, and its open pull requests are stale", async () => {
  const { project, print } = await withHistory([
    { item: '1', cost: 2_000_000, state: 'merged' },
    { item: '1', cost: 1_000_000, state: 'open', tracker: 'github:acme/shop' },
  ]);
  expect(await project.json('report')).toMatchObject({
    mergedPrs: 1,
    staleReasons: ['1 open pull request on github:acme/shop cannot be read while the tracker is local.'],
  });
  expect(await print()).toMatch(/\n {2}#1 +Item 1 +Merged.*\n {2}github:acme\/shop #1 +Item 1 +Open/);
});

test('the items that are not named are one row, so that the list still adds up', async () => {
  const runs = Array.from({ length: 30 }, (_, at) => ({
    item: String(at + 1),
    cost: (at + 1) * 10_000,
    outcome: 'failed',
  }));
  const { print } = await withHistory(runs);
  expect(await print('--format', 'md')).toContain('| Others | 5 more items |  | $0.15 |');
  expect(await print('--format', 'md', '--items', 'all')).not.toContain('Others');
  expect(await print('--format', 'csv', '--items', '1')).toMatch(
    /item,30,.*,0\.300000,.*\nitem,others,,29 more items,4\.350000,/,
  );
});

test('a title stays text in every format', async () => {
  const titles = [
    '=1+1',
    ' \n@SUM(A1)',
    'a;=2+2',
    '<script>alert(1)</script>',
    'a | b \\| c\r\nd',
    '\u001B[2J\u009B\u202Ered',
    '![x](y) **b** `c` &amp; {{ 7 * 7 }}',
  ];
  const { project, print } = await withHistory(
    titles.map((title, at) => ({ item: String(at + 1), title, cost: 100 - at, outcome: 'failed', model: '<b>|+m' })),
  );
  const [text, md, csv, html, json] = await Promise.all([
    print(),
    ...['md', 'csv', 'html', 'json'].map((format) => print('--format', format)),
  ]);
  for (const output of [text, md, csv, html, json]) expect(output).not.toMatch(/(?!\n)\p{Cc}|\u202E/u);
  expect((await project.json('report')).byItem.map(({ title }) => title)).toEqual(titles);
  expect(text).toMatch(/#5 +a \| b \\\| c d +Failed run/);
  for (const cell of [`,'=1+1,`, `,'@SUM(A1),`, ',"a;=2+2",']) expect(csv).toContain(cell);

  const rendered = renderToStaticMarkup(createElement(Markdown, { remarkPlugins: [remarkGfm] }, md));
  for (const page of [html, rendered.replaceAll('\u200B', '')]) {
    expect(page).not.toMatch(/<(script|img|b|a|code|link)\b|\b(src|href)=/);
    for (const cell of [
      '&lt;script&gt;alert(1)&lt;/script&gt;',
      '&lt;b&gt;|+m',
      '![x](y) **b** `c` &amp;amp; {{ 7 * 7 }}',
    ])
      expect(page.replaceAll('&#96;', '`')).toContain(`>${cell}</td>`);
    expect(page.replaceAll('&#92;', '\\')).toContain('>a | b \\| c d</td>');
  }
});

test.each([
  [['--days', '0'], 'whole number above 0'],
  [['--format', 'pdf'], 'md, json, csv, html'],
  [['--items', 'some'], 'whole number above 0'],
  [['--json', '--format', 'csv'], '--json cannot be used with --format csv'],
])('report %j is refused by name', async (args, cause) => {
  expect(await bareProject().cli('report', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});
