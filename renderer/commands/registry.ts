export const GROUPS = ['Cards', 'Board', 'Decide', 'Review', 'Loops', 'Epics', 'Run', 'Fleet', 'General'] as const;

export interface Command {
  group: (typeof GROUPS)[number];
  label: string;
  /** In tinykeys' syntax. The first is the one that is shown. Commands that never apply together may share one. */
  keys: string[];
  /** It makes sense only as a key, so the palette leaves it out. A held key repeats it. */
  motion?: true;
  /** Enter never approves, so the palette leaves it out. */
  approves?: true;
}

const TABLE = {
  down: { group: 'Cards', label: 'Next card or row', keys: ['j', 'ArrowDown'], motion: true },
  up: { group: 'Cards', label: 'Previous card or row', keys: ['k', 'ArrowUp'], motion: true },
  left: { group: 'Cards', label: 'Lane or dependency to the left', keys: ['h', 'ArrowLeft'], motion: true },
  right: { group: 'Cards', label: 'Lane or dependent to the right', keys: ['l', 'ArrowRight'], motion: true },
  select: { group: 'Cards', label: 'Select or deselect', keys: ['x'] },
  selectLane: { group: 'Cards', label: 'Select the whole lane', keys: ['Shift+x'] },
  showItem: { group: 'Cards', label: 'Show the issue', keys: ['i'] },
  showRun: { group: 'Cards', label: 'Show the run', keys: ['v'] },
  showEntry: { group: 'Cards', label: 'Open in the inbox', keys: ['g'] },
  showEpic: { group: 'Cards', label: 'Show in its epic', keys: ['Shift+g'] },
  mark: { group: 'Cards', label: 'Mark ready', keys: ['m'] },
  unmark: { group: 'Cards', label: 'Unmark', keys: ['u'] },
  earlier: { group: 'Cards', label: 'Move up the queue', keys: ['Shift+k', 'Shift+ArrowUp'] },
  later: { group: 'Cards', label: 'Move down the queue', keys: ['Shift+j', 'Shift+ArrowDown'] },
  kill: { group: 'Cards', label: 'Kill the run', keys: ['Delete', 'Backspace'] },
  takeOverItem: { group: 'Cards', label: 'Take over', keys: ['Shift+t'] },
  cardMenu: { group: 'Cards', label: 'Open the card’s menu', keys: ['.'] },

  approve: { group: 'Decide', label: 'Approve', keys: ['a'], approves: true },
  mergeUnchecked: { group: 'Decide', label: 'Merge without checks', keys: ['Shift+a'], approves: true },
  deny: { group: 'Decide', label: 'Deny', keys: ['Shift+d'] },
  retry: { group: 'Decide', label: 'Retry', keys: ['r'] },
  continue: { group: 'Decide', label: 'Continue with more', keys: ['Shift+r'] },
  readyPull: { group: 'Decide', label: 'Mark the draft ready', keys: ['Shift+m'] },
  closeItem: { group: 'Decide', label: 'Close the issue', keys: ['Shift+c'] },
  closePull: { group: 'Decide', label: 'Close the pull request', keys: ['Shift+w'] },

  showPull: { group: 'Review', label: 'Show the pull request', keys: ['Shift+i'] },
  reviewPull: { group: 'Review', label: 'Review it now, or again', keys: ['Shift+v'] },
  sendBack: { group: 'Review', label: 'Send back with your words', keys: ['b'] },
  send: { group: 'Review', label: 'Send the words', keys: ['$mod+Enter'], approves: true },
  addressComments: { group: 'Review', label: 'Address comments', keys: ['Shift+b'] },
  fixChecks: { group: 'Review', label: 'Fix checks', keys: ['Shift+f'] },
  resolve: { group: 'Review', label: 'Resolve conflicts', keys: ['Shift+o'] },
  withdraw: { group: 'Review', label: 'Withdraw the follow-up', keys: ['Shift+u'] },

  startLoop: { group: 'Loops', label: 'Start as a loop', keys: ['Shift+l'] },
  pauseLoop: { group: 'Loops', label: 'Pause the loop', keys: ['p'] },
  guide: { group: 'Loops', label: 'Guide and resume', keys: ['r'] },
  resumeLoop: { group: 'Loops', label: 'Resume the loop', keys: ['$mod+Enter'], approves: true },
  closeLoop: { group: 'Loops', label: 'Close the loop', keys: ['Shift+u'] },

  startEpic: { group: 'Epics', label: 'Start or resume the epic', keys: ['Shift+e'] },
  pauseEpic: { group: 'Epics', label: 'Pause the epic', keys: ['Shift+e'] },
  advanceEpic: { group: 'Epics', label: 'Advance the epic now', keys: ['Shift+t'] },
  reviewNode: { group: 'Epics', label: 'Review the node', keys: ['a'] },
  releaseNode: { group: 'Epics', label: 'Release the node', keys: ['u'], approves: true },
  journal: { group: 'Epics', label: 'Open the journal', keys: ['Shift+j'] },
  zoomIn: { group: 'Epics', label: 'Zoom in', keys: ['[Shift]+=', '[Shift]++'], motion: true },
  zoomOut: { group: 'Epics', label: 'Zoom out', keys: ['-'], motion: true },
  fit: { group: 'Epics', label: 'Fit the graph', keys: ['[Shift]+0'] },
  panLeft: { group: 'Epics', label: 'Pan left', keys: ['Shift+ArrowLeft'], motion: true },
  panRight: { group: 'Epics', label: 'Pan right', keys: ['Shift+ArrowRight'], motion: true },
  panUp: { group: 'Epics', label: 'Pan up', keys: ['Shift+ArrowUp'], motion: true },
  panDown: { group: 'Epics', label: 'Pan down', keys: ['Shift+ArrowDown'], motion: true },

  newIssue: { group: 'Board', label: 'New issue', keys: ['n'] },
  filter: { group: 'Board', label: 'Filter', keys: ['[Shift]+/'] },
  toggleDone: { group: 'Board', label: 'Show or hide Done', keys: ['d'] },

  searchRun: { group: 'Run', label: 'Search the transcript', keys: ['$mod+f'] },
  nextTab: { group: 'Run', label: 'Next tab', keys: ['t'] },
  follow: { group: 'Run', label: 'Jump to the latest output', keys: ['f'] },
  rewind: { group: 'Run', label: 'Jump to the first output', keys: ['s'] },
  openWorktree: { group: 'Run', label: 'Open the worktree', keys: ['w'] },
  openPull: { group: 'Run', label: 'Open the pull request', keys: ['o'] },
  takeOver: { group: 'Run', label: 'Copy the take-over command', keys: ['c'] },
  export: { group: 'General', label: 'Export what is shown', keys: ['e'] },

  pause: { group: 'Fleet', label: 'Pause or resume dispatch', keys: ['Shift+p'] },
  stop: { group: 'Fleet', label: 'Stop all', keys: ['$mod+Shift+Period'] },
  sync: { group: 'Fleet', label: 'Sync with the tracker', keys: ['Shift+s'] },
  harness: { group: 'Fleet', label: 'Switch between replay and live', keys: [] },

  board: { group: 'General', label: 'Go to Board', keys: ['[Shift]+1'] },
  inbox: { group: 'General', label: 'Go to Inbox', keys: ['[Shift]+2'] },
  runs: { group: 'General', label: 'Go to Runs', keys: ['[Shift]+3'] },
  spend: { group: 'General', label: 'Go to Spend', keys: ['[Shift]+4'] },
  audit: { group: 'General', label: 'Go to Audit', keys: ['[Shift]+5'] },
  settings: { group: 'General', label: 'Go to Settings', keys: ['[Shift]+6'] },
  epics: { group: 'General', label: 'Go to Epics', keys: ['[Shift]+7'] },
  setup: { group: 'General', label: 'Continue setting up', keys: [] },
  openFolder: { group: 'General', label: 'Open a folder', keys: ['$mod+o'] },
  openDemo: { group: 'General', label: 'Open the demo', keys: [] },
  nextProject: { group: 'General', label: 'Next project', keys: ['Control+Tab'] },
  previousProject: { group: 'General', label: 'Previous project', keys: ['Control+Shift+Tab'] },
  closeProject: { group: 'General', label: 'Close this project', keys: [] },
  diagnostics: { group: 'General', label: 'Export diagnostics', keys: [] },
  palette: { group: 'General', label: 'Search and commands', keys: ['$mod+k'], motion: true },
  help: { group: 'General', label: 'Keyboard shortcuts', keys: ['[Shift]+?'] },
  focusPane: { group: 'General', label: 'Into the pane, or back', keys: ['F6'], motion: true },
  close: { group: 'General', label: 'Deselect, or close the pane', keys: ['Escape'], motion: true },
} satisfies Record<string, Command>;

export type CommandId = keyof typeof TABLE;

/** Every command. The keys, the palette, the help sheet, menus and hints all read this. */
export const COMMANDS: Record<CommandId, Command> = TABLE;
export const COMMAND_IDS = Object.keys(TABLE) as CommandId[];
