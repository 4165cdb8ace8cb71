import type { Config } from '../config/schema.ts';
import { Refusal } from '../model/problem.ts';
import type { Choices, Complexity, Route } from '../model/run.ts';
import { runnerNamed } from './registry.ts';

type RouteChoice = Pick<Choices, 'runner' | 'model'>;

/** Flags, then `routing.<complexity>`, `routing.default` and `agent`. A mismatch is refused, not guessed at. */
export function resolveRoute({ agent, routing }: Config, complexity: Complexity, flags: RouteChoice): Route {
  const entry = routing[complexity] ?? routing.default;
  const routed: RouteChoice = typeof entry === 'string' ? { runner: entry } : (entry ?? {});
  const runner = runnerNamed(flags.runner ?? routed.runner ?? agent.runner);
  const model = flags.model ?? routed.model ?? agent.model ?? runner.defaultModel;
  const namedTogether = [flags, routed].some((choice) => choice.runner === runner.name && choice.model === model);
  if (model !== null && !runner.takes(model) && !namedTogether) {
    throw new Refusal(
      `The runner ${runner.name} does not take the model ${model}.`,
      `Choose another, or name both to insist: --runner ${runner.name} --model ${model}, or routing.default = { runner = "${runner.name}", model = "${model}" }.`,
    );
  }
  return { runner: runner.name, model };
}
