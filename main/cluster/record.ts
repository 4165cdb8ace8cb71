// The state of a run in a pod, as its folder on this machine has it. Once that has an ending, nothing replaces it.
import { appendFileSync, existsSync, statSync } from 'node:fs';
import { sizeOf } from '../keeper/pages.ts';
import type { KeeperState } from '../keeper/plan.ts';
import type { PodStanding } from '../model/pod.ts';
import { type Attempt, CANCELLATIONS, type Ending, NO_PROGRESS, type Progress } from '../model/run.ts';
import { firstLine } from '../model/text.ts';
import { lastWordsIn } from './hearsay.ts';
import { cargoPath, type PodRun } from './pod-run.ts';
import type { Sight } from './sight.ts';

const UNSTARTED: KeeperState = { format: 1, progress: NO_PROGRESS, child: null, baselineTree: null, ending: null };

export function hasEnded({ folder }: PodRun): boolean {
  return Boolean(folder.state()?.ending);
}

/** The ending that it has been ordered to have, if any. */
export function orderedEnding({ folder }: PodRun): Ending | null {
  const why = folder.cancellation();
  return why && { kind: why, detail: CANCELLATIONS[why] };
}

export function recordState(run: PodRun, state: KeeperState, sight: Sight | null, waiting: string | null = null): void {
  const { folder, order } = run;
  const stored = folder.state();
  if (stored?.ending) return;
  const last = stored?.progress.pod;
  const pod: PodStanding = {
    job: order.job,
    name: sight?.name ?? last?.name ?? null,
    node: sight?.node ?? last?.node ?? null,
    waiting,
  };
  const next = { ...state, progress: { ...state.progress, logBytes: sizeOf(folder.path('events.jsonl')), pod } };
  if (JSON.stringify(next) !== JSON.stringify(stored)) folder.replace('state.json', next, next.ending !== null);
}

/** `waiting` is why it has not started, or cannot be followed. */
export function recordWaiting(run: PodRun, sight: Sight | null, waiting: string): void {
  const state = run.folder.state() ?? UNSTARTED;
  const action = state.progress.logBytes > 0 ? state.progress.action : firstLine(waiting);
  recordState(run, { ...state, progress: { ...state.progress, action } }, sight, waiting);
}

/** For an ending that its keeper could not know of. It is its last attempt's too, unless that had come to its own. */
export function recordEnding(run: PodRun, state: KeeperState, sight: Sight | null, ending: Ending): void {
  if (hasEnded(run)) return;
  const events = run.folder.path('events.jsonl');
  const notice = { type: 'notice', level: 'warning', text: ending.detail, at: Date.now() };
  run.folder.create();
  // The log may have broken off in a line.
  appendFileSync(events, `${sizeOf(events) > 0 ? '\n' : ''}${JSON.stringify(notice)}\n`);
  const attempts = state.progress.attempts.map((attempt, index, all): Attempt => {
    const isCutShort = attempt.ending === null || attempt.ending.kind === state.ending?.kind;
    return index === all.length - 1 && isCutShort ? { ...attempt, ending } : attempt;
  });
  recordState(run, { ...state, progress: { ...state.progress, attempts }, ending }, sight);
}

/** For a pod that has ended, or never began, without handing anything over. */
export function recordLoss(run: PodRun, sight: Sight | null, cause: Ending): void {
  const state = run.folder.state() ?? UNSTARTED;
  if (!run.folder.has('pod-started')) return recordEnding(run, state, sight, cause);
  const words = lastWordsIn(sight?.lastWords ?? '');
  const progress = words ? withSpend(state.progress, words) : { ...state.progress, undercounted: hasAgent(run) };
  const more = progress.undercounted ? 'It may have spent more than is shown, so budgets count its whole cap.' : [];
  const detail = [cause.detail, more, lostWork(run) ?? []].flat().join('\n');
  recordEnding(run, { ...state, progress }, sight, { ...cause, detail });
}

/** What is missing of the work of a run that has ended. Null where nothing is. */
export function lostWork({ folder, order }: PodRun): string | null {
  const hasCome = (['work.bundle', 'clone.tar.gz'] as const).some((cargo) => existsSync(cargoPath(order, cargo)));
  if (!order.keepsWork || !folder.has('pod-started') || hasCome) return null;
  const saved = statSync(cargoPath(order, 'checkpoint.bundle'), { throwIfNoEntry: false })?.mtime;
  return saved ? `Its work is kept as it was at ${saved.toISOString()}.` : 'None of its work had been brought out.';
}

function hasAgent({ folder }: PodRun): boolean {
  return folder.has('plan.json') && folder.plan().agent !== null;
}

/** What was spent out of sight is put down to the last attempt that was seen. */
function withSpend(seen: Progress, words: NonNullable<ReturnType<typeof lastWordsIn>>): Progress {
  const [unseenMicros, unseenSteps] = [words.costMicros - seen.costMicros, words.steps - seen.steps];
  const blank: Attempt = {
    startedAt: Date.now(),
    endedAt: null,
    counted: true,
    resumed: false,
    costMicros: 0,
    steps: 0,
    exitCode: null,
    ending: null,
  };
  const last = seen.attempts.at(-1) ?? (unseenSteps > 0 ? blank : null);
  const amended = last
    ? [{ ...last, costMicros: last.costMicros + unseenMicros, steps: last.steps + unseenSteps }]
    : [];
  return { ...seen, ...words, attempts: [...seen.attempts.slice(0, -1), ...amended] };
}
