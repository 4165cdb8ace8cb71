import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { programPath } from '../../main/config/installation.ts';
import { identifySelf } from '../../main/executors/process-table.ts';
import { findProcesses, sweep } from '../../main/executors/sweep.ts';
import { NO_PROGRESS } from '../../main/model/run.ts';
import { Watchdog } from '../../main/keeper/watchdog.ts';
import { priceBookFor } from '../../main/runners/pricing.ts';
import { bareProject } from '../support/fixtures.ts';
import { startKeeper } from '../support/keeper.ts';
import { ROOT } from '../support/outside.ts';
import { isRunning } from '../support/project.ts';
import { gate, result, say, session, step, SUCCEED } from '../support/script.ts';

const HANG = { hang: true };
const kindOf = async (options) => (await startKeeper(options).ended()).ending.kind;

describe('caps', () => {
  test('the event that crosses the cost cap ends the run, with no retry', async () => {
    const keeper = startKeeper({ launches: [[step(0.5), step(0.5), step(0.25), HANG]], caps: { budgetMicros: 1e6 } });
    expect(await keeper.ended()).toMatchObject({
      ending: { kind: 'budget' },
      progress: { costMicros: 1_250_000, steps: 3 },
    });
    expect(keeper.project.launches('1').map(({ pid }) => isRunning(pid))).toEqual([false]);
  });

  test('a run may use its caps to the last cent and step', async () => {
    expect(await kindOf({ launches: [[step(0.5), step(0.5), result()]], caps: { budgetMicros: 1e6, steps: 2 } })).toBe(
      'finished',
    );
    expect(await kindOf({ launches: [[step(), step(), step(), result()]], caps: { steps: 2 } })).toBe('step_cap');
  });

  test('attempts share one cap', async () => {
    const keeper = startKeeper({ launches: [[step(0.6), { exit: 1 }]], caps: { budgetMicros: 1e6 } });
    const { ending, progress } = await keeper.ended();
    expect([ending.kind, progress.costMicros, progress.attempts.length]).toEqual(['budget', 1_200_000, 2]);
  });

  test('time and silence each end it', async () => {
    expect(await kindOf({ launches: [[HANG]], caps: { timeoutMs: 300 } })).toBe('timeout');
    expect(await kindOf({ launches: [[HANG]], plan: { silenceMs: 300 } })).toBe('silence');
  });

  test("the machine's sleep is not the agent's time", () => {
    const { folder } = startKeeper();
    const watchdog = new Watchdog(folder.plan(), folder, structuredClone(NO_PROGRESS));
    watchdog.setWorking(true);
    watchdog.beat(8 * 3_600_000);
    expect(watchdog.overdue()).toBeNull();
    for (let beat = 0; beat < 60; beat += 1) watchdog.beat(1000);
    expect(watchdog.overdue().kind).toBe('timeout');
  });
});

describe('cost', () => {
  const unpriced = { emit: { type: 'usage', input: 1000, output: 100 } };

  test('comes from the price table, unless the agent gives its own', async () => {
    const prices = await priceBookFor({ runner: 'command', model: 'claude-sonnet-4-6' }, {});
    const { progress } = await startKeeper({ launches: [[unpriced, step(1), result()]], agent: { prices } }).ended();
    expect(progress).toMatchObject({ costMicros: 4500 + 1e6, unmetered: false });
  });

  test.for([
    ['no usage', [result()]],
    ['usage with no price', [step(), unpriced, step(), result()]],
    ['a negative cost', [step(-5), result()]],
  ])('is unknown with %s', async ([, actions]) => {
    expect((await startKeeper({ launches: [actions] }).ended()).progress.unmetered).toBe(true);
  });
});

