import { existsSync, readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { NO_PROGRESS } from '../../main/model/run.ts';
import { entriesOf } from '../../main/runners/replay/record.ts';
import { bareProject, openApi } from '../support/fixtures.ts';
import { edit, gate, result, say, session, step, SUCCEED, tool } from '../support/script.ts';

async function setUp(options) {
  const project = bareProject(options);
  const { api, engine } = await openApi(project);
  await api.project.init({ live: true });
  const add = async () => (await api.items.add({ title: 'Do the work', labels: ['ready'] })).id;
  /** What a replay must repeat of the run that the command makes. */
  const dispatch = async (item, ...flags) => {
    await project.cli('dispatch', item, ...flags);
    const { id, outcome, reason, harness, progress, workspace } = engine.store.runs.latestOfItem('local', item);
    const { costMicros, steps, tokens, unmetered, report } = progress;
    const { files, patch } = await api.runs.changes({ id });
    return {
      id,
      harness,
      workspace,
      same: { outcome, reason, costMicros, steps, tokens, unmetered, report, files, patch },
    };
  };
  const replay = async (...flags) => {
    const run = await dispatch(await add(), '--harness', 'replay', ...flags);
    expect(run.harness).toBe('replay');
    return run;
  };
  return { project, api, engine, add, dispatch, replay, shelf: join(project.root, '.signalbox/cassettes') };
}

test('a run of two attempts replays to the same commit, cost and steps after its worktree is gone', async () => {
  const files = { 'gone.txt': 'gone\n', 'run.sh': 'true\n', 'logo.bin': Buffer.from([0, 1, 2]), 'lock.txt': 'a\n' };
  const setup = 'echo b >> lock.txt; echo built > built.txt';
  const { project, api, add, dispatch, replay } = await setUp({ files, config: { commands: { setup } } });
  const changes = String.raw`rm gone.txt; chmod +x run.sh; printf '\0\377\7' > logo.bin; printf 'caf\351\r\n' > "é *.txt"
    ln -s README.md link; touch empty; echo c >> lock.txt`;
  project.script(
    '1',
    [session(), { sh: changes }, step(0.123456), { exit: 1 }],
    [session(), ...edit(), step(0.2), result('Changed it all.')],
  );
  const live = await dispatch(await add());
  expect(live.same).toMatchObject({ outcome: 'completed', costMicros: 323_456, steps: 2, files: { length: 8 } });
  await api.upkeep.gc({});
  expect(existsSync(live.workspace.path)).toBe(false);

  const saved = await project.json('cassette', 'save', live.id, '--any-item');
  expect(saved).toMatchObject({ run: 'r1', item: null, purpose: 'issue', costUsd: 0.323456, steps: 2 });
  expect(saved.path).toBe(join(project.root, '.signalbox/cassettes/issue-any.json'));
  const replayed = await replay();
  expect(replayed.same).toEqual(live.same);
  expect(project.git('diff', live.workspace.resultSha, replayed.workspace.resultSha)).toBe('');
  expect(project.launches('2')).toEqual([]);
  expect(JSON.stringify(await project.json('audit', 'tail', '-n', '100'))).toContain(
    'Saved run r1 as a cassette: .signalbox/cassettes/issue-any.json',
  );
});

test.each([
  ['no_changes', [session(), ...tool('Read', { file_path: 'README.md' }), step(), result('It is there.')], []],
  ['failed', [session(), ...edit(), step(0.5), step(0.75), { hang: true }], ['--budget', '1']],
  ['rescued', [session(), ...edit(), step(), step(), { hang: true }], ['--max-steps', '1']],
  ['completed', [{ sh: 'chmod +x README.md' }, result()], []],
])('a run that ended as %s replays as that', async (outcome, script, caps) => {
  const { project, api, add, dispatch, replay } = await setUp();
  project.script('1', script);
  const live = await dispatch(await add(), ...caps);
  expect(live.same.outcome).toBe(outcome);
  await api.cassettes.save({ id: live.id, anyItem: true });
  expect((await replay()).same).toEqual(live.same);
});

test('a run that was killed replays as killed, with the work that it had done', async () => {
  const { project, api, add, dispatch, replay } = await setUp();
  project.script('1', [session(), ...edit(), step(), gate('hold')]);
  const running = dispatch(await add());
  await expect.poll(() => project.reached('hold')).toBe(true);
  await api.runs.kill({ id: 'r1' });
  const live = await running;
  await api.cassettes.save({ id: 'r1', anyItem: true });
  expect((await replay()).same).toEqual({ ...live.same, outcome: 'killed', files: [expect.anything()] });
});

test('a run that continued another holds the work of both, and only its own story and cost', async () => {
  const { project, api, add, dispatch, replay } = await setUp({ config: { branches: { keep_failed_days: 1 } } });
  project.script(
    '1',
    [session(), say('The first try.'), ...edit('one.txt'), step(1), result('Stuck.', false)],
    [session(), ...edit('two.txt'), step(0.25), result('Still stuck.', false)],
  );
  const item = await add();
  await dispatch(item);
  await project.json('retry', item, '--continue');
  const live = await dispatch(item);
  await expect(api.cassettes.save({ id: 'r1' })).rejects.toThrow('Run r2 went on in the worktree of r1');
  await (await openApi(project, { clock: () => Date.now() + 2 * 86_400_000 })).api.upkeep.gc({});
  expect(existsSync(live.workspace.path)).toBe(false);

  const { path, files } = await api.cassettes.save({ id: live.id, anyItem: true });
  expect(files).toEqual(['one.txt', 'two.txt']);
  expect(readFileSync(path, 'utf8')).not.toContain('The first try.');
  expect((await replay()).same).toEqual({ ...live.same, outcome: 'failed', costMicros: 250_000 });
});

test("a loop's iterations can each be saved, and the last replays the loop through its gate", async () => {
  const { project, api, add, dispatch, replay } = await setUp({ config: { commands: { verify_loop: 'test -e b' } } });
  project.script('1', [session(), ...edit('a'), step(), result()], [session(), ...edit('b'), step(0.5), result()]);
  const live = await dispatch(await add(), '--loop');
  const first = await api.cassettes.save({ id: 'r1' });
  expect(first).toMatchObject({ purpose: 'loop', outcome: 'failed', files: ['a'] });
  expect(JSON.parse(readFileSync(first.path, 'utf8')).entries.at(-1).event.ok).toBe(true);
  await api.cassettes.save({ id: live.id, anyItem: true });
  expect((await replay('--loop')).same).toEqual({ ...live.same, outcome: 'completed', costMicros: 500_000 });
});

test("it holds no path of this machine, and a replay's own worktree takes the place of the run's", async () => {
  const { project, api, add, dispatch, replay } = await setUp();
  const agent = `require('fs').writeFileSync('where.txt', process.cwd());
    console.log(JSON.stringify({ type: 'text', text: [process.cwd() + '/a', process.env.HOME, process.argv[1]].join() }));
    console.log('{"type":"result","ok":true}')`;
  project.configure({ agent: { command: { argv: [process.execPath, '-e', agent, project.root] } } });
  const { path } = await api.cassettes.save({ id: (await dispatch(await add())).id, anyItem: true });
  expect(readFileSync(path, 'utf8')).not.toContain(project.dir);
  const { id, workspace } = await replay();
  expect(project.git('show', `${workspace.resultSha}:where.txt`)).toBe(workspace.path);
  const { rows } = await api.runs.transcript({ id });
  expect(rows.find(({ type }) => type === 'text').text).toBe(`${workspace.path}/a,~,/repository`);
});

test('a possible secret in the transcript or in a binary file is refused, and not repeated', async () => {
  const { project, api, add, dispatch, shelf } = await setUp();
  const token = `ghp_${'a1'.repeat(18)}`;
  project.script('1', [...tool('Bash', { command: 'env' }, `KEY=${token}`), ...SUCCEED]);
  project.script('2', [{ sh: String.raw`printf '\0%s' ${token} > a.bin` }, step(), result('No.', false)]);
  for (const where of ['its transcript', 'its change to a.bin']) {
    const { id } = await dispatch(await add());
    await expect(api.cassettes.save({ id })).rejects.toThrow(
      `Run ${id} may hold a secret (GitHub token) in ${where}, so no cassette was saved.`,
    );
  }
  project.script('3', [...tool('Read', { path: '.env' }, 'DB=postgres://app:DbPw-7781xq@db/app'), ...SUCCEED]);
  await expect(api.cassettes.save(await dispatch(await add()))).rejects.toThrow(
    '(Password in a URL) in its transcript',
  );
  expect(existsSync(shelf)).toBe(false);
});

test('what cannot be saved exits 2 with its cause, and no file is replaced unasked', async () => {
  const { project, api, engine, add, replay, shelf } = await setUp();
  const refusal = async (...args) => {
    const { code, stderr } = await project.cli('cassette', 'save', ...args);
    return `${code} ${stderr}`;
  };
  project.script('1', [gate('hold'), ...SUCCEED]);
  const running = project.start(['dispatch', await add()]);
  await expect.poll(() => project.reached('hold')).toBe(true);
  expect(await refusal('r1')).toMatch(/^2 .*Run r1 has not ended/);
  project.open('hold');
  await running.done;
  expect(await refusal('r9')).toMatch(/^2 .*There is no run r9/);
  await expect(api.cassettes.save({ id: 'r1', name: '../up' })).rejects.toThrow('cannot be the name');

  expect(await api.cassettes.save({ id: '1' })).toMatchObject({ item: '1', hiddenBy: null });
  const own = join(shelf, 'issue-1.json');
  const before = readFileSync(own, 'utf8');
  expect(await refusal('r1', '--name', 'issue-1.json', '--any-item')).toMatch(/^2 .*is there already[^]*--force/);
  expect(readFileSync(own, 'utf8')).toBe(before);
  expect(await api.cassettes.save({ id: 'r1', name: 'later' })).toMatchObject({ hiddenBy: own });
  await api.cassettes.save({ id: 'r1', name: 'later', anyItem: true, force: true });
  expect(await refusal((await replay()).id)).toMatch(/^2 .*Run r2 is itself a replay/);
  truncateSync(join(engine.store.runs.get('r1').folder, 'events.jsonl'), 2 ** 33);
  await expect(api.cassettes.save({ id: 'r1', name: 'third' })).rejects.toThrow('over the limit of 64 MB');
  rmSync(engine.store.runs.get('r1').folder, { recursive: true });
  await expect(api.cassettes.save({ id: 'r1', name: 'third' })).rejects.toThrow('The log of run r1 is gone');
  expect(readdirSync(shelf)).toEqual(['issue-1.json', 'later.json']);
});

const tokens = (input) => ({ input, output: 0, cacheRead: 0, cacheWrite: 0 });
const ended = (progress) => ({ id: 'r1', outcome: 'completed', progress: { ...NO_PROGRESS, ...progress } });

test.each([
  ['a total above the steps', { steps: 2, costMicros: 350_000, tokens: tokens(25) }, [0.1, 10, 0.25, 15]],
  ['a total below them', { steps: 2, costMicros: 50_000, tokens: tokens(8) }, [0.05, 8, 0, 0]],
  ['a step that was told twice', { steps: 1, costMicros: 100_000, tokens: tokens(10) }, [0.1, 10]],
  ['a step that was cut off', { steps: 3, costMicros: 230_000, tokens: tokens(27) }, [0.1, 10, 0.1, 10, 0.03, 7]],
])("usage is settled to the run's own figures: %s", (_, progress, expected) => {
  const log = [0, 1].map((at) => ({ type: 'usage', ...tokens(10), costUsd: 0.1, at }));
  const usages = entriesOf(ended(progress), log, null).filter(({ event }) => event.type === 'usage');
  expect(usages.flatMap(({ event }) => [event.costUsd, event.input])).toEqual(expected);
});

test('a wait is cut to a second, and all of them together to a minute', () => {
  const waits = (times) =>
    entriesOf(
      ended({}),
      times.map((at) => ({ type: 'text', text: 'Hm', at })),
      null,
    ).map(({ afterMs }) => afterMs);
  expect(waits([5000, 5200, 900_000])).toEqual([0, 0, 200, 1000, 0]);
  expect(waits(Array.from({ length: 601 }, (_, index) => index * 9000)).reduce((sum, ms) => sum + ms)).toBe(60_000);
});
