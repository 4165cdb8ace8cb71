import { MARKER_VARIABLE } from '../executors/markers.ts';
import { type Attempt, attemptCount, type Ending, type EndingKind, PAUSED } from '../model/run.ts';
import { firstLine } from '../model/text.ts';
import { backoff, countdown, formatDuration, HOUR, type Instant } from '../model/time.ts';
import { runnerNamed } from '../runners/registry.ts';
import { replayRunner } from '../runners/replay/runner.ts';
import type { AttemptTerms } from '../runners/runner.ts';
import { type Judgement, judgeAttempt } from './judge.ts';
import type { AgentPlan } from './plan.ts';
import { StreamReader } from './reader.ts';
import { exitCodeOf, explained, type Keeping, supervise } from './supervise.ts';
import { Turnstile } from './turnstile.ts';
import { capEnding } from './watchdog.ts';

const RETRY_NOTE = `
# You were interrupted

An earlier attempt at this task ended early. Its work is still in this directory: look at \`git status\` and
\`git log\`, go on from there, and end with your report.
`;

/** How a program that stops between two steps, with its work unfinished, looks from outside. */
const ENDINGS_OF_A_PAUSE: EndingKind[] = ['interrupted', 'agent_failed', 'crashed'];

/** Launches the agent until it finishes or may not be tried again. All attempts share the run's caps. */
export async function runAttempts(keeping: Keeping, agent: AgentPlan, prompt: string): Promise<Ending> {
  const { folder, journal, watchdog, clock } = keeping;
  const { progress } = journal;
  progress.session = agent.session;
  for (;;) {
    if (folder.isPauseAsked()) return PAUSED;
    const stdin = progress.attempts.length === 0 ? prompt : prompt + RETRY_NOTE;
    const { ending, next, dropSession, resetsAt } = await runAttempt(keeping, agent, stdin);
    const gaveWay = next !== 'end' || (watchdog.ending === null && ENDINGS_OF_A_PAUSE.includes(ending.kind));
    if (gaveWay && folder.isPauseAsked()) return PAUSED;
    if (next === 'end') return ending;
    const reached = watchdog.reachedCap();
    if (reached) return reached;
    if (dropSession) progress.session = null;

    const spent = attemptCount(progress);
    if (next === 'retry' && spent >= agent.retry.maxAttempts) return ending;
    const jitter = 1 + Math.random() / 4;
    const waitMs = next === 'retry' ? backoff(spent, agent.retry.backoffMs, HOUR) * jitter : 0;
    const resumeAt = next === 'park' ? (resetsAt ?? 0) : clock() + waitMs;
    const plans = {
      retry: `Trying again in ${formatDuration(waitMs)}`,
      replace: 'Starting a fresh session',
      park: 'Waiting for the usage limit to reset',
    };
    progress.action = plans[next];
    progress.parkedUntil = next === 'park' ? resumeAt : null;
    journal.notice(`${firstLine(ending.detail)} ${progress.action}.`, 'warning');
    journal.save();
    const left = countdown(next === 'park' ? resumeAt - clock() : waitMs, clock);
    await watchdog.until(() => left() === 0 || folder.isPauseAsked());
    progress.parkedUntil = null;
    if (watchdog.ending) return watchdog.ending;
  }
}

async function runAttempt(
  keeping: Keeping,
  agent: AgentPlan,
  stdin: string,
): Promise<Judgement & { resetsAt: Instant | null }> {
  const { plan, venue, journal, watchdog, clock } = keeping;
  const { progress } = journal;
  const { session } = progress;
  const runner = agent.runner === replayRunner.name ? replayRunner : runnerNamed(agent.runner);
  const attempt: Attempt = {
    startedAt: clock(),
    endedAt: null,
    counted: true,
    resumed: session !== null,
    costMicros: 0,
    steps: 0,
    exitCode: null,
    ending: null,
  };
  const left = { budgetMicros: plan.caps.budgetMicros - progress.costMicros, steps: plan.caps.steps - progress.steps };
  progress.attempts.push(attempt);
  progress.action = 'Starting the agent';
  progress.unmetered ||= progress.steps === 0 && !runner.reportsAllUsage;

  const turnstile = new Turnstile(venue.turnstile, watchdog);
  const terms: AttemptTerms = {
    model: agent.model,
    session,
    ...left,
    cwd: plan.cwd,
    ...venue.surroundings,
    prompt: stdin,
    env: { ...venue.env, ...plan.setEnv, ...agent.setEnv, [MARKER_VARIABLE]: plan.marker },
  };
  const launching = runner.launch(terms);
  const reader = new StreamReader(keeping, runner.translator(terms), agent.prices, attempt);

  const supervised = await supervise(keeping, {
    file: agent.file,
    args: [...agent.args, ...launching.args],
    env: { ...terms.env, ...launching.env, SIGNALBOX_RESUME_SESSION: session ?? undefined },
    stdin,
    consume: (line) => !runner.silent && reader.consume(line),
    standing: () => reader.standing(),
    tend: runner.needsNoTending ? undefined : () => turnstile.tend(() => reader.poll()),
    silent: runner.silent,
    interrupt: runner.interrupt,
  });
  turnstile.clear();
  reader.end(supervised);

  const { result, usageLimitUntil, sawSession, meter } = reader;
  const evidence = {
    ...supervised,
    result,
    usageLimitUntil,
    resumed: attempt.resumed,
    gotGoing: sawSession || meter.sawUsage,
  };
  const judged: Judgement = watchdog.ending
    ? { ending: explained(watchdog.ending, supervised), next: 'end', dropSession: false }
    : judgeAttempt(evidence, agent.retry.exitCodes, clock());
  const { kind } = judged.ending;
  // The runner's own cap was given what was left of the run's, so its message would name the wrong figure.
  const ending = kind === 'budget' || kind === 'step_cap' ? capEnding(kind, plan.caps) : judged.ending;
  if (kind === 'missing_cli' && progress.attempts.length === 1) progress.unmetered = false;
  const counted = judged.next === 'end' || judged.next === 'retry';
  Object.assign(attempt, { endedAt: clock(), exitCode: exitCodeOf(supervised.exit), ending, counted });
  return { ...judged, ending, resetsAt: usageLimitUntil };
}
