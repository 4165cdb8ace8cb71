import { CloudOff, Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../main/model/run.ts';
import { Notice } from '../ui/notice.tsx';

/** Why a run's pod has not started, or cannot be followed. */
export function PodNotice({ run: { phase, progress } }: { run: Run }): ReactNode {
  const waiting = phase === 'running' && progress.pod?.waiting;
  if (!waiting) return null;
  return progress.logBytes === 0 ? (
    <Notice tone="waiting" icon={Hourglass} word="Pending.">
      {waiting}
    </Notice>
  ) : (
    <Notice tone="attention" icon={CloudOff} word="Not updating.">
      {waiting}
    </Notice>
  );
}
