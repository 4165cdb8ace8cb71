import { plural } from '../../main/model/text.ts';
import { api } from '../api/client.ts';
import { announce, report } from '../ui/toasts.tsx';

export function pause(): void {
  api.fleet.pause().catch(report('Dispatch did not pause'));
}

export function resume(): void {
  api.fleet.resume().catch(report('Dispatch did not resume'));
}

export function stopAll(): void {
  api.fleet
    .stop()
    .then(({ killed, warnings }) => {
      if (killed.length > 0) announce(`Stopped ${plural(killed.length, 'run')}`);
      if (warnings.length > 0) report('Stop all met trouble')(warnings.join('\n'));
    })
    .catch(report('Stop all failed. Run signalbox stop in a terminal'));
}

export function sync(): void {
  api.fleet.sync().catch(report('The tracker could not be read'));
}

export function trust(): void {
  api.fleet.trust().catch(report('The project was not trusted'));
}

export function switchToReplay(): void {
  api.fleet.setHarness({ harness: 'replay' }).catch(report('The harness did not change'));
}
