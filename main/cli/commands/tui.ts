import { type Command, Option } from 'commander';
import { pinnedHarness } from '../../governance/harness.ts';
import { refuseInsideRun } from '../../governance/trust.ts';
import { Refusal } from '../../model/problem.ts';
import { addCommand, inProject, type Shell } from '../command.ts';
import { exitInterrupted } from '../progress.ts';
import { runJson } from '../run-report.ts';

interface TuiOptions {
  watch?: boolean;
  harness?: string;
}

export function addTuiCommands(program: Command): void {
  addCommand(program, 'tui', 'the console in a terminal; it drives the queue, as the window does', 'signalbox tui')
    .option('--watch', 'leave the driving to other processes')
    .addOption(new Option('--harness <live|replay>', 'run real agents, or replay cassettes').conflicts('watch'))
    .action((options: TuiOptions, command: Command) => {
      refuseInsideRun(process.env);
      requireTerminal();
      return inProject(command, (shell) => tui(shell, options));
    });
}

function requireTerminal(): void {
  const fix = 'Run it in a terminal (with ssh, add -t). Scripts can use signalbox status --json.';
  const stream = (['stdin', 'stdout'] as const).find((name) => !process[name].isTTY);
  if (stream) throw new Refusal(`The dashboard needs a terminal, and ${stream} is not one.`, fix);
  if (process.env.TERM === 'dumb') throw new Refusal('The dashboard cannot be drawn where TERM is dumb.', fix);
}

async function tui(shell: Shell, { watch = false, harness }: TuiOptions): Promise<void> {
  const { api, engine, terminal } = shell;
  pinnedHarness(harness, engine.env);
  const { showDashboard } = await import('../../tui/index.tsx');
  const driver = watch ? null : engine.drive({ scope: 'fleet', command: 'tui', harness });
  try {
    const underWay = await showDashboard(engine, !watch);
    // A stop or an approval is seen through, unless the operator interrupts that too.
    process.on('SIGINT', () => exitInterrupted(terminal));
    await Promise.allSettled(underWay);
  } finally {
    await driver?.close();
  }
  const live = (await api.runs.recent()).filter(({ phase }) => phase !== 'ended');
  terminal.result(
    { runs: live.map(runJson) },
    live.length > 0 && !watch
      ? 'Agents go on under their caps. signalbox run adopts them, and signalbox stop ends them.'
      : [],
  );
}
