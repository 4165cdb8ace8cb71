import { execFileSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { describe, expect, test } from 'vitest';
import { hostExecutor } from '../../main/executors/host.ts';
import { identifySelf, isAlive, parsePs } from '../../main/executors/process-table.ts';
import { sweep } from '../../main/executors/sweep.ts';
import { lacksDocker, lacksPodman } from '../support/podman.ts';
import { isRunning } from '../support/project.ts';
import { containerPlace, dockerEnvironment, podman } from '../support/sandbox.ts';
import { describeExecutor, firstPid, starter } from './conformance.ts';

const onHost = { executor: hostExecutor, cwd: realpathSync(tmpdir()), home: '' };

const PLACES = [
  { name: 'host', isLacking: () => false, open: async () => onHost },
  { name: 'Podman', isLacking: lacksPodman, open: () => containerPlace('podman', podman().env) },
  {
    name: 'Docker',
    isLacking: () => lacksPodman() || lacksDocker(),
    open: async () => containerPlace('docker', await dockerEnvironment()),
  },
];

PLACES.forEach(describeExecutor);

describe('recognising a process', () => {
  test('a pid that has been given to another process is not the same process', async () => {
    const other = starter(onHost)('echo $$; exec sleep 600');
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
