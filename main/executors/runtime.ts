import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { Refusal } from '../model/problem.ts';
import { tail } from '../model/text.ts';
import { SECOND } from '../model/time.ts';

/** Docker's or Podman's command, with the whole environment that it is run in. It holds no secret. */
export interface Runtime {
  name: 'docker' | 'podman';
  file: string;
  env: Record<string, string>;
}

export interface Answer {
  ok: boolean;
  stdout: string;
  /** The end of its stderr, or why it gave no answer. */
  complaint: string;
}

/** What tells a runtime's command where its engine, storage and settings are. Not a proxy's, which Podman would pass on. */
export const RUNTIME_VARIABLES =
  /^(PATH|HOME|USER|TMPDIR|XDG_\w+_(HOME|DIR)|DBUS_SESSION_BUS_ADDRESS|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY|API_VERSION)|CONTAINER_(HOST|CONNECTION)|CONTAINERS_\w*CONF\w*|SYSTEMROOT|USERPROFILE|APPDATA|LOCALAPPDATA|PROGRAMDATA)$/i;

const ANSWER_MS = 30 * SECOND;
const GIVE_UP_MS = 10 * SECOND;
const RETRY_MS = 100;

export async function ask({ file, env }: Runtime, args: string[]): Promise<Answer> {
  const child = spawn(file, args, { env, detached: true, windowsHide: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const deadline = setTimeout(() => child.kill('SIGKILL'), ANSWER_MS);
  const failure = new Promise<string | null>((resolve) => {
    child.once('error', (error) => resolve(error.message));
    child.once('exit', (code) =>
      resolve(code === 0 ? null : `It ${code ? `exited with code ${code}` : 'gave no answer'}.`),
    );
  });
  const [stdout, stderr, why] = await Promise.all([text(child.stdout), text(child.stderr), failure]);
  clearTimeout(deadline);
  return { ok: why === null, stdout, complaint: tail(stderr.trim(), 1000) || (why ?? '') };
}

/** As with markers, the name for a project is the start of the name for each of its runs. */
export function containerName(marker: string): string {
  return `signalbox-${marker.replaceAll(':', '-')}`;
}

/** Running or not. Throws if the runtime does not answer. */
export async function listContainers(runtime: Runtime, prefix: string): Promise<string[]> {
  const { ok, stdout, complaint } = await ask(runtime, [
    'ps',
    '--all',
    `--filter=name=${prefix}`,
    '--format={{.Names}}',
  ]);
  if (!ok)
    throw new Refusal(
      `${runtime.name} does not answer: ${complaint}`,
      `Start it, and see that ${runtime.name} ps works.`,
    );
  return stdout.split(/\s+/).filter((name) => name.startsWith(prefix));
}

/** Kills and removes them by name, until a fresh look finds none. Resolves to the number that outlived that. */
export async function removeContainers(runtime: Runtime, prefix: string): Promise<number> {
  const start = performance.now();
  for (let round = 0; ; round += 1) {
    const names = await listContainers(runtime, prefix);
    if (names.length === 0 || (round > 0 && performance.now() - start > GIVE_UP_MS)) return names.length;
    if (round > 0) await delay(RETRY_MS);
    // Either fails for one that is on its way out already. The next look decides.
    await ask(runtime, ['kill', ...names]);
    await ask(runtime, ['rm', '--force', '--volumes', ...names]);
  }
}
