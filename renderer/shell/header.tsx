import { CirclePause, CircleStop, Pause, Play, Square, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Overview } from '../../main/model/views.ts';
import { pause, resume, stopAll, sync } from '../actions/fleet.ts';
import { useCommands } from '../commands/use-commands.ts';
import { Button } from '../ui/button.tsx';
import { Boundary } from '../ui/states.tsx';
import { CircleHalf, Pill, type Status } from '../ui/status.tsx';
import { Gauge, Slots, Spend, Sync } from './gauges.tsx';
import { HarnessSwitch } from './harness-switch.tsx';
import { hrefOf } from './route.ts';

const DISPATCH: Record<Overview['dispatch'], Status> = {
  running: { tone: 'running', icon: CircleHalf, word: 'Running' },
  paused: { tone: 'paused', icon: CirclePause, word: 'Paused' },
  stopped: { tone: 'failed', icon: CircleStop, word: 'Stopped' },
};

/** The buttons depend on no query, so they work when nothing else does. */
export function Header({ overview }: { overview: Overview | undefined }): ReactNode {
  const halted = overview !== undefined && overview.dispatch !== 'running';
  const toggle = halted ? resume : pause;
  useCommands({ pause: toggle, stop: stopAll, sync });
  return (
    <header className="flex h-12 shrink-0 items-center gap-2 pr-4 text-sm whitespace-nowrap text-muted">
      <div className="flex h-full min-w-0 flex-1 items-center overflow-hidden">
        <Boundary>{overview && <Readings overview={overview} />}</Boundary>
      </div>
      <Button icon={halted ? Play : Pause} onClick={toggle}>
        {halted ? 'Resume' : 'Pause'}
      </Button>
      {/* An open dialog turns the page's pointer events off, and this must still be one click. */}
      <Button variant="stop" className="pointer-events-auto" onClick={stopAll}>
        <Square className="size-2.5 fill-current" />
        Stop all
      </Button>
    </header>
  );
}

function Readings({ overview }: { overview: Overview }): ReactNode {
  const { dispatch, needsYou } = overview;
  return (
    <>
      <Gauge label="Dispatch" terse>
        <Pill {...DISPATCH[dispatch]} />
      </Gauge>
      <Gauge label="Harness" terse>
        <HarnessSwitch harness={overview.harness} pinned={overview.harnessPinned} />
      </Gauge>
      <Slots {...overview.slots} />
      <Spend overview={overview} />
      <Sync {...overview.sync} />
      <a href={hrefOf({ screen: 'needs-you', pane: null })} draggable={false} className="ml-auto rounded-full">
        {needsYou > 0 ? (
          <Pill tone="attention" icon={TriangleAlert} word={`${needsYou} ${needsYou === 1 ? 'needs' : 'need'} you`} />
        ) : (
          <span className="px-2 text-subtle">0 need you</span>
        )}
      </a>
    </>
  );
}
