import { expect, test } from 'vitest';
import { diffTrees, splitPatch } from '../../main/git/diff.ts';
import { Git } from '../../main/git/git.ts';
import { RunFolder } from '../../main/keeper/folder.ts';
import { searchTranscript } from '../../main/keeper/transcript.ts';
import { diffOf } from '../../main/review/prompts.ts';
import { showRun } from '../../main/server/runs/view.ts';
import { folderWith } from '../config/folder.ts';
import { bareProject, newProject, openApi } from '../support/fixtures.ts';
import { addHistory, pastRun } from '../support/history.ts';
import { many, MB } from './support.ts';

const logWith = (events) =>
  folderWith({ 'events.jsonl': events.map((event, at) => `${JSON.stringify({ ...event, at })}\n`).join('') });

test('a diff stops at 300 files, 20,000 lines or 1 MB, says so, and still lists every file', async () => {
  const project = bareProject();
  const git = new Git(project.root, project.env);
  const empty = await git.text(['mktree']);
  const diff = async (...kinds) => {
    const entries = [];
    for (const [count, input] of kinds) {
      const blob = await git.text(['hash-object', '-w', '--stdin'], { input });
      entries.push(...many(count, (at) => `100644 blob ${blob}\t${entries.length}-${at}\n`));
    }
    const { files, patch, truncated } = await diffTrees(
      git,
      empty,
      await git.text(['mktree'], { input: entries.join('') }),
    );
    return [files.length, splitPatch(patch).length, truncated];
  };
  expect(await diff([300, 'a\n'])).toEqual([300, 300, false]);
  expect(await diff([5000, 'a\n'])).toEqual([5000, 300, true]);
  expect(await diff([2, 'a\n'.repeat(10_000)])).toEqual([2, 2, false]);
  expect(await diff([50, 'a\n'.repeat(10_000)])).toEqual([50, 2, true]);
  expect(await diff([2, 'a'.repeat(499_000)])).toEqual([2, 2, false]);
  expect(await diff([250, 'a'.repeat(499_000)])).toEqual([250, 2, true]);
});

test("a reviewer's prompt has 100,000 characters of the diff, and says if there is more", async () => {
  const project = bareProject();
  const given = (length) => {
    project.commit({ 'a.txt': `${'a'.repeat(length)}z\n` });
    return diffOf(new Git(project.root, project.env), base, 'HEAD', []);
  };
  const base = project.git('rev-parse', 'HEAD');
  expect(await given(99_800)).toMatchObject({ diff: expect.stringContaining('az\n'), isDiffCut: false });
  const { diff, isDiffCut } = await given(900_000);
  expect([diff.length, isDiffCut]).toEqual([100_000 + '```\n\n```'.length, true]);
});

test('a search of a transcript gives 500 matches', async () => {
  const found = (length) =>
    searchTranscript(new RunFolder(logWith(many(length, () => ({ type: 'text', text: 'a' })))), 'a');
  expect([(await found(499)).length, (await found(50_000)).length]).toEqual([499, 500]);
});

test("a run's page cuts prose at 10,000 characters and output at 4,000", async () => {
  const { engine } = await openApi(await newProject());
  const events = [10_000, 50_000].map((length) => ({ type: 'text', text: 'a'.repeat(length) }));
  events.push(...[4000, 50_000].map((length) => ({ type: 'output', text: 'b'.repeat(length) })));
  const { transcript } = await showRun(engine, pastRun('r1', { folder: logWith(events) }), {}, false);
  expect(transcript.entries.map(({ text }) => text)).toEqual([
    'a'.repeat(10_000),
    `${'a'.repeat(10_000)}\n[40000 more characters left out]`,
    'b'.repeat(4000),
    `${'b'.repeat(4000)}\n[46000 more characters left out]`,
  ]);
});

test('status lists the latest 200 ended runs, and diagnostics 50 runs and 200 events', async () => {
  const project = await newProject();
  const { engine, api } = await openApi(project);
  const add = (length) =>
    addHistory(
      engine.store,
      many(length, () => ({})),
    );
  const listed = async () => (await project.runs()).map(({ id }) => id);
  add(200);
  expect(await listed()).toEqual(many(200, (at) => `r${at + 1}`));
  add(1800);
  expect(await listed()).toEqual(many(200, (at) => `r${at + 1801}`));
  engine.store.transaction(() => many(1000, () => engine.record('ana', 'fleet.paused')));
  expect(JSON.parse(await api.upkeep.diagnostics())).toMatchObject({ runs: { length: 50 }, audit: { length: 200 } });
});

test('a report in JSON names 10,000 items, and sums up the rest', async () => {
  const project = await newProject();
  const { store } = (await openApi(project)).engine;
  addHistory(
    store,
    many(10_500, (at) => ({ item: String(at + 1) })),
  );
  const { byItem, otherItems, totalUsd } = await project.json('report');
  expect([byItem.length, otherItems.items, totalUsd]).toEqual([10_000, 500, 10_500]);
});

test("the audit log keeps 10,000 characters of a text, and an epic's journal its last 1,000 entries", async () => {
  const { engine } = await openApi(await newProject());
  const { store } = engine;
  const whole = 'a'.repeat(10_000);
  engine.record('ana', 'fleet.paused', { whole, long: 'a'.repeat(5 * MB) });
  expect(JSON.parse(store.audit.before(Number.MAX_SAFE_INTEGER, 1)[0].payload)).toEqual({
    whole,
    long: `${whole}\n[${5 * MB - 10_000} more characters left out]`,
  });

  const epic = { tracker: 'local', name: 'shop' };
  const put = (from, length) =>
    store.transaction(() => many(length, (at) => store.epics.putEntry(epic, { first: from + at })));
  const firsts = () => store.epics.journal(epic, 9999).map(({ first }) => first);
  put(0, 1000);
  expect(firsts()).toEqual(many(1000, (at) => 999 - at));
  put(1000, 2000);
  expect(firsts()).toEqual(many(1000, (at) => 2999 - at));
});
