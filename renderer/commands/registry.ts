export const GROUPS = ['Cards', 'Board', 'Run', 'Fleet', 'General'] as const;

export interface Command {
  group: (typeof GROUPS)[number];
  label: string;
  /** In tinykeys' syntax. The first is the one that is shown. */
  keys: string[];
  /** It makes sense only as a key, so the palette leaves it out. A held key repeats it. */
  motion?: true;
}

const TABLE = {
  down: { group: 'Cards', label: 'Next card or run', keys: ['j', 'ArrowDown'], motion: true },
  up: { group: 'Cards', label: 'Previous card or run', keys: ['k', 'ArrowUp'], motion: true },
  left: { group: 'Cards', label: 'Lane to the left', keys: ['h', 'ArrowLeft'], motion: true },
  right: { group: 'Cards', label: 'Lane to the right', keys: ['l', 'ArrowRight'], motion: true },
  select: { group: 'Cards', label: 'Select or deselect', keys: ['x'] },
  selectLane: { group: 'Cards', label: 'Select the whole lane', keys: ['Shift+x'] },
  showItem: { group: 'Cards', label: 'Show the issue', keys: ['i'] },
  mark: { group: 'Cards', label: 'Mark ready', keys: ['m'] },
  unmark: { group: 'Cards', label: 'Unmark', keys: ['u'] },
  earlier: { group: 'Cards', label: 'Move up the queue', keys: ['Shift+k', 'Shift+ArrowUp'] },
  later: { group: 'Cards', label: 'Move down the queue', keys: ['Shift+j', 'Shift+ArrowDown'] },
  retry: { group: 'Cards', label: 'Retry', keys: ['r'] },
  kill: { group: 'Cards', label: 'Kill the run', keys: ['Delete', 'Backspace'] },
  readyPull: { group: 'Cards', label: 'Mark the draft ready', keys: ['Shift+m'] },
  closeItem: { group: 'Cards', label: 'Close the issue', keys: [] },
  cardMenu: { group: 'Cards', label: 'Open the card’s menu', keys: ['.'] },

  newIssue: { group: 'Board', label: 'New issue', keys: ['n'] },
  filter: { group: 'Board', label: 'Filter', keys: ['[Shift]+/'] },
  toggleDone: { group: 'Board', label: 'Show or hide Done', keys: ['d'] },

  searchRun: { group: 'Run', label: 'Search the transcript', keys: ['$mod+f'] },
  nextTab: { group: 'Run', label: 'Next tab', keys: ['t'] },
  follow: { group: 'Run', label: 'Jump to the latest output', keys: ['f'] },
  openWorktree: { group: 'Run', label: 'Open the worktree', keys: ['w'] },
  openPull: { group: 'Run', label: 'Open the pull request', keys: ['o'] },
  takeOver: { group: 'Run', label: 'Copy the take-over command', keys: ['c'] },
  export: { group: 'General', label: 'Export what is shown', keys: ['e'] },

  pause: { group: 'Fleet', label: 'Pause or resume dispatch', keys: ['Shift+p'] },
  stop: { group: 'Fleet', label: 'Stop all', keys: ['$mod+Shift+Period'] },
  sync: { group: 'Fleet', label: 'Sync with the tracker', keys: ['Shift+s'] },
  harness: { group: 'Fleet', label: 'Switch between replay and live', keys: [] },

  board: { group: 'General', label: 'Go to Board', keys: ['[Shift]+1'] },
  runs: { group: 'General', label: 'Go to Runs', keys: ['[Shift]+2'] },
  openFolder: { group: 'General', label: 'Open a folder', keys: ['$mod+o'] },
  openDemo: { group: 'General', label: 'Open the demo', keys: [] },
  palette: { group: 'General', label: 'Search and commands', keys: ['$mod+k'], motion: true },
  help: { group: 'General', label: 'Keyboard shortcuts', keys: ['[Shift]+?'] },
  close: { group: 'General', label: 'Deselect, or close the pane', keys: ['Escape'], motion: true },
} satisfies Record<string, Command>;

export type CommandId = keyof typeof TABLE;

/** Every command. The keys, the palette, the help sheet, menus and hints all read this. */
export const COMMANDS: Record<CommandId, Command> = TABLE;
export const COMMAND_IDS = Object.keys(TABLE) as CommandId[];
