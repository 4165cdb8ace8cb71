import { type Command, Option } from 'commander';
import { HOW_TO_GO_LIVE } from '../../dispatch/agent-plan.ts';
import type { Forecast } from '../../engine/forecast.ts';
import { currentDriver } from '../../engine/lock.ts';
import { formatId } from '../../model/ids.ts';
import { formatMoney, toUsd } from '../../model/money.ts';
import { describeProblem, type Problem } from '../../model/problem.ts';
import type { Harness, Run } from '../../model/run.ts';
import { addCommand, amount, count, EXIT, type ExitCode, inProject, type Shell } from '../command.ts';
import { onInterrupt, ProgressLog } from '../progress.ts';
import { describeRun, exitCodeFor, runJson } from '../run-report.ts';
import { table } from '../terminal.ts';

interface RunOptions {
  loop?: boolean;
  drain?: boolean;
  workers?: number;
  dryRun?: boolean;
  harness?: string;
}

interface DispatchOptions extends Pick<RunOptions, 'dryRun' | 'harness'> {
  budget?: number;
  maxSteps?: number;
  timeout?: number;
  runner?: string;
  model?: string;
}

interface Waiting {
  item: string;
  reason: string;
}

export function addWorkCommands(program: Command): void {
  const withSharedOptions = (command: Command): Command =>
    command
      .option('--dry-run', 'show the verdict and the prompt, and change nothing')
      .option('--harness <live|replay>', 'run real agents, or replay cassettes');

  withSharedOptions(addCommand(program, 'run', 'run the top item of the queue', 'signalbox run --drain --workers 4'))
    .option('--loop', 'run the queue for ever')
    .addOption(new Option('--drain', 'run until nothing more can start and all runs have ended').conflicts('loop'))
    .option('--workers <n>', 'how many runs at once', count)
    .action((options: RunOptions, command: Command) =>
      inProject(command, async (shell) => {
        if (options.dryRun) return showForecast(shell, await shell.api.work.forecastQueue(queueTerms(options)));
        return options.loop ? runForever(shell, options) : runQueue(shell, options);
      }),
    );

  withSharedOptions(
    addCommand(
      program,
      'dispatch <id>',
      'run one item to its end, even while paused',
      'signalbox dispatch 12 --budget 3',
    ),
  )
    .option('--budget <usd>', 'its cost cap', amount)
    .option('--max-steps <n>', 'its step cap', count)
    .option('--timeout <minutes>', 'its time limit', amount)
    .option('--runner <name>', 'claude-code or command')
    .option('--model <name>', 'the model')
    .action((id: string, options: DispatchOptions, command: Command) =>
      inProject(command, (shell) => dispatch(shell, id, options)),
    );
}

export async function runQueue(shell: Shell, options: RunOptions): Promise<ExitCode> {
  const { api, terminal } = shell;
  const command = options.drain ? 'run --drain' : 'run';
  const { result, runs } = await withProgress(shell, new ProgressLog(shell), () =>
    api.work.queue({ ...queueTerms(options), command }),
  );
  if (result.other) {
    const { pid, command: driver } = result.other;
    terminal.result(
      { runs: [], waiting: [], driver: { pid, command: driver } },
      `Another process is driving: ${driver} (process ${pid}).`,
    );
    return EXIT.fine;
  }
  return report(shell, { ...result, runs });
}

async function runForever(shell: Shell, options: RunOptions): Promise<void> {
  const { api, engine, terminal } = shell;
  // It outlasts a tracker that goes down later, but what is wrong from the start is said at once.
  const { harness } = await api.work.checkStart(queueTerms(options));
  const log = new ProgressLog(shell, { remember: false });
  const driver = engine.drive({ scope: 'fleet', command: 'run --loop', ...queueTerms(options) });
  const other = driver.isDriving ? null : currentDriver(engine.store);
  if (other) terminal.progress(`Waiting to take over from ${other.command} (process ${other.pid}).`);
  else terminal.progress(`Driving the queue (${harness}). Ctrl-C ends this and leaves agents running.`);
  if (harness === 'replay') terminal.progress(HOW_TO_GO_LIVE);
  if ((await api.fleet.overview()).dispatch !== 'running') terminal.progress('Nothing starts until signalbox resume.');
  await new Promise<void>((resolve) => onInterrupt(shell, resolve));
  log.end();
  terminal.result({ runs: (await api.runs.recent()).filter(({ phase }) => phase !== 'ended').map(runJson) });
}

