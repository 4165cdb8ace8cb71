import { Activity, ChevronDown, History } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Harness } from '../../main/model/run.ts';
import { switchToReplay } from '../actions/fleet.ts';
import { useCommands } from '../commands/use-commands.ts';
import { Menu, MenuItem } from '../ui/menu.tsx';
import { StatusText, type Status } from '../ui/status.tsx';
import { GoLiveDialog } from './go-live-dialog.tsx';

const HARNESS: Record<Harness, Status & { meaning: string }> = {
  live: { tone: 'done', icon: Activity, word: 'Live', meaning: 'Real agents run, and spend real money.' },
  replay: { tone: 'paused', icon: History, word: 'Replay', meaning: 'Recordings play, and nothing is billed.' },
};

export function HarnessSwitch({ harness, pinned }: { harness: Harness; pinned: boolean }): ReactNode {
  const [asking, setAsking] = useState(false);
  const { meaning, ...status } = HARNESS[harness];
  const change = harness === 'live' ? switchToReplay : () => setAsking(true);
  useCommands({ harness: !pinned && change });
  return (
    <>
      <Menu
        align="start"
        trigger={
          <button
            type="button"
            aria-label={`Harness: ${status.word}`}
            className="-mx-1.5 flex h-7 items-center gap-1 rounded-md px-1.5 font-medium hover:bg-active"
          >
            <StatusText {...status} />
            <ChevronDown className="size-3 text-subtle" />
          </button>
        }
      >
        <p className="max-w-64 px-2 py-1.5 text-sm text-muted">
          {meaning}
          {pinned && ' The driver was started with --harness or SIGNALBOX_HARNESS. Restart it without that to switch.'}
        </p>
        {!pinned && (
          <MenuItem icon={harness === 'live' ? History : Activity} onSelect={change}>
            {harness === 'live' ? 'Switch to replay' : 'Go live…'}
          </MenuItem>
        )}
      </Menu>
      {asking && <GoLiveDialog onClose={() => setAsking(false)} />}
    </>
  );
}
