import { delimiter, dirname, isAbsolute } from 'node:path';
import { execa } from 'execa';
import { hasCode, Refusal } from '../model/problem.ts';
import { tail } from '../model/text.ts';
import { formatDuration, MINUTE } from '../model/time.ts';

interface GitOptions {
  /** Exit codes besides 0 that are answers, not failures. */
  tolerate?: number[];
  input?: string;
  /** For what is not text. */
  inputFile?: string;
  outputFile?: string;
  deadlineMs?: number;
  /** Only so many characters of the output are wanted, and git is cut off there. */
  upTo?: number;
}

/** A credential of Signalbox's own, which git uses for one server in place of the operator's. */
export interface GitLogin {
  origin: string;
  user: string;
  password(): Promise<string>;
  /** Finds out whether the password still holds, and has it replaced if not. */
  recheck(): Promise<unknown>;
}

type FindLogin = () => Promise<GitLogin | null>;

/** Variables that would point git at another repository, as they do inside a hook. */
const REDIRECTS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE)$/;
/** Git has no use for these, and a hook may run what an agent wrote. */
const OWN_SECRETS = /^SIGNALBOX_(APP_\w+|WEBHOOK_SECRET)$/;
const NO_PROMPTS = { GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never', GIT_EDITOR: 'false', GIT_OPTIONAL_LOCKS: '0' };

/** Settings through which a file in a worktree could be run, or git be sent somewhere by one. */
const INERT = {
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'core.sparseCheckout': 'false',
  'submodule.recurse': 'false',
  'fetch.recurseSubmodules': 'no',
  'push.recurseSubmodules': 'no',
};
/** The programs that attributes can call on, and what stands in for each. */
const DRIVERS: [RegExp, Record<string, string>][] = [
  [/^(filter\..+)\.\w+$/, { clean: '', smudge: '', process: '', required: 'false' }],
  [/^(diff\..+)\.(?:command|textconv)$/, { command: 'true', textconv: 'cat' }],
  [/^(merge\..+)\.driver$/, { driver: 'git merge-file %A %O %B' }],
  [/^(hook\..+)\.command$/, { enabled: 'false' }],
];

export class GitError extends Refusal {
  /** Undefined where git did not end by itself. */
  readonly exitCode: number | undefined;

  constructor(message: string, exitCode?: number) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** Runs git in one folder with the operator's own setup. No command can prompt, and each has a deadline. */
export class Git {
  readonly cwd: string;
  /** For `overNetwork`. */
  readonly findLogin: FindLogin;
  readonly #env: NodeJS.ProcessEnv;
  readonly #extra: NodeJS.ProcessEnv;
  readonly #guard: () => void;

  constructor(
    cwd: string,
    env: NodeJS.ProcessEnv,
    extra: NodeJS.ProcessEnv = {},
    guard = (): void => {},
    findLogin: FindLogin = async () => null,
  ) {
    this.cwd = cwd;
    this.findLogin = findLogin;
    this.#env = Object.fromEntries(
      Object.entries(env).filter(([name]) => !REDIRECTS.test(name) && !OWN_SECRETS.test(name)),
    );
    this.#extra = extra;
    this.#guard = guard;
  }

  at(cwd: string): Git {
    return new Git(cwd, this.#env, this.#extra, this.#guard, this.findLogin);
  }

  /** A worktree that has lost its link must not resolve to a repository around it. */
  inWorktree(path: string): Git {
    const own = { GIT_CEILING_DIRECTORIES: dirname(path), GIT_DIR: undefined, GIT_WORK_TREE: undefined };
    return this.at(path).withEnv(own);
  }

  variable(name: string): string | undefined {
    return name in this.#extra ? this.#extra[name] : this.#env[name];
  }

  /** These outrank every config file, also in submodules. */
  withConfig(settings: Record<string, string>): Git {
    const first = Number(this.variable('GIT_CONFIG_COUNT') || 0);
    const entries = Object.entries(settings);
    const variables = entries.flatMap(([key, value], index): [string, string][] => [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ]);
    return this.withEnv({ ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + entries.length) });
  }

  /** Git that runs no hook, filter or driver. The operator's own may name a script by its path in the worktree. */
  async inert(): Promise<Git> {
    const settings: Record<string, string> = { ...INERT };
    for (const key of await this.fields(['config', '-z', '--name-only', '--list'])) {
      for (const [pattern, standIns] of DRIVERS) {
        const driver = pattern.exec(key)?.[1];
        for (const [name, value] of driver === undefined ? [] : Object.entries(standIns))
          settings[`${driver}.${name}`] = value;
      }
    }
    const PATH = this.variable('PATH')?.split(delimiter).filter(isAbsolute).join(delimiter);
    return this.withConfig(settings).withEnv(PATH ? { PATH } : {});
  }

  withEnv(extra: NodeJS.ProcessEnv): Git {
    return new Git(this.cwd, this.#env, { ...this.#extra, ...extra }, this.#guard, this.findLogin);
  }

  /** `guard` is called before each command, and throws to keep it from starting. */
  guardedBy(guard: () => void): Git {
    return new Git(this.cwd, this.#env, this.#extra, guard, this.findLogin);
  }

  withLogin(findLogin: FindLogin): Git {
    return new Git(this.cwd, this.#env, this.#extra, this.#guard, findLogin);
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
    const { tolerate = [], input = '', inputFile, outputFile, upTo, deadlineMs = 10 * MINUTE } = options;
    this.#guard();
    const child = execa('git', ['-C', this.cwd, ...args], {
      env: { ...this.#env, ...NO_PROMPTS, ...this.#extra },
      extendEnv: false,
      // In a session of its own, ssh and gpg find no terminal to ask on.
      detached: true,
      ...(inputFile === undefined ? { input } : { inputFile }),
      ...(outputFile === undefined ? {} : { stdout: { file: outputFile }, buffer: { stdout: false } }),
      ...(upTo === undefined ? {} : { maxBuffer: { stdout: upTo } }),
      reject: false,
      timeout: deadlineMs,
      killDescendants: true,
    });
    const { stdout = '', stderr, exitCode, timedOut, isMaxBuffer, cause, shortMessage } = await child;
    if (upTo !== undefined && isMaxBuffer) return { stdout, exitCode: 0 };
    if (exitCode !== undefined && !timedOut && (exitCode === 0 || tolerate.includes(exitCode))) {
      return { stdout, exitCode };
    }
    if (hasCode(cause, 'ENOENT')) throw new Refusal('git was not found on PATH.', 'Install git 2.38 or later.');
    const output = tail(`${stdout}\n${stderr}`.trim(), 8000) || shortMessage;
    const verb = timedOut ? `gave no answer within ${formatDuration(deadlineMs)}` : 'failed';
    const command = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith('-'));
    throw new GitError(`git ${command} ${verb}:\n${output}`, timedOut ? undefined : exitCode);
  }
}