describe('retries', () => {
  test('a retriable exit resumes the session, up to the number of attempts', async () => {
    const keeper = startKeeper({ launches: [[session('abc'), step(), { exit: 1 }]] });
    expect(await keeper.ended()).toMatchObject({ ending: { kind: 'crashed' }, progress: { costMicros: 30_000 } });
    const launches = keeper.project.launches('1');
    expect(launches.map(({ env }) => env.SIGNALBOX_RESUME_SESSION)).toEqual([undefined, 'abc', 'abc']);
    expect(launches.map(({ prompt }) => prompt.startsWith('The prompt.'))).toEqual([true, true, true]);
  });

  test('a session that cannot be resumed is replaced by a fresh one', async () => {
    const keeper = startKeeper({ launches: [[session('abc'), step(), { exit: 1 }], [{ exit: 7 }], SUCCEED] });
    expect((await keeper.ended()).ending.kind).toBe('finished');
    expect(keeper.project.launches('1').map(({ env }) => env.SIGNALBOX_RESUME_SESSION)).toEqual([
      undefined,
      'abc',
      undefined,
    ]);
  });

  test.for([
    ['another exit code', [step(), { exit: 3 }], 'crashed'],
    ['exit 0 with no result', [step(), say('All done!')], 'crashed'],
    ['a result that is not ok', [step(), result('I give up.', false)], 'agent_failed'],
    ['exit 1 after a good result', [step(), result(), { exit: 1 }], 'finished'],
  ])('%s is not retried', async ([, actions, kind]) => {
    const { ending, progress } = await startKeeper({ launches: [actions] }).ended();
    expect([ending.kind, progress.attempts.length]).toEqual([kind, 1]);
  });

  test('a kill cuts a back-off short', async () => {
    const keeper = startKeeper({
      launches: [[{ exit: 1 }]],
      agent: { retry: { maxAttempts: 3, backoffMs: 600_000, exitCodes: [1] } },
    });
    await expect.poll(() => keeper.folder.state()?.progress.action).toMatch(/^Trying again in 1[0-2]m/);
    keeper.folder.cancel('killed');
    expect((await keeper.ended()).ending.kind).toBe('killed');
  });
});

describe('the stream', () => {
  test('bad lines, split characters, unknown events and an overlong line do not end a run', async () => {
    const line = [...Buffer.from(`${JSON.stringify({ type: 'text', text: 'ü\u2028😀' })}\r\n`)];
    const overlong = { repeat: { times: 17, actions: [{ raw: 'x'.repeat(2 ** 20) }] } };
    const junk = [
      { raw: 'not json\n{"broken":\nnull\n[1]\n' },
      { emit: { type: 'novel' } },
      { emit: { type: 'text', text: 5 } },
    ];
    const lastLine = { raw: JSON.stringify({ type: 'result', ok: true, summary: 'No newline.' }) };
    const launches = [[...junk, ...line.map((byte) => ({ bytes: [byte] })), overlong, { raw: '\n' }, step(), lastLine]];
    const { ending, events, progress } = await startKeeper({ launches }).ended();

    expect([ending.kind, progress.report]).toEqual(['finished', 'No newline.']);
    expect(events.filter(({ type }) => type === 'text').map(({ text }) => text)).toEqual(['ü\u2028😀']);
    expect(events.filter(({ type }) => type === 'output').map(({ text }) => text)).toEqual([
      'not json',
      '{"broken":',
      'null',
      '[1]',
    ]);
    expect(events.some(({ text }) => text?.includes('over the limit of 16 MB'))).toBe(true);
  });

  test('an agent that hangs after its result is ended, and the result stands', async () => {
    const keeper = startKeeper({ launches: [[step(), result(), HANG]] });
    expect((await keeper.ended()).ending.kind).toBe('finished');
    expect(isRunning(keeper.project.launches('1')[0].pid)).toBe(false);
  });
});

