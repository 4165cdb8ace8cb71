import type { Config } from '../config/schema.ts';
import type { Item } from '../model/item.ts';
import { complexityOf } from '../model/labels.ts';
import { toMicros } from '../model/money.ts';
import type { QueueNote } from '../model/queue.ts';
import type { Caps, Complexity, Harness, Order } from '../model/run.ts';
import { MINUTE } from '../model/time.ts';
import { resolveRoute, type RouteChoice } from '../runners/route.ts';

const STEP_CAPS: Record<Complexity, number> = { simple: 80, medium: 200, complex: 400 };

/** What an operator may choose for one run. */
export interface Choices extends RouteChoice {
  budgetUsd?: number | undefined;
  maxSteps?: number | undefined;
  timeoutMinutes?: number | undefined;
}

export function makeOrder(
  config: Config,
  item: Item,
  harness: Harness,
  { retry }: QueueNote,
  choices: Choices = {},
): Order {
  const complexity = complexityOf(item.labels, config.labels);
  return {
    harness,
    route: resolveRoute(config, complexity, choices),
    caps: { ...defaultCaps(config, complexity), ...retry?.caps, ...chosenCaps(choices) },
    complexity,
    continues: retry?.continues ?? null,
  };
}

export function defaultCaps({ agent }: Config, complexity: Complexity): Caps {
  return {
    budgetMicros: toMicros(agent.max_budget_usd),
    steps: agent.max_steps ?? STEP_CAPS[complexity],
    timeoutMs: agent.timeout_minutes * MINUTE,
  };
}

export function chosenCaps({ budgetUsd, maxSteps, timeoutMinutes }: Choices): Partial<Caps> {
  return {
    ...(budgetUsd === undefined ? {} : { budgetMicros: toMicros(budgetUsd) }),
    ...(maxSteps === undefined ? {} : { steps: maxSteps }),
    ...(timeoutMinutes === undefined ? {} : { timeoutMs: timeoutMinutes * MINUTE }),
  };
}

export function branchFor({ branches }: Config, item: string): string {
  return branches.prefix + item.toLowerCase();
}
