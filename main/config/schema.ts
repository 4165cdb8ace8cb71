import { z } from 'zod';
import { compileLiteral, compilePattern } from '../model/blocked-patterns.ts';

// Each leaf's description is what an error message says was expected.
const text = z
  .string()
  .trim()
  .regex(/^\P{Cc}+$/u)
  .describe('text in quotes');
const flag = z.boolean().describe('true or false');
const amount = z.number().positive().describe('a number above 0');
const amountOrZero = z.number().min(0).describe('a number, 0 or more');
const count = z.int().positive().describe('a whole number above 0');
const countOrZero = z.int().min(0).describe('a whole number, 0 or more');
const texts = z.array(z.string()).describe('a list of texts, such as ["a", "b"]');
const url = z
  .url({ protocol: /^https?$/ })
  .regex(/^[^/]*\/\/[^/@]*(?:\/|$)/)
  .describe('an http or https URL in quotes, with no password in it');
const refPrefix = text
  .regex(/^(?![-./])(?!.*(?:\.\.|\/[./]|\.lock\/|@\{))[^\s\p{Cc}~^:?*[\\]+$/u)
  .describe('text in quotes that git accepts in a branch name');
const refName = refPrefix.regex(/(?<![./]|\.lock)$/).describe('a branch name in quotes');
const runnerName = text.regex(/^[\w-]+$/).describe('a runner\'s name in quotes, such as "claude-code"');
// It throws, so that the error names the one pattern that is wrong and not just the list.
const patterns = z.array(z.string().refine(compilePattern)).describe('a list of texts, such as ["kubectl delete"]');

function literals(kind: 'prefix' | 'exact'): z.ZodArray<z.ZodString> {
  const literal = z.string().refine((typed) => compileLiteral(typed, kind));
  return z.array(literal).describe('a list of texts, such as ["kubectl delete"]');
}

function oneOf<const T extends readonly string[]>(...values: T): z.ZodEnum<z.util.ToEnum<T[number]>> {
  return z.enum(values).describe(`one of ${values.map((value) => `"${value}"`).join(', ')}`);
}

/** A table that may be left out: its keys then take their defaults. */
function table<Shape extends z.ZodRawShape>(shape: Shape): z.ZodPrefault<z.ZodObject<Shape, z.core.$strict>> {
  const object = z.strictObject(shape);
  return object.prefault({} as z.input<typeof object> & object);
}

const route = z
  .union([runnerName, z.strictObject({ runner: runnerName.optional(), model: text.optional() })])
  .describe('a runner\'s name, or { runner = "…", model = "…" }')
  .optional();

const cli = { path: text.optional(), extra_args: texts.default([]) };

export const configSchema = z.strictObject({
  project: table({
    name: text.optional(),
    repo: text
      .regex(/^[\w.-]+\/[\w.-]+$/)
      .describe('"owner/name"')
      .optional(),
  }),
  tracker: table({
    type: oneOf('local', 'github', 'gitea', 'linear').optional(),
    // Checked where it is used, since a config for another tracker may hold any text here.
    forge: text.optional(),
    api_url: url.optional(),
    poll_seconds: amount.default(10),
    linear: table({ team: text.optional(), api_url: url.optional() }),
  }),
  agent: table({
    runner: runnerName.default('claude-code'),
    model: text.optional(),
    max_budget_usd: amount.default(10),
    max_steps: count.optional(),
    timeout_minutes: amount.default(120),
    no_output_minutes: amount.default(15),
    stop_grace_seconds: amountOrZero.default(5),
    on_no_changes: oneOf('close', 'ask').default('close'),
    pass_env: texts.default([]),
    claude_code: table({ ...cli, billing: oneOf('api', 'subscription').optional() }),
    command: table({ argv: texts.default([]) }),
    opencode: table(cli),
    pi: table(cli),
    codex: table(cli),
    hermes: table(cli),
    lemonade: table({ base_url: url.optional() }),
  }),
  routing: table({ default: route, simple: route, medium: route, complex: route }),
  pricing: table({
    overrides: z
      .record(z.string(), z.tuple([amountOrZero, amountOrZero]))
      .describe('{ "model" = [input, output] }, in dollars per million tokens')
      .default({}),
  }),
  parallel: table({ max_workers: count.default(2), max_open_prs: count.optional() }),
  budget: table({ per_issue_usd: amount.default(30), daily_usd: amount.default(50), weekly_usd: amount.default(200) }),
  approval: table({ threshold_usd: amountOrZero.optional(), approvers: texts.default([]) }),
  breaker: table({ cost_anomaly_factor: amountOrZero.default(3), min_samples: count.default(5) }),
  retry: table({
    max_attempts: count.default(3),
    backoff_base_seconds: amountOrZero.default(30),
    retriable_exit_codes: z.array(z.int()).describe('a list of whole numbers, such as [1]').default([1]),
  }),
  branches: table({
    base: refName.optional(),
    prefix: refPrefix.default('agent/issue-'),
    claims: oneOf('refs', 'branches', 'off').default('refs'),
    worktree_base: text.optional(),
    keep_failed_days: amountOrZero.default(7),
    min_free_gb: amountOrZero.default(1),
    spare_worktrees: countOrZero.default(3),
  }),
  labels: table({
    ready: text.default('ready'),
    in_progress: text.default('in-progress'),
    agent_working: text.default('agent-working'),
    needs_approval: text.default('needs-approval'),
    pr_pending_review: text.default('pr-pending-review'),
    agent_pr: text.default('agent-pr'),
    agent_failed: text.default('agent-failed'),
    agent_needs_help: text.default('agent-needs-help'),
    incomplete_run: text.default('incomplete-run'),
    simple: text.default('simple'),
    medium: text.default('medium'),
    complex: text.default('complex'),
    epic_prefix: text.default('epic:'),
    priorities: z.array(text).describe('a list of labels, most urgent first').default(['p0', 'p1', 'p2', 'p3']),
  }),
  commands: table({
    setup: z.string().describe('a shell command in quotes').optional(),
    ci: z.string().describe('a shell command in quotes').optional(),
    format: z.string().describe('a shell command in quotes').optional(),
    verify_loop: z.string().describe('a shell command in quotes').optional(),
    verify_loop_mode: oneOf('command', 'ci_green').default('command'),
  }),
  prompt: table({
    template: text.optional(),
    append: z.string().describe('text in quotes').optional(),
    include_execution_strategy: flag.default(true),
    include_coderabbit: flag.default(false),
    include_dispatch_report: flag.default(true),
  }),
  merge: table({ method: oneOf('squash', 'merge', 'rebase').optional(), console_approval: flag.optional() }),
  epic: table({ max_parallel: count.optional(), approvers: texts.default([]) }),
  human_review: table({ approvers: texts.default([]) }),
  review: table({
    adversarial: flag.default(false),
    blocking: flag.default(true),
    scope: oneOf('epics', 'all').default('epics'),
    max_rounds: countOrZero.default(2),
    max_review_usd: amountOrZero.default(25),
    publish_status: flag.default(true),
    status_context: text.default('signalbox-review'),
    runner: text.optional(),
    model: text.optional(),
    template: text.optional(),
    sandbox: flag.optional(),
    audit_sample_rate: z.number().min(0).max(1).describe('a number from 0 to 1').default(0),
  }),
  follow_up: table({
    comments: flag.default(false),
    ci: flag.default(false),
    conflicts: flag.default(false),
    max_rounds: countOrZero.default(2),
  }),
  sandbox: table({
    enabled: flag.default(false),
    runtime: oneOf('docker', 'podman', 'kubernetes').default('docker'),
    image: text.optional(),
    images: z.record(z.string(), text).describe('{ runner = "image" }').default({}),
    network: text.optional(),
    pids_limit: count.optional(),
    max_memory: text.optional(),
    max_cpus: z.union([amount, text]).describe('a number above 0').optional(),
    kubernetes: table({
      context: text.optional(),
      namespace: text.optional(),
      secret: text.optional(),
      start_minutes: amount.default(30),
      keep_days: amount.default(7),
    }),
  }),
  mentions: table({
    enabled: flag.default(false),
    handle: text
      .regex(/^@?[\w-]+(?:[./][\w-]+)*(?:\[bot\])?$/i)
      .describe('a login in quotes, such as "signalbox"')
      .default('signalbox'),
    // Checked where it is used, since earlier releases took any table here.
    routes: z.record(z.string(), z.unknown()).describe('a table').optional(),
    public_url: url.optional(),
    share_runs: flag.default(false),
    templates: table({ bug_fix: text.optional(), feature: text.optional(), follow_up: text.optional() }),
  }),
  security: table({
    blocked_patterns: patterns.default([]),
    blocked_prefix_patterns: literals('prefix').default([]),
    blocked_exact_patterns: literals('exact').default([]),
  }),
  logging: table({ dir: text.optional(), retention_days: amount.default(90) }),
});

export type Config = z.infer<typeof configSchema> & {
  /** Which of `agent.runner` and `agent.model` the highest layer that sets either names. */
  agentNamed?: ('runner' | 'model')[];
};
