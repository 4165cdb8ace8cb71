import { toUsd } from '../../model/money.ts';
import { Refusal } from '../../model/problem.ts';
import type { Runner } from '../runner.ts';
import { HOOKS_ON, keepingGuard, settingsFor } from './hooks.ts';
import { claudeTranslator } from './translate.ts';

// Named tools are allowed and all else is denied without asking. Unlike skipping permissions, that works as root.
const ALLOWED = 'Bash,Read,Write,Edit,NotebookEdit,Glob,Grep,Agent,Task,Skill,WebFetch,WebSearch,Monitor';
// These would move the work out of the worktree, or put it off until after the run.
const DISALLOWED = 'EnterWorktree,ExitWorktree,CronCreate,ScheduleWakeup';

const KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'];
const LOGINS = ['CLAUDE_CODE_OAUTH_TOKEN'];
const SETTINGS = [
  'ANTHROPIC_BASE_URL',
  'ANTHROPIC_CUSTOM_HEADERS',
  'CLAUDE_CONFIG_DIR',
  'CLAUDE_CODE_MAX_RETRIES',
  'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC',
  'DISABLE_TELEMETRY',
  'DISABLE_ERROR_REPORTING',
];

export const claudeCodeRunner: Runner = {
  name: 'claude-code',
  defaultModel: 'claude-sonnet-4-6',
  provider: 'anthropic',
  reportsAllUsage: true,
  interrupt: 'SIGINT',
  needsNoTending: true,
  probe: {
    version: ['--version'],
    login: ['auth', 'status'],
    howToLogIn: 'Set ANTHROPIC_API_KEY, or run claude auth login.',
  },
  takes: (model) => model.startsWith('claude-'),

  setUp(config, env) {
    const { path = 'claude', extra_args, billing } = config.agent.claude_code;
    const extra = keepingGuard(extra_args);
    const cloud = config.agent.pass_env.filter((name) => name.startsWith('CLAUDE_CODE_USE_'));
    const hasKey = [...KEYS, ...cloud].some((name) => env[name]);
    if (billing === 'api' && !hasKey) {
      throw new Refusal(
        'agent.claude_code.billing is "api", and ANTHROPIC_API_KEY is not set.',
        'Set the key, or set billing to "subscription" to use the CLI\'s login.',
      );
    }
    return {
      program: path,
      args: extra.args,
      howToInstall: 'Run npm install -g @anthropic-ai/claude-code, or set agent.claude_code.path.',
      passEnv: [...KEYS, ...LOGINS, ...SETTINGS],
      withholdEnv: billing === undefined ? [] : { api: LOGINS, subscription: KEYS }[billing],
      setEnv: { ...extra.setEnv, DISABLE_AUTOUPDATER: '1' },
      billing: billing ?? (hasKey ? 'api' : 'subscription'),
      // A cloud's own credentials come through `pass_env`.
      confined: cloud.some((name) => env[name])
        ? { program: 'claude', keys: [], passEnv: SETTINGS }
        : { program: 'claude', keys: [...KEYS, ...LOGINS] },
    };
  },

  launch(terms) {
    const { model, session, budgetMicros, steps } = terms;
    const args = [
      '--print',
      '--output-format=stream-json',
      '--verbose',
      // Without these two, output tokens and subagents' last turns are missing from the running cost.
      '--include-partial-messages',
      '--forward-subagent-text',
      '--permission-mode=dontAsk',
      `--allowedTools=${ALLOWED}`,
      `--disallowedTools=${DISALLOWED}`,
      `--settings=${settingsFor(terms)}`,
      `--max-budget-usd=${toUsd(budgetMicros).toFixed(6)}`,
      `--max-turns=${steps}`,
      ...(model === null ? [] : [`--model=${model}`]),
      ...(session === null ? [] : [`--resume=${session}`]),
    ];
    return { args, env: HOOKS_ON };
  },

  translator: claudeTranslator,
  takeOver: (session) => ['--resume', session],
};
