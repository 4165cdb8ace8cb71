import { execFileSync } from 'node:child_process';
import { copyFileSync, rmSync } from 'node:fs';
import type { Ending } from '../model/run.ts';
import { describeExit, exitCodeOf, type Keeping, supervise } from './supervise.ts';

const SHELL = process.platform === 'win32' ? { file: 'cmd.exe', flag: '/c' } : { file: '/bin/sh', flag: '-c' };

/** Runs the plan's shell commands in order. Null where all of them passed. */
export async function runCommands(keeping: Keeping): Promise<Ending | null> {
  const { plan, journal, watchdog } = keeping;
  for (const { source, command } of plan.commands) {
    journal.progress.action = source === 'setup' ? 'Setting up' : 'Checking';
    journal.notice(`${journal.progress.action}: ${command}`);
    const launch = { file: SHELL.file, args: [SHELL.flag, command], env: commandEnvironment(keeping), stdin: '' };
    const { exit, output } = await supervise(keeping, { ...launch, source });
    const halted = watchdog.ending;
    if (halted && halted.kind !== 'timeout' && halted.kind !== 'silence') return halted;
    if (halted || exitCodeOf(exit) !== 0) {
      const cause = `The ${source} command ${describeExit(exit)}. ${halted?.detail ?? ''}`.trim();
      return { kind: `${source}_failed`, detail: `${cause}\n${output}`.trim() };
    }
  }
  return null;
}

/** Commands run without the agent's credential. */
function commandEnvironment({ plan, env }: Keeping): NodeJS.ProcessEnv {
  const agentOnly = (plan.agent?.passEnv ?? []).filter((name) => !plan.passEnv.includes(name));
  return { ...Object.fromEntries(Object.entries(env).filter(([name]) => !agentOnly.includes(name))), ...plan.setEnv };
}

/** The worktree's content as a git tree, made with an index of its own. Null where git cannot read it. */
export function recordBaseline({ plan, env, journal }: Keeping, index: string): string | null {
  const git = (args: string[], extra = {}): string =>
    execFileSync('git', args, { cwd: plan.cwd, env: { ...env, ...extra }, encoding: 'utf8', timeout: 300_000 }).trim();
  try {
    copyFileSync(git(['rev-parse', '--path-format=absolute', '--git-path', 'index']), index);
    git(['-c', 'core.sparseCheckout=false', 'add', '--all'], { GIT_INDEX_FILE: index });
    return git(['write-tree'], { GIT_INDEX_FILE: index });
  } catch (error) {
    journal.notice(`What setup wrote will count as the agent's changes: ${String(error)}`, 'warning');
    return null;
  } finally {
    rmSync(index, { force: true });
  }
}
