import { ORPCError } from '@orpc/server';
import { CommanderError } from 'commander';
import { asRecord } from '../model/json.ts';
import { describeProblem, type Problem, problemOf } from '../model/problem.ts';
import { EXIT, type ExitCode } from './command.ts';
import type { Terminal } from './terminal.ts';

/** Says why a command threw. Commander also throws once it has shown the help or the version. */
export function reportFailure(terminal: Terminal, error: unknown): ExitCode {
  if (error instanceof CommanderError && error.exitCode === 0) return EXIT.fine;
  const problem = describe(error);
  terminal.progress(describeProblem(problem));
  terminal.result({ error: problem });
  return EXIT.couldNotRun;
}

function describe(error: unknown): Problem {
  if (error instanceof CommanderError) {
    const cause = error.code === 'commander.help' ? 'A command is missing.' : error.message.replace(/^error: /, '');
    return { message: cause.replace(/^./, (first) => first.toUpperCase()), fix: 'Add --help to see how it is used.' };
  }
  const fix = error instanceof ORPCError ? asRecord(error.data).fix : undefined;
  return typeof fix === 'string' ? { ...problemOf(error), fix } : problemOf(error);
}
