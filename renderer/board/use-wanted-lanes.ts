import { useState } from 'react';
import type { Lane } from '../../main/model/views.ts';

/** The two lanes last asked for: by a click on a rail, by the cursor or the pane, or by showing Done. */
export function useWantedLanes(
  current: Lane | undefined,
  showDone: boolean,
): { wanted: Lane[]; want: (lane: Lane) => void } {
  const [wanted, setWanted] = useState<Lane[]>([]);
  const [seen, setSeen] = useState<{ current?: Lane | undefined; showDone?: boolean }>({});
  const want = (lane: Lane): void => setWanted((former) => [...new Set([lane, ...former])].slice(0, 2));
  if (seen.current !== current || seen.showDone !== showDone) {
    setSeen({ current, showDone });
    if (showDone && !seen.showDone) want('done');
    else if (current !== undefined) want(current);
  }
  return { wanted, want };
}
