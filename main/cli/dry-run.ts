import { HOW_TO_GO_LIVE } from '../dispatch/agent-plan.ts';
import type { Forecast } from '../engine/forecast.ts';
import { formatId } from '../model/ids.ts';
import { formatMoney, toUsd } from '../model/money.ts';
import type { Harness } from '../model/run.ts';
import { table, type Terminal } from './terminal.ts';

export function showForecast(terminal: Terminal, { harness, queue }: { harness: Harness; queue: Forecast[] }): void {
  terminal.result(
    { dryRun: true, harness, items: queue.map(forecastJson) },
    queue.length === 0
      ? 'The queue is empty.'
      : table(queue.map((entry) => [formatId(entry.item), entry.title, verdictOf(entry)])),
    queue.flatMap(({ item, launch }) => (launch ? `\nThe prompt for ${formatId(item)}:\n\n${launch.prompt}` : [])),
  );
  if (harness === 'replay') terminal.progress(HOW_TO_GO_LIVE);
}

function forecastJson({ launch, ...verdict }: Forecast): Record<string, unknown> {
  return {
    ...verdict,
    runner: launch?.route.runner ?? null,
    model: launch?.route.model ?? null,
    capUsd: launch ? toUsd(launch.caps.budgetMicros) : null,
    maxSteps: launch?.caps.steps ?? null,
    prompt: launch?.prompt ?? null,
  };
}

function verdictOf({ waits, launch }: Forecast): string {
  if (waits !== null || !launch) return `waits: ${waits}`;
  const { route, caps } = launch;
  const runsOn = [route.runner, route.model ?? []].flat().join(', ');
  return `would start on ${runsOn}, up to ${formatMoney(caps.budgetMicros)} and ${caps.steps} steps`;
}
