import { KeyRound, WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { WRONG_SECRET } from '../../main/model/web.ts';
import { useConnection } from '../api/connection.ts';
import { Notice } from '../ui/notice.tsx';

export function ConnectionBanner(): ReactNode {
  const { state, heardAt } = useConnection();
  if (state === 'open' || state === 'connecting') return null;
  const age =
    heardAt !== null && `What you see is from ${new Date(heardAt).toLocaleTimeString([], { timeStyle: 'short' })}. `;
  return state === 'refused' ? (
    <Notice tone="failed" icon={KeyRound} word="This browser’s secret is no longer valid." className="border-b px-4">
      {age}
      {WRONG_SECRET.fix}
    </Notice>
  ) : (
    <Notice tone="failed" icon={WifiOff} word="Disconnected. Trying again…" className="border-b px-4">
      {age}Until it is back, no button has any effect, not even Stop all.
    </Notice>
  );
}
