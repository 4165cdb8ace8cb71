import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { forgetProject, knownProjects } from '../../config/known-projects.ts';
import { type Engine, openEngine } from '../../engine/engine.ts';
import { isGone, type ProjectStopped, stopEach, stopProject, stopWithoutStore } from '../../engine/stop-project.ts';
import { type Location, locateProject } from '../../git/locate.ts';
import { latchFile } from '../../governance/latch.ts';
import { operatorVia } from '../../governance/recorder.ts';
import { hasCode, Refusal } from '../../model/problem.ts';
import { plural } from '../../model/text.ts';
import { backoff, SECOND } from '../../model/time.ts';
import { addCommand, EXIT, type ExitCode, inEngine, projectDir, terminalFor } from '../command.ts';
import type { Terminal } from '../terminal.ts';
import { landLabels } from './control.ts';

export function addStopCommand(program: Command): void {
  addCommand(program, 'stop', 'end every agent now, and start none until resume', 'signalbox stop')
    .option('--all', 'in every project that this account has run; it works from any folder')
    .action(({ all }: { all?: boolean }, command: Command) => (all ? stopAll(command) : stop(command)));
}

async function stop(command: Command): Promise<void> {
  const terminal = terminalFor(command);
  const dir = projectDir(command);
  terminal.progress('Stopping every agent.');
  let engine: Engine;
  try {
    engine = await openEngine({ dir, env: process.env });
  } catch (error) {
    const { stateDir } = await locateProject(dir, process.env);
    process.exitCode = reportStop(
      terminal,
      await persisting(terminal, stateDir, () => stopWithoutStore(stateDir, error)),
    );
    return;
  }
  await inEngine(engine, terminal, async (shell) => {
    const stopped = await persisting(terminal, engine.store.dir, () => shell.api.fleet.stop());
    if (stopped.warnings.length === 0) await landLabels(shell);
    return reportStop(terminal, stopped);
  });
}

/** Stops again for as long as a cluster keeps pods from being ended, unless someone resumes. */
async function persisting(
  terminal: Terminal,
  stateDir: string,
  stopOnce: () => Promise<ProjectStopped>,
): Promise<ProjectStopped> {
  const [killed, told] = [new Set<string>(), new Set<string>()];
  for (let tries = 1; ; tries += 1) {
    const { isPending, ...stopped } = await stopOnce();
    for (const id of stopped.killed) killed.add(id);
    if (!isPending) return { ...stopped, killed: [...killed] };
    const left = `${plural(stopped.survivors, 'pod')} may be running, each under its caps. Trying again until that works, or Ctrl-C. A driver goes on trying too.`;
    for (const line of [...stopped.warnings, left]) if (!told.has(line) && told.add(line)) terminal.progress(line);
    await delay(backoff(tries, SECOND / 2, 15 * SECOND));
    if (!existsSync(latchFile(stateDir)))
      return {
        ...stopped,
        killed: [...killed],
        warnings: ['It was resumed meanwhile. Its driver goes on ending those pods.'],
      };
  }
}

function reportStop(terminal: Terminal, stopped: ProjectStopped): ExitCode {
  const { killed, survivors, warnings } = stopped;
  for (const warning of warnings) terminal.progress(warning);
  terminal.result(
    { stopped: true, killed, survivors, warnings },
    `Stopped. ${describeStop(stopped)} Nothing starts until signalbox resume.`,
  );
  return survivors === 0 ? EXIT.fine : EXIT.trouble;
}

async function stopAll(command: Command): Promise<void> {
  const terminal = terminalFor(command);
  const { env } = process;
  terminal.progress('Stopping every agent of every project.');
  const { projects: known, warnings } = knownProjects(env);
  const stopOne = async (place: Location): Promise<ProjectStopped> => {
    const stopped = await persisting(terminal, place.stateDir, () => stopProject(place, env, operatorVia('cli')));
    if (!isGone(place)) return stopped;
    if (stopped.survivors === 0) forgetProject(env, place);
    const gone =
      'Its folder has moved or is gone. Only its processes on this machine could be ended now, and it is stopped when it is back.';
    return { ...stopped, warnings: [gone, ...stopped.warnings] };
  };
  const stopping = stopEach(known, stopOne);
  const here = await projectHere(command);
  const isNew = here !== null && !isGone(here) && !known.some(({ stateDir }) => stateDir === here.stateDir);
  const projects = (await Promise.all([stopping, stopEach(isNew ? [here] : [], stopOne)])).flat();
  const survivors = projects.reduce((sum, project) => sum + project.survivors, 0);
  for (const warning of warnings) terminal.progress(warning);
  terminal.result(
    { stopped: true, survivors, warnings, projects },
    projects.map((project) => `${project.root}: ${[describeStop(project), ...project.warnings].join(' ')}`),
    projects.length === 0
      ? 'No project has been run from this account.'
      : `Stopped ${plural(projects.length, 'project')}. Nothing starts in one until signalbox resume is run in it.`,
  );
  process.exitCode = survivors === 0 && warnings.length === 0 ? EXIT.fine : EXIT.trouble;
}

/** Null outside a repository, also in a folder that has been deleted. */
async function projectHere(command: Command): Promise<Location | null> {
  try {
    return await locateProject(projectDir(command), process.env);
  } catch (error) {
    if (error instanceof Refusal || hasCode(error, 'ENOENT')) return null;
    throw error;
  }
}

function describeStop({ killed, survivors }: ProjectStopped): string {
  const left =
    survivors === 0 ? 'No process is left.' : `${plural(survivors, 'process', 'processes')} could not be ended.`;
  return killed.length > 0 ? `Killed ${killed.join(', ')}. ${left}` : left;
}
