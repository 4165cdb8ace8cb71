import { execFileSync } from 'node:child_process';
import { copyFileSync, rmSync } from 'node:fs';
import type { Ending } from '../model/run.ts';
import { isConfinedPlan } from './plan.ts';
import { describeExit, exitCodeOf, type Keeping, supervise } from './supervise.ts';

const SH = { file: '/bin/sh', flag: '-c' };
const HOST_SHELL = process.platform === 'win32' ? { file: 'cmd.exe', flag: '/c' } : SH;
/** The ref keeps the tree until it is brought out. */
const BASELINE_INSIDE = `cp .git/index /tmp/index && export GIT_INDEX_FILE=/tmp/index && git add --all &&
  tree=$(git write-tree) && git update-ref refs/signalbox/baseline "$tree" && echo "$tree"`;

/** Runs the plan's shell commands in order. Null where all of them passed. */
export async function runCommands(keeping: Keeping): Promise<Ending | null> {
  const { plan, journal, watchdog } = keeping;
  const shell = isConfinedPlan(plan) ? SH : HOST_SHELL;
  for (const { source, command } of plan.commands) {
    journal.progress.action = source === 'setup' ? 'Setting up' : 'Checking';
    journal.notice(`${journal.progress.action}: ${command}`);
    const launch = { file: shell.file, args: [shell.flag, command], env: commandEnvironment(keeping), stdin: '' };
    const { exit, shortage, output } = await supervise(keeping, { ...launch, source });
    const halted = watchdog.ending;
    if (halted && halted.kind !== 'timeout' && halted.kind !== 'silence') return halted;
    if (halted || exitCodeOf(exit) !== 0) {
      const cause = `The ${source} command ${describeExit(exit)}. ${halted?.detail ?? ''}`.trim();
      const detail = `${shortage?.detail ?? ''} ${cause}\n${output}`.trim();
      return { kind: shortage?.kind ?? `${source}_failed`, detail };
    }
  }
  return null;
}

/** Commands run without the agent's credential. */
function commandEnvironment({ plan, venue: { env } }: Keeping): NodeJS.ProcessEnv {
  const agentOnly = (plan.agent?.passEnv ?? []).filter((name) => !plan.passEnv.includes(name));
  return { ...Object.fromEntries(Object.entries(env).filter(([name]) => !agentOnly.includes(name))), ...plan.setEnv };
}

/** The worktree's content as a git tree, made with an index of its own. Null where git cannot read it. */
export async function recordBaseline(keeping: Keeping): Promise<string | null> {
  try {
    return isConfinedPlan(keeping.plan) ? await baselineInContainer(keeping) : baselineOnHost(keeping);
  } catch (error) {
    keeping.journal.notice(`What setup wrote will count as the agent's changes: ${String(error)}`, 'warning');
    return null;
  }
}

async function baselineInContainer(keeping: Keeping): Promise<string> {
  const launch = { file: SH.file, args: [SH.flag, BASELINE_INSIDE], env: {}, stdin: '' };
  const { exit, stdout } = await supervise(keeping, { ...launch, source: 'setup', silent: true, consume: () => true });
  const tree = /^[\da-f]{40,64}$/m.exec(stdout)?.[0];
  if (tree === undefined) throw new Error(`git ${describeExit(exit)}`);
  return tree;
}

function baselineOnHost({ plan, folder, venue: { env } }: Keeping): string {
  const index = folder.path('baseline.index');
  const git = (args: string[], extra = {}): string =>
    execFileSync('git', args, { cwd: plan.cwd, env: { ...env, ...extra }, encoding: 'utf8', timeout: 300_000 }).trim();
  try {
    copyFileSync(git(['rev-parse', '--path-format=absolute', '--git-path', 'index']), index);
    git(['-c', 'core.sparseCheckout=false', 'add', '--all'], { GIT_INDEX_FILE: index });
    return git(['write-tree'], { GIT_INDEX_FILE: index });
  } finally {
    rmSync(index, { force: true });
  }
}
