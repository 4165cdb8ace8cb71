import { Refusal } from '../model/problem.ts';
import { claudeCodeRunner } from './claude-code/index.ts';
import { commandRunner } from './command.ts';
import type { Runner } from './runner.ts';

export const RUNNERS: Runner[] = [claudeCodeRunner, commandRunner];

export function runnerNamed(name: string): Runner {
  const runner = RUNNERS.find((candidate) => candidate.name === name);
  if (runner) return runner;
  const names = RUNNERS.map((known) => known.name).join(' or ');
  throw new Refusal(`There is no runner "${name}" in this version.`, `Set agent.runner or --runner to ${names}.`);
}
