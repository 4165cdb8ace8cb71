import type { Config } from '../config/schema.ts';
import type { AgentEvent, Tokens, ToolResult } from '../model/events.ts';
import type { Micros } from '../model/money.ts';
import type { Billing, Ending } from '../model/run.ts';
import type { Instant } from '../model/time.ts';
import type { Hook } from './hook.ts';

/** Knows one agent program: arguments in, events out. It starts and ends no process. */
export interface Runner {
  readonly name: string;
  /** Null where it needs no model. */
  readonly defaultModel: string | null;
  /** The price library's provider for the models that it may call besides the one it is given. */
  readonly provider: string | null;
  /** Whether no usage in its stream means that nothing was spent. */
  readonly reportsAllUsage: boolean;
  /** A signal on which it reports its exact cost before it exits. */
  readonly interrupt: NodeJS.Signals | null;
  /** It prints only its last words, when it ends. Its silence means nothing, and only the clock can stop it. */
  readonly silent?: boolean;
  /** It waits at no turnstile and its translator has no `poll`, so its keeper need not wake for either. */
  readonly needsNoTending?: boolean;
  /** What `doctor` warns of. */
  readonly caveat?: string;
  /** Arguments that print its version, and that exit 0 only if it is logged in. Neither spends anything. */
  readonly probe: { version: string[]; login?: string[]; howToLogIn?: string } | null;
  /** What else `doctor` is to look at, such as a server. Resolves to what it found, or throws a `Refusal`. */
  check?(config: Config, env: NodeJS.ProcessEnv, model: string | null): Promise<string>;
  /** Whether it takes this model without being told. */
  takes(model: string): boolean;
  /** What to start and with which credentials. Throws a `Refusal` if the config, or the model if given, cannot work. */
  setUp(config: Config, env: NodeJS.ProcessEnv, model?: string | null): Setup;
  /** What one attempt is started with, on top of the setup. */
  launch(attempt: AttemptTerms): Launching;
  /** A translator holds the state of one process's stream. It is made before the process starts. */
  translator(attempt: AttemptTerms): Translator;
  /** The command that opens a session in a terminal, after the program's name. */
  takeOver(session: string, env: NodeJS.ProcessEnv): string[] | null;
}

export interface Setup {
  program: string;
  args: string[];
  /** What to tell someone who lacks the program. */
  howToInstall: string;
  /** The operator's variables that it gets, and those that it must not get even through `pass_env`. */
  passEnv: string[];
  withholdEnv: string[];
  setEnv: Record<string, string>;
  billing: Billing;
  /**
   * Where the login depends on the model, this stands in for the probe's. `args` is null where it cannot be asked.
   * `scratch` is a variable that is to name a folder which is thrown away afterwards.
   */
  login?: { args: string[] | null; howToLogIn: string; scratch?: string };
  /** In a container, which has none of the operator's programs, files or logins. */
  confined: {
    program: string;
    /** Each where it differs. */
    args?: string[];
    passEnv?: string[];
    /** The variables that may hold its credential, the preferred one first. It gets one, and needs one if there are any. */
    keys: string[];
    /** A server that the config sends it to. */
    address?: string;
  };
}

/** What is around an agent, on this machine or in a container. Paths are as the agent sees them. */
export interface Surroundings {
  /** A folder of the run's own that the agent can write, outside the worktree. */
  folder: string;
  /** Where Signalbox's own files are. */
  installation: string;
  /** The program to ask before each tool call. */
  guard: Hook;
  /** While this file exists, the agent is to stop between two steps if it can. */
  pauseFile: string;
  /** Before a step, the agent may make this file and wait. The keeper removes it if the caps have room for the step. */
  turnstile: string;
  /** Where one of the agent's files or folders is on this machine. Null where it is not there, or not to be read. */
  reach(this: void, path: string): string | null;
  /** Writes a file for the agent to read, and returns its path. */
  give(this: void, name: string, text: string): string;
}

export interface AttemptTerms extends Surroundings {
  model: string | null;
  session: string | null;
  /** What is left of the run's caps. */
  budgetMicros: Micros;
  steps: number;
  /** The worktree. */
  cwd: string;
  prompt: string;
  /** What it inherits. */
  env: NodeJS.ProcessEnv;
}

export interface Launching {
  args: string[];
  env?: Record<string, string>;
}

export interface Translator {
  (message: Record<string, unknown>): RunnerEvent[];
  /** What the program has written elsewhere since the last call. It is asked many times a second. */
  poll?(): RunnerEvent[];
  /** What is left to say once the process is gone. `output` is the end of all that was no event. */
  end?(last: { output: string; stdout: string }): RunnerEvent[];
}

/** Usage of one model turn. A later event for the same `turn` replaces it. */
export interface TurnUsage {
  type: 'usage';
  tokens: Tokens;
  /** `opened`: billed, but it may yet be dropped, so not a step. `answered`: a step. `closed`: and its counts are final. */
  stage: 'opened' | 'answered' | 'closed';
  turn?: string;
  model?: string;
  hourlyCacheWrite?: number;
  costUsd?: number | undefined;
  /** Without this, `costUsd` outranks any price. `billed` yields to the operator's, and `guessed` to the list too. */
  costBasis?: 'billed' | 'guessed';
}

/** The runner's own account of all that it spent since its last one. */
export interface Total {
  type: 'total';
  /** `steps` are those that no usage has told of. */
  models: { model?: string; tokens: Tokens; costUsd?: number | undefined; steps?: number }[];
}

export interface Result {
  type: 'result';
  ok: boolean;
  summary: string;
  /** A reviewer's, as JSON, where it is not part of the summary. */
  verdict?: string;
  /** Why no real agent did the work, where the program says so. */
  stubbed?: string;
  /** Why it did not finish, where the stream says. */
  failure?: Ending;
}

export type RunnerEvent =
  | Extract<AgentEvent, { type: 'session' | 'text' | 'tool_call' }>
  | ToolResult
  | TurnUsage
  | Total
  | Result
  | { type: 'warning'; text: string }
  /** It goes on, so any result that it gave no longer stands. */
  | { type: 'working' }
  /** Something may have been billed whose usage will never be known. */
  | { type: 'uncounted'; what: string }
  /** `agents` are those among the open tasks that are still doing the work. */
  | { type: 'background_tasks'; open: number; agents: number }
  /** With `isAsleep` the program would wait that long itself, so its attempt is ended. */
  | { type: 'usage_limit'; resetsAt: Instant | null; isAsleep?: boolean }
  /** The program would go on trying, in vain. */
  | { type: 'hopeless'; ending: Ending };
