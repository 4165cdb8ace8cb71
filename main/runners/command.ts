import { asAmount, asRecord, asText, isTooDeep } from '../model/json.ts';
import { toUsd } from '../model/money.ts';
import { Refusal } from '../model/problem.ts';
import type { Result, Runner, RunnerEvent, Translator } from './runner.ts';

/** Any program that prints Signalbox's own events, one JSON object a line. */
export const commandRunner: Runner & { translator(): Translator } = {
  name: 'command',
  defaultModel: null,
  provider: null,
  reportsAllUsage: false,
  interrupt: null,
  needsNoTending: true,
  probe: null,
  takes: () => true,
  setUp(config) {
    const [program, ...args] = config.agent.command.argv;
    if (!program) {
      throw new Refusal('The command runner has no program.', 'Set agent.command.argv, such as ["node", "agent.js"].');
    }
    const howToInstall = 'Install it, or correct agent.command.argv.';
    const confined = { program, keys: [] };
    return { program, args, howToInstall, passEnv: [], withholdEnv: [], setEnv: {}, billing: 'unknown', confined };
  },
  launch: ({ pauseFile, budgetMicros, steps }) => ({
    args: [],
    env: {
      SIGNALBOX_PAUSE_FILE: pauseFile,
      SIGNALBOX_BUDGET_USD: toUsd(budgetMicros).toFixed(6),
      SIGNALBOX_MAX_STEPS: String(steps),
    },
  }),
  translator: () => translate,
  takeOver: () => null,
};

function translate(message: Record<string, unknown>): RunnerEvent[] {
  const id = typeof message.id === 'number' ? String(message.id) : asText(message.id);
  switch (message.type) {
    case 'session':
      return id === '' ? [] : [{ type: 'session', id }];
    case 'text':
      return [{ type: 'text', text: asText(message.text) }];
    case 'tool_call':
      return [{ type: 'tool_call', id, name: asText(message.name), input: asRecord(message.input) }];
    case 'tool_result':
      return [{ type: 'tool_result', id, output: asText(message.output), isError: message.isError === true }];
    case 'usage': {
      const count = (key: string): number => asAmount(message[key]) ?? 0;
      const tokens = {
        input: count('input'),
        output: count('output'),
        cacheRead: count('cacheRead'),
        cacheWrite: count('cacheWrite'),
      };
      return [{ type: 'usage', stage: 'closed', tokens, costUsd: asAmount(message.costUsd) }];
    }
    case 'result': {
      const result: Result = { type: 'result', ok: message.ok === true, summary: asText(message.summary) };
      if (message.verdict) result.verdict = isTooDeep(message.verdict) ? 'null' : JSON.stringify(message.verdict);
      if (message.stubbed) result.stubbed = asText(message.stubbed) || 'it gave no reason.';
      return [result];
    }
    default:
      return [];
  }
}
