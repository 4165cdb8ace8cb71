import { retryPublishing } from '../dispatch/publish.ts';
import type { Engine } from '../engine/engine.ts';

/** Has the driver try again what is parked: tracker writes and finished work that wait out a back-off. */
export function drain(engine: Engine): void {
  if (!engine.driver?.isDriving) return;
  engine.store.outbox.resetBackoff();
  for (const run of engine.store.runs.live()) retryPublishing(engine, run.id);
}
