import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { INSIDE } from '../model/sandbox.ts';
import type { Executor, Exit, Launch } from './executor.ts';
import { MARKER_VARIABLE } from './markers.ts';
import { containerUser, give, type Mounts, readUntrusted } from './mounts.ts';
import { identify } from './process-table.ts';
import { containerName, removeContainers, type Runtime, RUNTIME_VARIABLES } from './runtime.ts';
import { shortageOf } from './shortage.ts';

export interface ContainerTerms {
  runtime: Runtime;
  image: string;
  network: string | null;
  pids: number;
  memoryBytes: number;
  cpus: number;
}

export interface Container extends ContainerTerms {
  mounts: Mounts;
  isWorkspaceReadOnly?: boolean;
}

/** How long a client is given to pass on the last output of a container that has been killed. */
const LAST_WORDS_MS = 1000;

/** A container for each launch. Paths in a launch are those inside. See `templates/sandbox/init.sh` for the other end. */
export function containerExecutor(container: Container): Executor {
  const { runtime, mounts, image } = container;
  return {
    start(launch) {
      const id = randomBytes(4).toString('hex');
      const name = containerName(launch.marker) + id;
      const [prompt, record] = [`prompt-${id}.md`, `.exit-${id}`];
      const init = ['/bin/sh', `${INSIDE.kit}/init.sh`, `${INSIDE.home}/${record}`, give(mounts, prompt, launch.stdin)];
      const { flags, env } = passing(runtime, launch);
      const args = ['run', `--name=${name}`, ...confining(container), `--workdir=${launch.cwd}`, ...flags];
      const client = spawn(runtime.file, [...args, image, ...init, launch.file, ...launch.args], {
        env,
        detached: true,
        windowsHide: true,
      });
      // It may be gone before it has read an order. Its exit says so.
      client.stdin.on('error', () => {});
      const signal = (order: NodeJS.Signals): void => void client.stdin.write(`${order}\n`);

      let isOver = false;
      const exited = new Promise<Exit>((resolve) => {
        client.on('error', (error) => resolve({ unstartable: `${runtime.name}: ${error.message}` }));
        client.once('exit', (code, killer) => {
          const said = readUntrusted(join(mounts.home, record), 0, 100).toString().trim();
          const exit = exitOf(container, launch, said, code, killer);
          isOver = killer === null && 'code' in exit && exit.code !== null;
          resolve(exit);
        });
      });
      const exitWithin = (ms: number): Promise<unknown> => Promise.race([exited, delay(ms, null, { ref: false })]);

      async function sweep(graceMs: number): Promise<number> {
        signal('SIGTERM');
        await exitWithin(graceMs);
        let left = 0;
        // Ending the client would leave the container running. One that the client has yet to make is caught second.
        for (const isLast of [false, true]) {
          if (isOver) break;
          if (isLast) client.kill('SIGKILL');
          left = await removeContainers(runtime, name).catch(() => 1);
          await exitWithin(LAST_WORDS_MS);
          isOver ||= left === 0 && client.exitCode !== null;
        }
        client.stdin.destroy();
        for (const path of [join(mounts.kit, prompt), join(mounts.home, record)]) removeEntry(path);
        return left;
      }
      const { stdout, stderr, pid } = client;
      return { id: pid === undefined ? null : identify(pid), stdout, stderr, exited, signal, sweep };
    },
  };
}

function confining({ runtime, network, pids, memoryBytes, cpus, mounts, isWorkspaceReadOnly }: Container): string[] {
  const { uid, gid, isOperator } = containerUser();
  const isPodman = runtime.name === 'podman';
  const mount = (name: keyof Mounts, isReadOnly = false): string => {
    // The value is a line of CSV, and a path may hold a comma.
    const fields = ['type=bind', `"source=${mounts[name].replaceAll('"', '""')}"`, `target=${INSIDE[name]}`];
    return `--mount=${[...fields, ...(isReadOnly ? ['readonly'] : []), ...(isPodman ? ['relabel=shared'] : [])].join(',')}`;
  };
  return [
    '--rm',
    '--interactive',
    '--pull=never',
    // The runtime's own log would keep the transcript with its secrets in.
    '--log-driver=none',
    '--read-only',
    '--cap-drop=ALL',
    '--security-opt=no-new-privileges',
    `--pids-limit=${pids}`,
    `--memory=${memoryBytes}`,
    `--memory-swap=${memoryBytes}`,
    `--cpus=${cpus}`,
    `--user=${uid}:${gid}`,
    '--ipc=private',
    // Podman's defaults for these are the operator's to change.
    ...(isPodman ? ['--pid=private', '--read-only-tmpfs=false', ...(isOperator ? ['--userns=keep-id'] : [])] : []),
    ...(network === null ? [] : [`--network=${network}`]),
    '--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777',
    mount('workspace', isWorkspaceReadOnly),
    mount('home'),
    mount('kit', true),
  ];
}

/** Variables go by name, so that no list of processes shows a value. Only those that would steer the client itself cannot. */
function passing(runtime: Runtime, launch: Launch): { flags: string[]; env: NodeJS.ProcessEnv } {
  const all = Object.entries({ ...launch.env, HOME: INSIDE.home, [MARKER_VARIABLE]: launch.marker });
  const given = all.filter(([, value]) => value !== undefined);
  const isSpelt = (name: string): boolean => RUNTIME_VARIABLES.test(name) || name === MARKER_VARIABLE;
  return {
    flags: given.flatMap(([name, value]) => ['-e', isSpelt(name) ? `${name}=${value}` : name]),
    env: { ...Object.fromEntries(given.filter(([name]) => !isSpelt(name))), ...runtime.env },
  };
}

function exitOf(
  container: Container,
  { file }: Launch,
  said: string,
  code: number | null,
  signal: string | null,
): Exit {
  const { runtime, image } = container;
  const [, ownCode, limit] = /^(\d{1,3})(?: (memory|processes))?$/.exec(said) ?? [];
  if (ownCode !== undefined) {
    const exit = { code: Number(ownCode), signal: null };
    return limit === 'memory' || limit === 'processes' ? { ...exit, shortage: shortageOf(limit, container) } : exit;
  }
  if (said === 'missing') return { unstartable: `ENOENT: the image ${image} has no ${file}` };
  if (said === '' && signal === null)
    return { unstartable: `${runtime.name} did not start ${image}, and exited with code ${code}` };
  return { code: null, signal: signal ?? 'SIGKILL' };
}

/** What an agent has put in its place stays until its home is removed. */
function removeEntry(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isFile()) rmSync(path, { force: true });
}
