// What every executor does. `open` resolves to one, with the folder and the home that its programs get.
import { execFileSync } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';

export function starter({ executor, cwd }) {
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

export const firstPid = async ({ stdout }) => Number(String((await once(stdout, 'data'))[0]));

/** A command that this machine's process table tells from all others, wherever it runs. */
function sleeper() {
  const command = `sleep ${randomInt(1e8, 1e9)}`;
  const commands = () => execFileSync('ps', ['-eo', 'args='], { encoding: 'utf8' }).split('\n');
  return { command, isRunning: () => commands().includes(command) };
}

export function describeExecutor({ name, isLacking, open }) {
  describe.skipIf(isLacking())(`the ${name} executor`, () => {
    test('gives the program its stdin, folder and variables, and no others', async () => {
      const place = await open();
      const started = starter(place)(
        'cat; echo " $PWD $GIVEN [$HOME$DOCKER_HOST$CONTAINERS_CONF]"; echo oops >&2; exit 7',
        {
          stdin: 'prompt',
          env: { PATH: '/usr/bin:/bin', GIVEN: 'yes, "quite"', TMPDIR: '/only/inside' },
        },
      );
      expect(await Promise.all([text(started.stdout), text(started.stderr), started.exited])).toEqual([
        `prompt ${place.cwd} yes, "quite" [${place.home}]\n`,
        'oops\n',
        { code: 7, signal: null },
      ]);
    });

    test('says when a program cannot start, and minds no prompt left unread', async () => {
      const start = starter(await open());
      expect(await start('', { file: '/no/such/program' }).exited).toEqual({
        unstartable: expect.stringContaining('ENOENT'),
      });
      expect(await start('exit 0', { stdin: 'x'.repeat(2e6) }).exited).toMatchObject({ code: 0 });
    });

    test('asks with SIGTERM before it kills', async () => {
      const started = starter(await open())('trap "exit 42" TERM; echo $$; while :; do sleep 0.05; done');
      await firstPid(started);
      expect(await started.sweep(30_000)).toBe(0);
      expect(await started.exited).toMatchObject({ code: 42 });
    });

    test('passes an interrupt on', async () => {
      const started = starter(await open())('trap "exit 43" INT; echo $$; while :; do sleep 0.05; done');
      await firstPid(started);
      started.signal('SIGINT');
      expect(await started.exited).toMatchObject({ code: 43 });
    });

    test('ends a re-parented child that ignores SIGTERM, and nothing of another run', async () => {
      const start = starter(await open());
      const [stubborn, bystander] = [sleeper(), sleeper()];
      const started = start(`trap "" TERM; (exec ${stubborn.command} &); while :; do sleep 0.05; done`);
      start(`exec ${bystander.command}`);
      await expect.poll(() => [stubborn.isRunning(), bystander.isRunning()]).toEqual([true, true]);
      expect(await started.sweep(50)).toBe(0);
      expect([stubborn.isRunning(), bystander.isRunning()]).toEqual([false, true]);
    });

    test('ends what a program left behind', async () => {
      const left = sleeper();
      const started = starter(await open())(`trap "" TERM; exec ${left.command} &`);
      await started.exited;
      expect([await started.sweep(50), left.isRunning()]).toEqual([0, false]);
    });

    test('leaves nothing of a program that is ended as it starts', async () => {
      const place = await open();
      const early = sleeper();
      const started = starter(place)(`trap "" TERM; exec ${early.command}`);
      expect(await started.sweep(0)).toBe(0);
      await started.exited;
      expect(early.isRunning()).toBe(false);
    });
  });
}