async function dispatch(shell: Shell, id: string, options: DispatchOptions): Promise<ExitCode | void> {
  const { api, engine, terminal } = shell;
  const { budget: budgetUsd, timeout: timeoutMinutes, maxSteps, runner, model, harness } = options;
  const terms = { id, budgetUsd, timeoutMinutes, maxSteps, runner, model, harness };
  if (options.dryRun) return showForecast(shell, await api.work.forecastItem(terms));

  const { slots, otherDriver } = await api.fleet.overview();
  if (otherDriver) terminal.progress(`Handing it to ${otherDriver.command} (process ${otherDriver.pid}).`);
  if (slots.used >= slots.max) terminal.progress('Waiting for a slot.');
  const isOwn = (run: Run): boolean =>
    engine.store.requests.all().some(({ asker, item }) => asker.pid === process.pid && item === run.item);
  const { result } = await withProgress(shell, new ProgressLog(shell, { isShown: isOwn }), () =>
    api.work.dispatch(terms),
  );
  const outcome =
    'run' in result
      ? { runs: [result.run], waiting: [] }
      : { runs: [], waiting: [{ item: result.item, reason: result.hold }] };
  return report(shell, { ...outcome, harness: result.harness, problems: [], named: true });
}

export async function withProgress<Result>(
  shell: Shell,
  log: ProgressLog,
  work: () => Promise<Result>,
): Promise<{ result: Result; runs: Run[] }> {
  onInterrupt(shell, () => process.exit(EXIT.interrupted));
  try {
    return { result: await work(), runs: log.end() };
  } finally {
    log.end();
  }
}

async function report(
  { api, engine, terminal }: Shell,
  {
    runs,
    waiting,
    harness,
    problems,
    named,
  }: { runs: Run[]; waiting: Waiting[]; harness: Harness; problems: Problem[]; named?: boolean },
): Promise<ExitCode> {
  const { refusedWrites, fault } = await api.fleet.overview();
  const stuck = engine.store.outbox
    .pending((await engine.connect()).tracker.key)
    .find(({ error, refused }) => error && !refused);
  const pausedBy = named && runs.every(({ outcome }) => outcome !== 'failed') ? null : fault;
  const troubles = [
    ...problems.map(describeProblem),
    ...(pausedBy && !problems.some(({ message }) => message === pausedBy.message)
      ? [`Dispatch is paused. ${describeProblem(pausedBy)}`]
      : []),
    ...(stuck ? [`Tracker writes are waiting, and the next run sends them. ${stuck.error}`] : []),
    ...refusedWrites.map(
      ({ item, what, error }) => `The tracker refused a write to ${formatId(item)} (${what}): ${error}`,
    ),
  ];
  const isPreview = harness === 'replay' && waiting.length > 0 && runs.length === 0;
  const isEmpty = runs.length === 0 && waiting.length === 0 && troubles.length === 0;
  terminal.result(
    { harness, runs: runs.map(runJson), waiting, problems: [...new Set(troubles)] },
    runs.flatMap(describeRun),
    problems.length > 0 ? [] : table(waiting.map(({ item, reason }) => [formatId(item), 'waits', reason])),
    isEmpty ? 'The queue is empty. Mark an item ready with signalbox issue label ID --add ready.' : [],
  );
  if (isPreview) terminal.progress(HOW_TO_GO_LIVE);
  for (const trouble of new Set(troubles)) terminal.progress(trouble);

  const isCliMissing = pausedBy !== null && engine.store.settings.get('pause')?.by === 'missing_cli';
  if (problems.length > 0 || stuck || isCliMissing) return EXIT.couldNotRun;
  return exitCodeFor(runs) || (troubles.length > 0 ? EXIT.trouble : EXIT.fine);
}

function showForecast({ terminal }: Shell, { harness, queue }: { harness: Harness; queue: Forecast[] }): void {
  const items = queue.map(({ launch, ...verdict }) => ({
    ...verdict,
    ...launch?.route,
    capUsd: launch ? toUsd(launch.caps.budgetMicros) : null,
    maxSteps: launch?.caps.steps ?? null,
    prompt: launch?.prompt ?? null,
  }));
  const verdictOf = ({ waits, launch }: Forecast): string =>
    waits === null && launch
      ? `would start on ${[launch.route.runner, launch.route.model ?? []].flat().join(', ')}, up to ${formatMoney(launch.caps.budgetMicros)} and ${launch.caps.steps} steps`
      : `waits: ${waits}`;
  terminal.result(
    { dryRun: true, harness, items },
    queue.length === 0
      ? 'The queue is empty.'
      : table(queue.map((entry) => [formatId(entry.item), entry.title, verdictOf(entry)])),
    queue.flatMap(({ item, launch }) => (launch ? `\nThe prompt for ${formatId(item)}:\n\n${launch.prompt}` : [])),
  );
  if (harness === 'replay') terminal.progress(HOW_TO_GO_LIVE);
}

function queueTerms({ harness, workers, loop, drain }: RunOptions): {
  harness?: string;
  workers?: number;
  maxStarts?: number;
} {
  return { harness, workers, maxStarts: loop || drain ? undefined : 1 };
}
