import { createRouterClient } from '@orpc/server';
import { render } from 'ink';
import { router } from '../api/router.ts';
import type { Engine } from '../engine/engine.ts';
import { operatorVia } from '../governance/recorder.ts';
import { Dashboard } from './dashboard.tsx';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Shows the dashboard until the operator quits. Returns the actions that are still under way. */
export async function showDashboard(engine: Engine, drives: boolean): Promise<Promise<unknown>[]> {
  const api = createRouterClient(router, { context: { engine, actor: operatorVia('tui') } });
  const underWay = new Set<Promise<unknown>>();
  // Ink would otherwise draw nothing where CI is set.
  const app = render(<Dashboard {...{ api, drives, underWay }} />, { alternateScreen: true, interactive: true });
  const quit = (): void => app.unmount();
  for (const signal of SIGNALS) process.on(signal, quit);
  await app.waitUntilExit();
  return [...underWay];
}
