import { appendFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT, programPath } from '../config/installation.ts';
import { containerExecutor } from '../executors/container.ts';
import type { Executor } from '../executors/executor.ts';
import { hostExecutor } from '../executors/host.ts';
import { KEEPER_VARIABLE } from '../executors/markers.ts';
import { give, type Mounts, reach, readUntrusted } from '../executors/mounts.ts';
import { INSIDE, kitProgram } from '../model/sandbox.ts';
import { AS_NODE } from '../runners/environment.ts';
import type { Surroundings } from '../runners/runner.ts';
import type { RunFolder } from './folder.ts';
import type { Plan } from './plan.ts';

/** Where a run's programs work, and how the keeper and they reach each other. */
export interface Venue {
  executor: Executor;
  /** What they inherit. */
  env: NodeJS.ProcessEnv;
  surroundings: Surroundings;
  /** Where the agent's turnstile is on this machine. */
  turnstile: string;
  /** Carries a pause in and the guard's denials out, where the two sides share no folder. */
  relay(): void;
}

const LF = 0x0a;
/** An agent can write to the file of denials, and each line becomes a row of the audit log. */
const DENIALS_TAKEN = 1000;
const DENIAL_BYTES = 64 * 1024;

export function venueOf(plan: Plan, folder: RunFolder, env: NodeJS.ProcessEnv, inPod?: Executor): Venue {
  const { container, pod, marker } = plan;
  if (inPod) return inContainer(plan, { executor: inPod, mounts: INSIDE }, folder, env);
  if (pod) throw new Error('This plan is for a pod, and nothing of it runs on this machine.');
  if (!container) return onHost(folder, env);
  // With the keeper's variable, its calls to the runtime count as the keeper in a sweep.
  const runtime = { ...container.runtime, env: { ...container.runtime.env, [KEEPER_VARIABLE]: marker } };
  const executor = containerExecutor({ ...container, runtime });
  return inContainer(plan, { executor, mounts: container.mounts }, folder, env);
}

function onHost(folder: RunFolder, env: NodeJS.ProcessEnv): Venue {
  const turnstile = join(folder.dir, 'turnstile');
  const surroundings: Surroundings = {
    folder: folder.dir,
    installation: PACKAGE_ROOT,
    guard: { file: process.execPath, args: [programPath('guard'), folder.dir], env: AS_NODE },
    pauseFile: folder.path('pause'),
    turnstile,
    reach: (path) => (existsSync(path) ? path : null),
    give(name, text) {
      writeFileSync(join(folder.dir, name), text, { mode: 0o600 });
      return join(folder.dir, name);
    },
  };
  return { executor: hostExecutor, env, surroundings, turnstile, relay() {} };
}

/** The files that the two sides share lie at the top of the home, where no link can stand in for a folder above them. */
function inContainer(
  plan: Plan,
  { executor, mounts }: { executor: Executor; mounts: Mounts },
  folder: RunFolder,
  env: NodeJS.ProcessEnv,
): Venue {
  const [denials, turnstile] = [join(mounts.home, 'denials.jsonl'), join(mounts.home, 'turnstile')];
  for (const earlier of [denials, turnstile]) rmSync(earlier, { recursive: true, force: true });
  give(mounts, 'plan.json', JSON.stringify({ cwd: plan.cwd, guard: plan.guard }));

  let [isPaused, offset, taken] = [false, 0, 0];
  const relay = (): void => {
    if (!isPaused && (isPaused = folder.isPauseAsked())) give(mounts, 'pause', '');
    while (taken < DENIALS_TAKEN) {
      const bytes = readUntrusted(denials, offset, DENIAL_BYTES);
      const line = bytes.subarray(0, bytes.indexOf(LF) + 1);
      if (line.length === 0) return;
      appendFileSync(folder.path('denials.jsonl'), line);
      offset += line.length;
      taken += 1;
    }
  };
  const names = [...plan.passEnv, ...(plan.agent?.passEnv ?? [])].filter((name) => name !== 'PATH');
  const passed = Object.entries(env).filter(([name]) => names.includes(name));
  return {
    executor,
    env: { ...Object.fromEntries(passed), HOME: INSIDE.home },
    surroundings: {
      folder: INSIDE.home,
      installation: INSIDE.kit,
      guard: { file: INSIDE.node, args: [kitProgram('guard'), INSIDE.kit, INSIDE.home], env: {} },
      pauseFile: `${INSIDE.kit}/pause`,
      turnstile: `${INSIDE.home}/turnstile`,
      reach: (path) => reach(mounts, path),
      give: (name, text) => give(mounts, name, text),
    },
    turnstile,
    relay,
  };
}
