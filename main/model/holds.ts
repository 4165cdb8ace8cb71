import type { Actor } from './audit.ts';
import type { Micros } from './money.ts';
import type { Complexity, Harness, Route } from './run.ts';
import type { Instant } from './time.ts';

/** What a run is expected to cost, and how that was worked out. */
export interface Estimate {
  micros: Micros;
  /** `median` of the samples, or with too few of them the run's `cap`. */
  method: 'median' | 'cap';
  /** The last runs of this kind that did real work, newest first. */
  samples: Sample[];
  complexity: Complexity;
  route: Route;
  harness: Harness;
  capMicros: Micros;
}

export interface Sample {
  run: string;
  item: string;
  costMicros: Micros;
}

export interface SecretFinding {
  /** What it looks like, such as `GitHub token`. */
  rule: string;
  /** `src/keys.js:12`, `a commit message` or `the report`. */
  where: string;
  /** Its line, with the secret masked. */
  excerpt: string;
  /** Tells it from others without giving it away. */
  fingerprint: string;
}

export type Cause =
  | { kind: 'cost'; thresholdMicros: Micros }
  | { kind: 'author'; author: string }
  | { kind: 'item_budget'; spentMicros: Micros; limitMicros: Micros }
  | { kind: 'secret'; run: string; findings: SecretFinding[] }
  /** Someone put the label on by hand. */
  | { kind: 'labelled'; label: string };

/** An item that waits for a person's yes or no. */
export interface Hold {
  /** Changes whenever what is to be approved does. */
  id: string;
  causes: Cause[];
  /** Null for finished work, which costs nothing more. */
  estimate: Estimate | null;
  /** Of the title and body as they read when it was held. */
  textDigest: string;
  placedAt: Instant;
  /** The ids of the comments that have been answered. */
  answered: string[];
}

/** A person's yes, for one run. It never lifts a budget. */
export interface Grant extends Pick<Hold, 'textDigest'> {
  by: Actor;
  at: Instant;
  causes: Cause['kind'][];
  estimate: Estimate;
}

/** A hold beside the item's text as it reads now. */
export interface HoldView extends Pick<Hold, 'causes' | 'estimate' | 'placedAt'> {
  item: string;
  title: string;
  body: string;
  author: string;
  /** Title and body in order, with what a rendered page would not show marked, and invisible characters spelt out. */
  rawText: { text: string; hidden: boolean }[];
  editedSinceHeld: boolean;
  /** Names all that is shown here. An approval that carries it counts only while that is still so. */
  seen: string;
}
