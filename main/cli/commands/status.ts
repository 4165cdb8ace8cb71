import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { ERRAND_WORDS } from '../../model/errand.ts';
import { formatId } from '../../model/ids.ts';
import { isResumable, type LoopView } from '../../model/loop.ts';
import { formatMoney, toUsd } from '../../model/money.ts';
import { describePod } from '../../model/pod.ts';
import { describeProblem } from '../../model/problem.ts';
import { actionOf } from '../../model/queue.ts';
import type { Run } from '../../model/run.ts';
import { firstLine } from '../../model/text.ts';
import { toolSubject } from '../../model/tools.ts';
import type { TranscriptRow } from '../../model/views.ts';
import { addCommand, type ExitCode, inProject, type Shell } from '../command.ts';
import { jobJson, jobRow } from '../job-report.ts';
import { describeLoop, loopJson } from '../loop-report.ts';
import { exitInterrupted, onInterrupt } from '../progress.ts';
import { describeRun, exitCodeFor, runCost, runJson, runState } from '../run-report.ts';
import { table } from '../terminal.ts';

const ENDED_SHOWN = 15;
const JOBS_SHOWN = 5;
const FOLLOW_MS = 200;

export function addStatusCommands(program: Command): void {
  addCommand(program, 'status', 'show the fleet and its runs', 'signalbox status --json').action(
    (_: unknown, command: Command) => inProject(command, status),
  );
  addCommand(program, 'attach <run>', "follow a run, or an item's latest, to its end", 'signalbox attach r12').action(
    (id: string, _: unknown, command: Command) => inProject(command, (shell) => attach(shell, id)),
  );
}

async function status({ api, terminal }: Shell): Promise<void> {
  const [overview, runs, loops] = [await api.fleet.overview(), await api.runs.recent(), await api.loops.recent()];
  const { project, dispatch, harness, slots, today, otherDriver, fault, problems, refusedWrites, survivors } = overview;
  const { pausedBy, stateDir } = await api.project.state();
  const jobs = await api.jobs.recent();
  const jobsShown = jobs.filter(({ end }, index) => !end || index >= jobs.length - JOBS_SHOWN);
  const isLive = (run: Run): boolean => run.phase !== 'ended';
  const shown = runs.filter((run, index) => isLive(run) || index >= runs.length - ENDED_SHOWN);
  const isShown = (loop: LoopView): boolean =>
    loop.status === 'pursuing' || isResumable(loop) || shown.some((run) => run.loop?.id === loop.id);
  const doing = (run: Run): string =>
    run.phase === 'running' || run.phase === 'verifying'
      ? actionOf(run)
      : firstLine(run.publishFailure?.output ?? run.detail ?? '');
  const noDriver = runs.some(isLive)
    ? 'Nothing is driving. signalbox run adopts the live runs.'
    : 'Nothing is driving.';
  terminal.result(
    {
      stopped: dispatch === 'stopped',
      paused: pausedBy !== null,
      stateDir,
      runs: runs.map(runJson),
      loops: loops.map(loopJson),
      jobs: jobs.map(jobJson),
      harness,
      slots,
      survivors,
      fault,
      problems,
      refusedWrites,
      driver: otherDriver,
      todayUsd: toUsd(today.spentMicros),
    },
    `${project.name}: ${dispatch} · ${harness} · ${slots.used}/${slots.max} slots · today ${formatMoney(today.spentMicros)} of ${formatMoney(today.limitMicros)}${today.unmeteredRuns > 0 ? `, and ${today.unmeteredRuns} unmetered` : ''}`,
    otherDriver ? `Driven by ${otherDriver.command} (process ${otherDriver.pid}).` : noDriver,
    [fault ?? [], problems].flat().map(describeProblem),
    refusedWrites.map(
      ({ id, item, what, error }) =>
        `Write ${id} to ${formatId(item)} was refused (${what}): ${error}\nRun signalbox write retry ${id}, or write drop ${id}.`,
    ),
    table(
      shown.map((run) => [
        run.id,
        formatId(run.item),
        runState(run),
        runCost(run),
        `${run.errand ? `(${ERRAND_WORDS[run.errand.kind].noun}) ` : ''}${run.title.slice(0, 50)}`,
        doing(run),
      ]),
    ),
    loops.filter(isShown).flatMap((loop) => ['', ...describeLoop(loop)]),
    jobsShown.length > 0 ? ['', table(jobsShown.map(jobRow))].flat() : [],
  );
}

async function attach(shell: Shell, typed: string): Promise<ExitCode> {
  const { api, terminal } = shell;
  const { id } = await api.runs.get({ id: typed });
  onInterrupt(shell, () => exitInterrupted(terminal));
  let [after, podShown] = [0, ''];
  const printNew = async (): Promise<void> => {
    const { pod } = (await api.runs.get({ id })).progress;
    if (pod && describePod(pod) !== podShown) terminal.stream(`· ${(podShown = describePod(pod))}`);
    for (
      let page = await api.runs.transcript({ id, after });
      page.end > after;
      page = await api.runs.transcript({ id, after })
    ) {
      for (const row of page.rows) terminal.stream(describeRow(row));
      after = page.end;
    }
  };
  // Only watching needs no driver, and leaves the lock to a command that wants it.
  while (await api.runs.isAttended({ id })) await Promise.all([printNew(), delay(FOLLOW_MS)]);
  let run: Run = await api.runs.get({ id });
  if (run.phase !== 'ended') {
    const settling = api.work.settle({ id, command: `attach ${id}` });
    while (!(await Promise.race([settling, delay(FOLLOW_MS, null)]))) await printNew();
    run = await settling;
  }
  await printNew();
  terminal.result(runJson(run), '', describeRun(run));
  return exitCodeFor([run]);
}

function describeRow(row: TranscriptRow): string {
  switch (row.type) {
    case 'text':
      return `\n${row.text}\n`;
    case 'tool_call':
      return `  ${row.name} ${firstLine(toolSubject(row))}${row.result?.isError ? ` (failed: ${firstLine(row.result.output)})` : ''}`;
    case 'result':
      return `\nResult: ${row.ok ? 'ok' : 'not ok'}. ${row.summary}`;
    case 'notice':
      return `· ${row.text}`;
    case 'output':
      return `  ${row.source}: ${row.text}`;
  }
}
