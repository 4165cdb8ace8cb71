import { programPath } from '../config/installation.ts';
import type { Config } from '../config/schema.ts';
import { requireTrust } from '../governance/trust.ts';
import type { AgentPlan } from '../keeper/plan.ts';
import { Refusal } from '../model/problem.ts';
import { type Billing, type Order, purposeOf, workflowOf } from '../model/run.ts';
import { INSIDE, kitProgram } from '../model/sandbox.ts';
import { SECOND } from '../model/time.ts';
import { AS_NODE } from '../runners/environment.ts';
import { locateProgram } from '../runners/program.ts';
import { runnerNamed } from '../runners/registry.ts';
import { replayRunner } from '../runners/replay/runner.ts';
import { podEnvironment } from '../sandbox/pod-terms.ts';
import { confine } from '../sandbox/setup.ts';
import { isPod, requireReady, type Terms, termsFor } from '../sandbox/terms.ts';
import { isConfined } from './confined.ts';
import { gateOf } from './loop-gate.ts';
import type { Context, Project } from './project.ts';

export const HOW_TO_GO_LIVE =
  'To go live, run signalbox init --live, pass --harness live, or use the switch in the console.';

export interface Cleared {
  agent: Omit<AgentPlan, 'session'>;
  /** `agent.pass_env`, less what the runner must not see. */
  passEnv: string[];
  billing: Billing;
  /** Null where it runs on this machine. */
  terms: Terms | null;
  /** What a confined replay has to be given, as `CASSETTE_INSIDE`. */
  cassette?: string;
}

export const CASSETTE_INSIDE = 'cassette.json';

/** Why an item cannot be replayed, or null where it can or the harness is live. */
export function replayObstacle(context: Context, item: string, order: Order): string | null {
  if (order.harness === 'live') return null;
  if (context.tracker.shared) return 'Replay leaves a remote tracker alone';
  return cassetteFor(context, item, order) === null ? 'Replay has no cassette for it' : null;
}

/** Works out what would be launched. Whatever would keep it from running is refused here, before anything changes. */
export async function clearForLaunch(context: Context, item: string, order: Order): Promise<Cleared> {
  const cleared = await planLaunch(context, item, order);
  if (cleared.terms) await requireReady(context.clusters, cleared.terms);
  return cleared;
}

/** The same without asking the container runtime, for a run that has been cleared. */
export async function planLaunch(context: Context, item: string, order: Order): Promise<Cleared> {
  const { config, root, store } = context;
  requireTrust(store, 'no agent or command is run in it');
  if (order.choices.pursuit) gateOf(context);
  const terms = mustConfine(context, order) ? await termsFor(context, config, order.route.runner) : null;
  const { max_attempts, backoff_base_seconds, retriable_exit_codes } = config.retry;
  const common = {
    model: order.route.model,
    prices: await context.prices.bookFor({ route: order.route, overrides: config.pricing.overrides }),
    retry: { maxAttempts: max_attempts, backoffMs: backoff_base_seconds * SECOND, exitCodes: retriable_exit_codes },
  };

  if (order.harness === 'replay') {
    const cassette = context.tracker.shared ? null : cassetteFor(context, item, order);
    if (cassette === null) throw new Refusal(`${replayObstacle(context, item, order)}.`, HOW_TO_GO_LIVE);
    const player = terms
      ? { file: INSIDE.node, args: [kitProgram('replay'), `${INSIDE.kit}/${CASSETTE_INSIDE}`], setEnv: {} }
      : { file: process.execPath, args: [programPath('replay'), cassette], setEnv: AS_NODE };
    const agent = { ...common, ...player, runner: replayRunner.name, passEnv: [] };
    return { agent, passEnv: config.agent.pass_env, billing: 'unknown', terms, cassette };
  }

  const env = await environmentFor(context, config, terms);
  const onHost = runnerNamed(order.route.runner).setUp(config, env, order.route.model);
  const setup = terms ? confine(order.route.runner, onHost, env, terms) : onHost;
  const allowed = (names: string[]): string[] => names.filter((name) => !setup.withholdEnv.includes(name));
  const file = terms ? setup.program : locateProgram(setup, root, env);
  const program = { runner: order.route.runner, file, args: setup.args };
  const setEnv = { ...setup.setEnv, ...(order.route.model === null ? {} : { SIGNALBOX_MODEL: order.route.model }) };
  return {
    agent: { ...common, ...program, passEnv: allowed(setup.passEnv), setEnv },
    passEnv: allowed(config.agent.pass_env),
    billing: setup.billing,
    terms,
  };
}

/** What a runner is set up from. For a pod, credentials are those of its Secret. */
export async function environmentFor(
  { env, clusters }: Project,
  config: Config,
  terms: Terms | null,
): Promise<NodeJS.ProcessEnv> {
  return terms && isPod(terms) ? podEnvironment(env, config, await clusters.vet(terms)) : env;
}

/** A worktree stays on the side of the boundary where it was made. */
function mustConfine({ config, store }: Context, { continues, errand }: Order): boolean {
  if (errand) return errand.isConfined;
  const earlier = continues === null ? null : store.runs.get(continues);
  if (!earlier || isConfined(earlier)) return earlier !== null || config.sandbox.enabled;
  if (!config.sandbox.enabled) return false;
  throw new Refusal(
    `The worktree of ${earlier.id} was made outside the sandbox, and cannot be gone on with inside it.`,
    'Retry from scratch, which saves its work to a ref, or switch sandbox.enabled off until it is finished.',
  );
}

/** A later iteration of a loop with no cassette of its own resumes the first one's. */
function cassetteFor({ cassettes, store, tracker }: Context, item: string, order: Order): string | null {
  const label = { purpose: purposeOf(order), item };
  const isRetry =
    order.continues === null &&
    store.runs.ofItem(tracker.key, item).some(({ outcome, errand }) => outcome === 'failed' && !errand);
  return (
    cassettes.find({ ...label, workflow: workflowOf(order) ?? (isRetry ? 'retry' : null) }) ??
    cassettes.find({ ...label, workflow: null })
  );
}
