import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hostExecutor } from '../../main/executors/host.ts';
import { identifySelf, isAlive, parsePs } from '../../main/executors/process-table.ts';
import { sweep } from '../../main/executors/sweep.ts';
import { isRunning } from '../support/project.ts';

const cwd = realpathSync(tmpdir());

function starter(executor) {
  return (script, more = {}) => {
    const launch = {
      file: '/bin/sh',
      args: ['-c', script],
      cwd,
      env: { PATH: '/usr/bin:/bin' },
      stdin: '',
      marker: `${randomUUID()}:`,
    };
    const started = executor.start({ ...launch, ...more });
    onTestFinished(() => started.sweep(0));
    return started;
  };
}

const firstPid = async ({ stdout }) => Number(String((await once(stdout, 'data'))[0]));

describe.for([['host', hostExecutor]])('the %s executor', ([, executor]) => {
  const start = starter(executor);

  test('gives the program its stdin, folder and variables, and no others', async () => {
    const started = start('cat; echo " $PWD $GIVEN [$HOME]"; echo oops >&2; exit 7', {
      stdin: 'prompt',
      env: { PATH: '/usr/bin:/bin', GIVEN: 'yes' },
    });
    expect(await Promise.all([text(started.stdout), text(started.stderr), started.exited])).toEqual([
      `prompt ${cwd} yes []\n`,
      'oops\n',
      { code: 7, signal: null },
    ]);
  });

  test('says when a program cannot start, and minds no prompt left unread', async () => {
    expect(await start('', { file: '/no/such/program' }).exited).toEqual({
      unstartable: expect.stringContaining('ENOENT'),
    });
    expect(await start('exit 0', { stdin: 'x'.repeat(2e6) }).exited).toMatchObject({ code: 0 });
  });

  test('asks with SIGTERM before it kills', async () => {
    const started = start('trap "exit 42" TERM; echo $$; while :; do sleep 0.05; done');
    await firstPid(started);
    expect(await started.sweep(30_000)).toBe(0);
    expect(await started.exited).toMatchObject({ code: 42 });
  });

  test('ends a re-parented child that ignores SIGTERM, and nothing of another run', async () => {
    const started = start(`sh -c 'trap "" TERM; echo $$; exec sleep 600' &`);
    const other = start('echo $$; exec sleep 600');
    const pids = await Promise.all([firstPid(started), firstPid(other)]);
    await started.exited;
    expect(await started.sweep(50)).toBe(0);
    expect(pids.map(isRunning)).toEqual([false, true]);
  });
});

describe('recognising a process', () => {
  test('a pid that has been given to another process is not the same process', async () => {
    const other = starter(hostExecutor)('echo $$; exec sleep 600');
    const reused = { pid: await firstPid(other), startedAt: 'long ago' };
    expect([isAlive(identifySelf()), isAlive(other.id), isAlive(reused)]).toEqual([true, true, false]);
    await sweep({ marker: 'no-such-run:', roots: [reused] }, 0);
    expect(isRunning(reused.pid)).toBe(true);
  });

  test('the table is also read from ps, as on macOS', () => {
    const output = execFileSync('ps', ['-o', 'pid=,ppid=,pgid=,stat=,lstart=,command=', '-p', String(process.pid)], {
      env: { PATH: process.env.PATH, LC_ALL: 'C' },
    });
    expect(parsePs(String(output))).toMatchObject([{ pid: process.pid, parent: process.ppid, zombie: false }]);
  });
});
