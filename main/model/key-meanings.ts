// What each config key means, for the manual and for Settings. A meaning is Markdown, with links that start in docs/.
// After a change, run `npm run docs`.

/** The second part says what applies while a key with no default is unset. */
type Meaning = [meaning: string, unset?: string];

const CLIS = { claude_code: 'Claude Code', opencode: 'OpenCode', pi: 'pi', codex: 'Codex', hermes: 'Hermes' };

const route = (tier: string): Meaning => [`The [route](routing.md) of ${tier} items.`, '`routing.default`'];
const workflow = (name: string): Meaning => [`A template file that replaces the instructions for ${name}.`, 'Built in'];

/** By the heading that they have in the manual. */
export const KEY_MEANINGS: Record<string, Record<string, Meaning>> = {
  'Project and tracker': {
    'project.name': ['The name in the console and the prompt.', 'The repository’s name'],
    'project.repo': ['The repository on the tracker.', 'From the remote'],
    'tracker.type': ['Where the items are.', '`github` for a github.com remote, else `local`'],
    'tracker.api_url': [
      'The API of a [GitHub Enterprise Server](github.md) or a [Gitea](gitea.md).',
      'GitHub’s, or for Gitea from the remote',
    ],
    'tracker.poll_seconds': ['Time between readings of the tracker.'],
    'tracker.forge': [
      'Where pull requests go with [Linear](linear.md#set-up): `github`, `gitea` or `local`.',
      '`github` for a github.com remote, else `local`',
    ],
    'tracker.linear.team': ['The key or name of a Linear team.', 'The only team that the key sees'],
    'tracker.linear.api_url': ['Linear’s API.', '`https://api.linear.app/graphql`'],
  },
  Agent: {
    'agent.runner': ['The [runner](runners.md) where no route names one.'],
    'agent.model': ['The model where no route names one.', '`claude-sonnet-4-6` for `claude-code`'],
    'agent.max_budget_usd': ['A run’s cost cap, over all its attempts.'],
    'agent.max_steps': ['A run’s cap on model turns.', '80, 200 or 400, by complexity'],
    'agent.timeout_minutes': ['A run’s time limit.'],
    'agent.no_output_minutes': ['How long an agent may be silent.'],
    'agent.stop_grace_seconds': ['Time between SIGTERM and SIGKILL.'],
    'agent.on_no_changes': ['Whether a run that changes nothing closes its item, or asks a person.'],
    'agent.pass_env': ['More variables for the agent. Forge tokens are never passed.'],
    ...Object.fromEntries(
      Object.entries(CLIS).flatMap(([table, name]): [string, Meaning][] => [
        [`agent.${table}.path`, [`The program of ${name}.`, 'Found on `PATH`']],
        [`agent.${table}.extra_args`, [`More arguments for ${name}.`]],
      ]),
    ),
    'agent.claude_code.billing': [
      'Who pays for Claude Code. With `subscription`, an API key is withheld.',
      'As the CLI chooses',
    ],
    'agent.lemonade.base_url': ['The [local server](lemonade.md).', '`http://localhost:13305/v1`'],
    'agent.command.argv': ['The `command` runner’s program and arguments.'],
    'routing.default': [
      'The [route](routing.md) of items whose complexity has none.',
      '`agent.runner` and `agent.model`',
    ],
    'routing.simple': route('simple'),
    'routing.medium': route('medium'),
    'routing.complex': route('complex'),
    'pricing.overrides': ['Your own [prices](routing.md#prices) for models.'],
    'security.blocked_patterns': ['More commands for [the guard](guard.md#blocked-patterns) to deny.'],
    'security.blocked_prefix_patterns': ['The guard denies a command that begins with one of these.'],
    'security.blocked_exact_patterns': ['The guard denies a command whose first words are one of these.'],
  },
  'Limits and retries': {
    'parallel.max_workers': ['How many agents run at once.'],
    'parallel.max_open_prs': ['The queue waits while this many pull requests await review.'],
    'epic.max_parallel': ['How many of one [epic’s](epics.md) nodes run at once.', 'The number of slots'],
    'budget.per_issue_usd': ['The most that one item’s runs may cost.'],
    'budget.daily_usd': ['The most that this project’s runs may cost on this machine in a UTC day.'],
    'budget.weekly_usd': ['The most that they may cost in the last seven days.'],
    'breaker.cost_anomaly_factor': ['A run ends at this many times the usual cost. 0 is off.'],
    'breaker.min_samples': ['How many runs of a kind the breaker needs first.'],
    'retry.max_attempts': ['Attempts in a run, when failures are transient.'],
    'retry.backoff_base_seconds': ['The first wait between attempts. It doubles, with jitter.'],
    'retry.retriable_exit_codes': ['The agent’s exit codes that count as transient.'],
  },
  'Approving and merging': {
    'approval.threshold_usd': ['An item whose estimate is this or more is [held](approvals.md#holds).'],
    'approval.approvers': [
      'If set, only these logins can decide a hold by comment, or approve a pull request that has no [list of its own](merging.md#lists-of-approvers).',
    ],
    'epic.approvers': [
      'If set, only these logins can approve an epic’s pull request, or one that no other list covers.',
    ],
    'human_review.approvers': [
      'If set, only these logins can approve a pull request outside an epic, or one that no other list covers.',
    ],
    'merge.method': ['How a pull request is merged.', 'The first that the forge allows'],
    'merge.console_approval': [
      'Whether an approval given in Signalbox counts at [the gate](merging.md).',
      '`true` on the local forge, else `false`',
    ],
  },
  'Branches, commands and logs': {
    'branches.base': [
      'Where work starts, and the target of pull requests.',
      'The remote’s default branch, else `main`, `master` or the current one',
    ],
    'branches.prefix': ['A run’s branch is this and the item’s id.'],
    'branches.claims': [
      'Where the [claim](operators.md#a-remote-that-refuses-the-ref) on an item goes, which keeps other machines off it.',
    ],
    'branches.worktree_base': ['Where worktrees go.', 'The user’s data folder'],
    'branches.keep_failed_days': ['How long a kept worktree stays.'],
    'branches.min_free_gb': ['With less free disk, new runs wait.'],
    'branches.spare_worktrees': ['How many removed worktrees of a large repository are kept for reuse. 0 keeps none.'],
    'commands.setup': ['Run in each worktree before the agent.'],
    'commands.ci': ['The check that the agent is told to pass. The merge gate runs it where the forge has none.'],
    'commands.format': ['The formatter that the agent is told to run.'],
    'commands.verify_loop': ['The gate of a [loop](loops.md).', '`commands.ci`'],
    'commands.verify_loop_mode': ['With `ci_green`, a draft’s checks are a loop’s gate.'],
    'logging.dir': ['Where runs keep their logs.', '`.git/signalbox/runs`'],
    'logging.retention_days': ['How old a log must be for [`gc`](upkeep.md#pruning) to remove it.'],
  },
  'Review and follow-up': {
    'review.adversarial': ['Whether a second agent [tries to break](review.md) a pull request before you are asked.'],
    'review.scope': [
      'Whether it covers the pull requests of epics, or those of the queue, loops and delegated items too.',
    ],
    'review.blocking': ['Whether a merge needs a READY on the head. Otherwise the review only informs.'],
    'review.max_rounds': ['Remediations before a pull request is held.'],
    'review.max_review_usd': ['The most that one item’s reviews and remediations may cost.'],
    'review.runner': ['The reviewer’s runner.', 'The item’s route'],
    'review.model': ['The reviewer’s model.', 'The item’s route'],
    'review.template': ['A template file that replaces the reviewer’s prompt.', 'Built in'],
    'review.sandbox': ['Whether the reviewer runs in a container.', 'As `sandbox.enabled`'],
    'review.audit_sample_rate': ['The share of READY verdicts that go to a second reviewer.'],
    'review.publish_status': ['Whether the forge shows the review as a commit status.'],
    'review.status_context': ['The name of that status.'],
    'follow_up.comments': ['Whether review comments are [followed up](follow-up.md) with nobody asking.'],
    'follow_up.ci': ['Whether failed checks are followed up with nobody asking.'],
    'follow_up.conflicts': ['Whether the base is merged in on a conflict, with nobody asking.'],
    'follow_up.max_rounds': ['How often each kind of follow-up is tried on one pull request.'],
  },
  Mentions: {
    'mentions.enabled': ['Whether [mentions](mentions.md) start jobs.'],
    'mentions.handle': ['The name after the `@`.'],
    'mentions.routes': [
      '`{ label = "bug_fix" }`, or `"feature"` or `"off"`. The key `pull_request` takes `"follow_up"` or `"off"`.',
      '`bug`, `feature` and `enhancement`',
    ],
    'mentions.templates.bug_fix': workflow('a bug fix'),
    'mentions.templates.feature': workflow('a feature'),
    'mentions.templates.follow_up': workflow('a follow-up'),
    'mentions.public_url': ['Where teammates reach `serve`. A job’s comment links to its run there.'],
    'mentions.share_runs': ['Whether that link opens the run without the console’s secret.'],
  },
  Sandbox: {
    'sandbox.enabled': ['Whether runs and checks are [confined](sandbox.md).'],
    'sandbox.runtime': ['What runs the containers: this machine’s Docker or Podman, or [a cluster](kubernetes.md).'],
    'sandbox.image': ['The containers’ [image](sandbox-images.md).', '`localhost/signalbox-agents`'],
    'sandbox.images': ['For a runner with an image of its own.'],
    'sandbox.network': [
      '`host`, `none`, or a network’s name, which decides [what a container reaches](security.md#what-the-network-can-reach).',
      'The runtime’s default',
    ],
    'sandbox.max_memory': ['A container’s memory, such as `"512m"`. Units are powers of 1024.', '`"4g"`'],
    'sandbox.max_cpus': ['A container’s processors. On this machine, up to as many as it has.', '2'],
    'sandbox.kubernetes.context': ['The kubeconfig’s context.', 'Its current one'],
    'sandbox.kubernetes.namespace': ['Where the Jobs go.', 'The context’s, else `signalbox`'],
    'sandbox.kubernetes.secret': [
      'The Secret there that holds [the agent’s credential](kubernetes.md#the-credential).',
    ],
    'sandbox.kubernetes.start_minutes': [
      'How long a pod may wait for a node, an image or a quota before its run fails.',
    ],
    'sandbox.kubernetes.keep_days': ['How long a pod waits to be collected. After that its work is lost.'],
    'sandbox.pids_limit': ['A container’s processes and threads.', '2048'],
  },
  Labels: {
    'labels.ready': ['Marks a queued item.'],
    'labels.in_progress': ['Marks an item with a live run.'],
    'labels.agent_working': ['Marks an item with a live run, too.'],
    'labels.needs_approval': ['Marks a held item.'],
    'labels.pr_pending_review': ['Marks an item and its pull request, in review.'],
    'labels.agent_pr': ['Marks Signalbox’s pull requests.'],
    'labels.agent_failed': ['Marks an item whose run failed.'],
    'labels.agent_needs_help': ['Marks an item that waits for a person.'],
    'labels.incomplete_run': ['Marks a rescued item and its draft.'],
    'labels.simple': ['Marks a simple item.'],
    'labels.medium': ['Marks an item of medium complexity, as is one with no such label.'],
    'labels.complex': ['Marks a complex item.'],
    'labels.epic_prefix': ['Begins the label of an [epic](epics.md).'],
    'labels.priorities': ['The order of the queue.'],
  },
  Prompt: {
    'prompt.template': ['A [template file](configuration.md#prompt-templates) that replaces the prompt.', 'Built in'],
    'prompt.append': ['Text added at the end of the prompt, as it is.'],
    'prompt.include_execution_strategy': ['Whether the prompt has the section on how to work.'],
    'prompt.include_coderabbit': ['Whether it asks for a CodeRabbit review.'],
    'prompt.include_dispatch_report': ['Whether it asks for the pull request’s report.'],
  },
};

const BY_KEY = new Map(Object.values(KEY_MEANINGS).flatMap((keys) => Object.entries(keys)));

/** Without its Markdown. */
export function plainMeaningOf(key: string): string | undefined {
  return BY_KEY.get(key)?.[0]
    .replace(/\[([^\]]*)\]\([^)]*\)/g, '$1')
    .replaceAll('`', '');
}
