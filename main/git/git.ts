import { dirname } from 'node:path';
import { execa } from 'execa';
import { hasCode, Refusal } from '../model/problem.ts';
import { tail } from '../model/text.ts';
import { formatDuration, MINUTE } from '../model/time.ts';

interface GitOptions {
  /** Exit codes besides 0 that are answers, not failures. */
  tolerate?: number[];
  input?: string;
  deadlineMs?: number;
}

/** Variables that would point git at another repository, as they do inside a hook. */
const REDIRECTS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE)$/;
const NO_PROMPTS = { GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never', GIT_EDITOR: 'false', GIT_OPTIONAL_LOCKS: '0' };

export class GitError extends Refusal {}

/** Runs git in one folder with the operator's own setup. No command can prompt, and each has a deadline. */
export class Git {
  readonly cwd: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #extra: NodeJS.ProcessEnv;
  readonly #guard: () => void;

  constructor(cwd: string, env: NodeJS.ProcessEnv, extra: NodeJS.ProcessEnv = {}, guard = (): void => {}) {
    this.cwd = cwd;
    this.#env = Object.fromEntries(Object.entries(env).filter(([name]) => !REDIRECTS.test(name)));
    this.#extra = extra;
    this.#guard = guard;
  }

  at(cwd: string): Git {
    return new Git(cwd, this.#env, this.#extra, this.#guard);
  }

  /** A worktree that has lost its link must not resolve to a repository around it. */
  inWorktree(path: string): Git {
    return this.at(path).withEnv({ GIT_CEILING_DIRECTORIES: dirname(path) });
  }

  withEnv(extra: NodeJS.ProcessEnv): Git {
    return new Git(this.cwd, this.#env, { ...this.#extra, ...extra }, this.#guard);
  }

  /** `guard` is called before each command, and throws to keep it from starting. */
  guardedBy(guard: () => void): Git {
    return new Git(this.cwd, this.#env, this.#extra, guard);
  }

  /** Standard output, less its final newline. */
  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).stdout;
  }

  /** For a command that answers no with exit code 1. */
  async test(args: string[]): Promise<boolean> {
    return (await this.run(args, { tolerate: [1] })).exitCode === 0;
  }

  /** For a command that prints NUL-separated fields. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.text(args, options)).split('\0').filter((field) => field !== '');
  }

  async run(args: string[], options: GitOptions = {}): Promise<{ stdout: string; exitCode: number }> {
    const { tolerate = [], input = '', deadlineMs = 10 * MINUTE } = options;
    this.#guard();
    const child = execa('git', ['-C', this.cwd, ...args], {
      env: { ...this.#env, ...NO_PROMPTS, ...this.#extra },
      extendEnv: false,
      // In a session of its own, ssh and gpg find no terminal to ask on.
      detached: true,
      input,
      reject: false,
      timeout: deadlineMs,
      killDescendants: true,
    });
    const { stdout, stderr, exitCode, timedOut, cause, shortMessage } = await child;
    if (exitCode !== undefined && !timedOut && (exitCode === 0 || tolerate.includes(exitCode))) {
      return { stdout, exitCode };
    }
    if (hasCode(cause, 'ENOENT')) throw new Refusal('git was not found on PATH.', 'Install git 2.38 or later.');
    const output = tail(`${stdout}\n${stderr}`.trim(), 8000) || shortMessage;
    const verb = timedOut ? `gave no answer within ${formatDuration(deadlineMs)}` : 'failed';
    throw new GitError(`git ${args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith('-'))} ${verb}:\n${output}`);
  }
}
