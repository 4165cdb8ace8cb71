import { sweepRun } from '../dispatch/cancel.ts';
import { failRun } from '../dispatch/end.ts';
import { examineWork } from '../dispatch/examine.ts';
import { gateOf } from '../dispatch/loop-gate.ts';
import { loopOf, runsOf } from '../dispatch/loop-record.ts';
import type { Context } from '../dispatch/project.ts';
import { commitWork } from '../dispatch/publish.ts';
import { withoutSuspects } from '../dispatch/secret-scan.ts';
import { treeOf } from '../git/refs.ts';
import { isStopped } from '../governance/latch.ts';
import type { Iteration, Loop, LoopGate } from '../model/loop.ts';
import { shortSha } from '../model/merging.ts';
import { describeProblem, Refusal } from '../model/problem.ts';
import { PAUSED, type Reason, type Run } from '../model/run.ts';
import { describeTampering, type Tampering } from '../model/sabotage.ts';
import { awaitChecks } from './draft-checks.ts';
import { findTampering } from './sabotage.ts';

/** How the prompt tells an agent to give up. */
export const GAVE_UP = /^(?:[^\w\n\r\u2028\u2029]|_)*NEEDS[ _]HUMAN\b[\W_]*(.*)/m;
/** Any more are named once these have been accepted. */
const TAMPERING_NAMED = 100;

type Verdict = { reason: Reason; detail: string; tampering?: Tampering[] } | { gate: LoopGate; caveats: string | null };

/** Takes a loop's run from the end of its session to the gate's verdict. Each step can be repeated. */
export async function verifyRun(context: Context, run: Run, place: Iteration): Promise<void> {
  const { store } = context;
  const { gate } = run;
  const loop = loopOf(context, place);
  if (!gate) return submit(context, run, loop);
  if (gate.state === 'passed') {
    store.runs.update(run.id, ({ phase }) => (phase === 'verifying' ? { phase: 'publishing' } : null));
  } else if (gate.state === 'failed') {
    const isStuck = failedBefore(context, loop, run, gate.tree);
    const cause = `The gate failed on ${shortSha(gate.commit)}${isStuck ? ' again, and the agent had changed nothing' : ''}.`;
    failRun(context, run.id, isStuck ? 'no_progress' : 'gate_failed', `${cause}\n${gate.output}`);
  } else if (gate.command === null) {
    if (loop.isPauseAsked) failRun(context, run.id, 'paused', PAUSED.detail);
    else await awaitChecks(context, run, gate, place);
  }
}

async function submit(context: Context, run: Run, loop: Loop): Promise<void> {
  const { store } = context;
  const verdict = await judge(context, run, loop).catch((error: unknown): Verdict => {
    if (!(error instanceof Refusal) || isStopped(store)) throw error;
    return { reason: 'gate_unusable', detail: `Its work could not be taken to the gate. ${describeProblem(error)}` };
  });
  store.transaction(() => {
    const now = store.runs.update(run.id, ({ phase }) => {
      if (phase !== 'verifying') return null;
      if ('reason' in verdict) return { tampering: verdict.tampering };
      const { gate, caveats } = verdict;
      return { gate, detail: caveats, phase: gate.mode === 'ci_green' ? 'publishing' : 'verifying' };
    });
    if (now && 'reason' in verdict) failRun(context, run.id, verdict.reason, verdict.detail);
  });
}

/** All that comes before the gate, in the order in which it counts. */
async function judge(context: Context, run: Run, loop: Loop): Promise<Verdict> {
  const { config, git } = context;
  const { ending, progress, workspace, choices } = run;
  if (ending && ending.kind !== 'finished') return { reason: ending.kind, detail: ending.detail };
  const gaveUp = GAVE_UP.exec(progress.report);
  if (gaveUp) return { reason: 'gave_up', detail: `The agent gave up. ${gaveUp[1]}\n${progress.report}` };
  if (loop.isPauseAsked) return { reason: 'paused', detail: PAUSED.detail };

  // A driver that died here may have left its git running.
  await sweepRun(context, run);
  const work = await examineWork(context, run);
  if ('flaw' in work) return { reason: 'unusable_worktree', detail: work.flaw };
  const noProgress = (what: string): Verdict => ({
    reason: 'no_progress',
    detail: [`The agent changed nothing${what}.`, ...work.caveats, progress.report].join('\n').trim(),
  });
  if (!work.changed) return noProgress('');
  const commit = await commitWork(context, run);
  const tree = await treeOf(git, commit);
  // After a resume the gate runs again all the same: the operator may have mended what it lacked.
  if (choices.pursuit?.kind === 'iterate' && failedBefore(context, loop, run, tree))
    return noProgress(' since the gate failed');

  const { mode, command } = gateOf(context);
  const commands = [command ?? config.commands.ci ?? '', config.commands.setup ?? ''];
  const found = await findTampering(git, { base: workspace.baseSha, commit, commands, followsCi: mode === 'ci_green' });
  const tampering = found
    .filter(({ fingerprint }) => !loop.accepted.includes(fingerprint))
    .slice(0, TAMPERING_NAMED)
    .map((one) => ({
      ...one,
      lines: one.lines.map((line) => ({ ...line, text: withoutSuspects(context, line.text) })),
    }));
  if (tampering.length > 0) return { reason: 'sabotage', detail: describeTampering(tampering), tampering };
  const gate: LoopGate = { mode, command, commit, tree, state: 'pending', draft: null, output: '', elapsedMs: 0 };
  return { gate, caveats: work.caveats.join('\n') || null };
}

function failedBefore(context: Context, loop: Loop, run: Run, tree: string): boolean {
  return runsOf(context, loop).some(({ id, gate }) => id !== run.id && gate?.state === 'failed' && gate.tree === tree);
}
