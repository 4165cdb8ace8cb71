import { Command, CommanderError } from 'commander';
import { ORPCError } from '@orpc/server';
import { asRecord } from '../model/json.ts';
import { describeProblem, hasCode, type Problem, problemOf } from '../model/problem.ts';
import { printable } from '../model/text.ts';
import { addCommonOptions, EXIT } from './command.ts';
import { addConsoleCommands, openAction } from './commands/console.ts';
import { addControlCommands } from './commands/control.ts';
import { addIssueCommands } from './commands/issue.ts';
import { addPullCommands } from './commands/pull.ts';
import { addSetupCommands } from './commands/setup.ts';
import { addStatusCommands } from './commands/status.ts';
import { addWorkCommands } from './commands/work.ts';
import { version } from '../../package.json';

// A reader such as `head` may close the pipe early. What is under way must still be finished.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (!hasCode(error, 'EPIPE')) throw error;
  });
}

// Where the launcher had to start a newer Node, killing the launcher must end this process too.
process.on('disconnect', () => process.exit(EXIT.couldNotRun));
process.channel?.unref();

const program = new Command('signalbox')
  .description('Runs coding agents on ready issues, each in its own worktree, and brings back pull requests.')
  .version(version)
  .enablePositionalOptions()
  .configureOutput({ outputError: (text, write) => write(printable(text)) })
  .showHelpAfterError('Add --help to see how it is used.')
  .exitOverride()
  .helpCommand(true);
addConsoleCommands(program);
addSetupCommands(program);
addIssueCommands(program);
addPullCommands(program);
addWorkCommands(program);
addStatusCommands(program);
addControlCommands(program);
addCommonOptions(program, 'signalbox demo').argument('[command]').action(openAction);

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.fine : EXIT.couldNotRun;
  const problem = describe(error);
  // Commander has printed its own.
  if (!(error instanceof CommanderError)) process.stderr.write(`${printable(describeProblem(problem))}\n`);
  if (process.exitCode !== EXIT.fine && process.argv.includes('--json'))
    process.stdout.write(`${JSON.stringify({ error: problem })}\n`);
}
// A tracker request that hangs must not keep a command that has its answer from exiting.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
);
process.exit();

function describe(error: unknown): Problem {
  const fix = error instanceof ORPCError ? asRecord(error.data).fix : undefined;
  return typeof fix === 'string' ? { ...problemOf(error), fix } : problemOf(error);
}