describe('the process', () => {
  test('sweeps what a finished agent left behind', async () => {
    const children = [
      { name: 'orphan', orphan: true },
      { name: 'bare', detached: false, clearEnv: true },
    ];
    const keeper = startKeeper({ launches: [[...children.map((stubborn) => ({ stubborn })), ...SUCCEED]] });
    expect((await keeper.ended()).ending.kind).toBe('finished');
    expect(children.map(({ name }) => isRunning(keeper.project.stubbornPid(name)))).toEqual([false, false]);
  });

  test('watches the stop latch by itself, and starts nothing while it is there', async () => {
    const running = startKeeper({ launches: [[gate('g'), HANG]] });
    await expect.poll(() => running.project.reached('g')).toBe(true);
    writeFileSync(running.folder.plan().latch, '');
    expect((await running.ended()).ending.kind).toBe('stopped');

    const late = startKeeper({ plan: { latch: running.folder.plan().latch } });
    expect((await late.ended()).ending.kind).toBe('stopped');
    expect(late.project.launches('1')).toEqual([]);
  });

  test.for([
    { does: 'gives way', first: [] },
    { does: 'ignores the signal', first: [{ ignoreTerm: true }] },
  ])('finishes a stop that its stopper does not carry out, where the agent $does', async ({ first }) => {
    const keeper = startKeeper({ launches: [[...first, { stubborn: { name: 'left' } }, gate('g'), HANG]] });
    await expect.poll(() => keeper.project.reached('g')).toBe(true);
    writeFileSync(keeper.folder.plan().latch, JSON.stringify(identifySelf()));
    expect((await keeper.ended()).ending.kind).toBe('stopped');
    await expect.poll(() => findProcesses(keeper.folder.plan())).toEqual([]);
    expect(isRunning(keeper.project.stubbornPid('left'))).toBe(false);
  });

  test.for([
    { when: 'the agent ends before the stop looks', isLate: true },
    { when: 'the stop signals both', isLate: false },
  ])("a stop ends a child that is known only by the agent's session, where $when", async ({ isLate }) => {
    const bare = { stubborn: { name: 'bare', detached: false, clearEnv: true, orphan: true } };
    const keeper = startKeeper({ launches: [[bare, gate('g'), { exit: 0 }]], plan: { graceMs: 1000 } });
    await expect.poll(() => keeper.project.reached('g')).toBe(true);
    const { latch, marker } = keeper.folder.plan();
    writeFileSync(latch, JSON.stringify(identifySelf()));
    if (isLate) {
      keeper.project.open('g');
      await expect.poll(() => isRunning(keeper.project.launches('1')[0].pid)).toBe(false);
    }
    expect(await sweep({ marker, roots: keeper.folder.processes() }, 200)).toBe(0);
    expect(isRunning(keeper.project.stubbornPid('bare'))).toBe(false);
  });

  describe('one that is started before its plan', () => {
    const startEarly = async () => {
      const keeper = startKeeper({ isEarly: true });
      await expect.poll(() => findProcesses(keeper.folder.plan())).toHaveLength(1);
      return { ...keeper, pid: findProcesses(keeper.folder.plan())[0].pid };
    };

    test('is the one that runs the agent', async () => {
      const keeper = await startEarly();
      expect((await keeper.ended()).ending.kind).toBe('finished');
      expect(keeper.project.launches('1').map((launch) => launch.keeper)).toEqual([keeper.pid]);
    });

    test('ends with nothing done if it is never sent to work, even with a plan there', async () => {
      const { keepers, folder, project, pid } = await startEarly();
      keepers.dismiss(folder);
      await expect.poll(() => isRunning(pid)).toBe(false);
      expect([folder.claim(), project.launches('1')]).toEqual([null, []]);
    });

    test('is replaced if it was swept away', async () => {
      const keeper = await startEarly();
      await sweep(keeper.folder.plan(), 0);
      expect((await keeper.ended()).ending.kind).toBe('finished');
    });
  });

  test('a second keeper on the same folder does nothing', async () => {
    const keeper = startKeeper({ launches: [[gate('g'), ...SUCCEED]] });
    await expect.poll(() => keeper.project.reached('g')).toBe(true);
    expect(
      spawnSync(process.execPath, [programPath('keeper'), keeper.folder.dir], { env: keeper.project.env }).status,
    ).toBe(0);
    keeper.project.open('g');
    await keeper.ended();
    expect(keeper.project.launches('1')).toHaveLength(1);
  });

  test('one that dies before its first record is reported with its executable and stderr', async () => {
    const project = bareProject();
    const program = join(project.dir, 'broken-keeper.js');
    writeFileSync(program, 'console.error("cannot find module"); process.exit(1)');
    const { ending } = await startKeeper({ project, program }).ended();
    expect(ending.kind).toBe('dispatch_child_died');
    expect(ending.detail).toContain(`${process.execPath} ${program}`);
    expect(ending.detail).toContain('cannot find module');
  });

  test('loads no library', () => {
    const importsOf = (path) =>
      [...readFileSync(path, 'utf8').matchAll(/^import (?!type )[^;]*?'(.+)';$/gm)].flatMap(([, name]) =>
        name.startsWith('.') ? importsOf(join(path, '..', name)) : name,
      );
    const libraries = (entry) => importsOf(join(ROOT, entry)).filter((name) => !name.startsWith('node:'));
    expect(libraries('main/git/git.ts')).toEqual(['execa']);
    expect(libraries('main/keeper/index.ts')).toEqual([]);
  });
});
