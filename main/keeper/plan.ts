import type { Container } from '../executors/container.ts';
import type { Micros } from '../model/money.ts';
import type { PriceBook } from '../model/prices.ts';
import type { Caps, Ending, ProcessId, Progress } from '../model/run.ts';

/** All that a keeper needs, resolved beforehand. It holds the names of secrets, never their values. */
export interface Plan {
  format: 1;
  marker: string;
  /** As its programs see it. */
  cwd: string;
  /** Where they run, unless that is this machine. */
  container?: Container;
  /** Where the keeper is in a pod itself. `work` is null where none is kept, and `known` is a commit that the console has. */
  pod?: { work: { branch: string; known: string } | null };
  /** While this file exists, nothing may run. */
  latch: string;
  graceMs: number;
  silenceMs: number;
  caps: Caps;
  /** Above `limitMicros` the run costs far more than those of its kind, and is ended. */
  breaker?: { limitMicros: Micros; medianMicros: Micros; factor: number };
  /** The operator's variables that commands and the agent get, besides the basics. */
  passEnv: string[];
  setEnv: Record<string, string>;
  /** Shell commands, run in order before the agent. */
  commands: { source: 'setup' | 'check'; command: string }[];
  agent: AgentPlan | null;
  /** What the guard holds the agent to. A plan from before there was a guard has none. */
  guard?: {
    branch: string;
    base: string;
    blockedPatterns: string[];
    blockedPrefixes?: string[];
    blockedExactly?: string[];
  };
}

export interface AgentPlan {
  runner: string;
  file: string;
  args: string[];
  /** Variables for the agent alone. */
  passEnv: string[];
  setEnv: Record<string, string>;
  model: string | null;
  prices: PriceBook;
  /** The session of an earlier run to go on with. */
  session: string | null;
  retry: { maxAttempts: number; backoffMs: number; exitCodes: number[] };
}

export function isConfinedPlan({ container, pod }: Pick<Plan, 'container' | 'pod'>): boolean {
  return container !== undefined || pod !== undefined;
}

/** What a keeper knows. It rewrites the whole of it, so a reader never sees half a change. */
export interface KeeperState {
  format: 1;
  progress: Progress;
  /** The command or agent that is running. */
  child: ProcessId | null;
  baselineTree: string | null;
  /** Written last, when every process of the run has been ended. */
  ending: Ending | null;
}

/** The flag of a keeper that is started before its plan is written. It does nothing unless its input ends with `GO`. */
export const EARLY = '--early';
export const GO = '\0';
