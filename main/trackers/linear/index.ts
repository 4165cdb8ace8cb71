import type { LabelNames } from '../../model/labels.ts';
import { doubtsIn } from '../doubts.ts';
import type { Backend } from '../tracker.ts';
import { Client } from './client.ts';
import { LinearTracker } from './tracker.ts';
import { Workspace } from './workspace.ts';

export interface LinearOptions {
  apiUrl: string;
  /** Empty where there is none. */
  apiKey: string;
  /** A key or a name. Null is the only team there is. */
  team: string | null;
  /** Where pull requests go. */
  home: Backend;
  names: () => LabelNames;
  /** A folder for notes on comments that were just sent. */
  notesDir?: string;
}

/** Sends nothing until the first call. */
export function openLinear({ apiUrl, apiKey, team, home, names, notesDir }: LinearOptions): Backend {
  const workspace = new Workspace(new Client(apiUrl, apiKey), team);
  // An item's id names its team, but pull requests are stored under this key too, and each forge numbers its own.
  const key = `linear+${home.tracker.key}`;
  return { tracker: new LinearTracker(key, workspace, home.forge, names, doubtsIn(notesDir, key)), forge: home.forge };
}
