import { spawn } from 'node:child_process';
import { appendFileSync, closeSync, openSync, readdirSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { programPath } from '../config/installation.ts';
import { currentSecrets } from '../config/stored-secrets.ts';
import { KEEPER_VARIABLE } from '../executors/markers.ts';
import { isAlive } from '../executors/process-table.ts';
import type { Ending } from '../model/run.ts';
import type { KnownSecrets } from '../model/secrets.ts';
import { tail } from '../model/text.ts';
import { allowedEnvironment, AS_NODE } from '../runners/environment.ts';
import type { RunFolder } from './folder.ts';
import { EARLY, GO, type KeeperState } from './plan.ts';

const START_GRACE_MS = 30_000;
/** A larger young generation grows with the stream. With a smaller one, chunks outlive it and pile up in the old. */
const NODE_FLAGS = ['--max-semi-space-size=4'];

export interface KeeperReport {
  state: KeeperState | null;
  /** Null while the keeper is at work. */
  ending: Ending | null;
}

interface Launch {
  /** When it was sent to work. */
  at: number;
  exited: boolean;
  isEarly: boolean;
  input: Writable | undefined;
}

/** Whatever starts keepers that are not on this machine. */
interface Elsewhere {
  tend(folder: RunFolder): KeeperReport;
}

/** Starts keepers and tells how each is doing, whichever process started it. */
export class Keepers {
  readonly #env: NodeJS.ProcessEnv;
  readonly #secrets: KnownSecrets;
  readonly #pods: Elsewhere | undefined;
  readonly #onExit: () => void;
  readonly #program: string;
  readonly #launched = new Map<string, Launch>();
  readonly #early = new Map<string, Launch>();

  constructor(
    { env, secrets, pods }: { env: NodeJS.ProcessEnv; secrets: KnownSecrets; pods?: Elsewhere },
    onExit: () => void,
    program = programPath('keeper'),
  ) {
    this.#env = env;
    this.#secrets = secrets;
    this.#pods = pods;
    this.#onExit = onExit;
    this.#program = program;
  }

  /** Launches a keeper if none has claimed the folder. Two are harmless: only one gets the claim. */
  tend(folder: RunFolder): KeeperReport {
    if (this.#pods && folder.has('pod.json')) return this.#pods.tend(folder);
    const report = folder.claim() ? inspect(folder, this.#program) : this.#awaitClaim(folder);
    if (report.ending) this.#launched.delete(folder.dir);
    return report;
  }

  /** Has a keeper load while its worktree is made. It waits for `tend`, and ends at `dismiss` or with this process. */
  startEarly(folder: RunFolder, marker: string, passEnv: string[]): void {
    folder.create();
    this.#early.set(folder.dir, this.#spawn(folder, marker, passEnv, true));
  }

  /** Does nothing to one that has been sent to work. */
  dismiss(folder: RunFolder): void {
    this.#early.get(folder.dir)?.input?.end();
    this.#early.delete(folder.dir);
  }

  #awaitClaim(folder: RunFolder): KeeperReport {
    const last = this.#launched.get(folder.dir);
    // An early one may have been swept away with what a dead driver left of the run.
    const launch = last && !(last.isEarly && last.exited) ? last : this.#launch(folder);
    const gaveUp = launch.exited || performance.now() - launch.at > START_GRACE_MS;
    return { state: null, ending: gaveUp && folder.tryClaim(null) ? diedAtStart(folder, this.#program) : null };
  }

  #launch(folder: RunFolder): Launch {
    const { marker, passEnv, agent } = folder.plan();
    const secrets = currentSecrets({ env: this.#env, secrets: this.#secrets });
    const early = this.#early.get(folder.dir);
    this.#early.delete(folder.dir);
    const launch =
      early && !early.exited ? early : this.#spawn(folder, marker, [...passEnv, ...(agent?.passEnv ?? [])], false);
    launch.at = performance.now();
    this.#launched.set(folder.dir, launch);
    // By a pipe, so that no file or variable holds them.
    launch.input?.end(secrets.join('\n') + GO);
    return launch;
  }

  #spawn(folder: RunFolder, marker: string, passEnv: string[], isEarly: boolean): Launch {
    const log = openSync(folder.path('keeper.log'), 'a');
    const child = spawn(process.execPath, [...NODE_FLAGS, this.#program, folder.dir, ...(isEarly ? [EARLY] : [])], {
      cwd: folder.dir,
      env: { ...allowedEnvironment(this.#env, passEnv), ...AS_NODE, [KEEPER_VARIABLE]: marker },
      detached: true,
      stdio: ['pipe', log, log, ...Array<number>(leakyDescriptors()).fill(log)],
      windowsHide: true,
    });
    closeSync(log);
    // A keeper that does not read its input has died, which its exit tells.
    const launch = { at: performance.now(), exited: false, isEarly, input: child.stdin?.on('error', () => {}) };
    const noteExit = (): void => {
      launch.exited = true;
      this.#onExit();
    };
    child.once('exit', noteExit);
    child.once('error', (error) => {
      appendFileSync(folder.path('keeper.log'), `${error.message}\n`);
      noteExit();
    });
    child.unref();
    return launch;
  }
}

/**
 * Chromium opens sockets and files that a child would inherit, and a keeper would hold them long after the console
 * has quit. This many descriptors after stderr are replaced in the child, and Node passes none of them on.
 */
function leakyDescriptors(): number {
  if (!process.versions.electron || process.platform === 'win32') return 0;
  return Math.max(...readdirSync('/dev/fd').map(Number)) - 2;
}

export function isKeeperAtWork(folder: RunFolder): boolean {
  const keeper = folder.claim()?.keeper;
  return keeper ? isAlive(keeper) : false;
}

function inspect(folder: RunFolder, program: string): KeeperReport {
  // In this order: a keeper that is found dead has written all that it ever will.
  const alive = isKeeperAtWork(folder);
  const state = alive ? folder.state() : folder.lastState();
  if (alive || state?.ending) return { state, ending: state?.ending ?? null };
  if (state === null) return { state, ending: diedAtStart(folder, program) };
  const more = state.progress.undercounted
    ? ' It may have spent more than is shown, so budgets count its whole cap.'
    : '';
  const detail = `The keeper of this run died, and its agent was ended.${more}\n${stderrOf(folder)}`.trim();
  return { state, ending: { kind: 'keeper_died', detail } };
}

function diedAtStart(folder: RunFolder, program: string): Ending {
  const detail = `The keeper (${process.execPath} ${program}) died before its first record.\n${stderrOf(folder)}`;
  return { kind: 'dispatch_child_died', detail: detail.trim() };
}

function stderrOf(folder: RunFolder): string {
  return tail(folder.text('keeper.log').trim(), 2000);
}
