import type { LabelChange } from './item.ts';
import type { Complexity } from './run.ts';

type StageLabel =
  | 'ready'
  | 'in_progress'
  | 'agent_working'
  | 'needs_approval'
  | 'pr_pending_review'
  | 'agent_failed'
  | 'agent_needs_help'
  | 'incomplete_run';

export type LabelNames = Record<StageLabel | Complexity | 'agent_pr' | 'epic_prefix', string> & {
  priorities: string[];
};

const STAGE_LABELS = {
  unmarked: [],
  queued: ['ready'],
  working: ['in_progress', 'agent_working'],
  held: ['needs_approval'],
  review: ['pr_pending_review'],
  failed: ['agent_failed'],
  needs_help: ['agent_needs_help'],
  rescued: ['agent_needs_help', 'incomplete_run'],
} satisfies Record<string, StageLabel[]>;

/** Where an item stands, as its labels tell the tracker's other users. */
export type Stage = keyof typeof STAGE_LABELS;

export function sameLabel(a: string, b: string): boolean {
  return fold(a) === fold(b);
}

/** `epic: Checkout` is the label of the same epic as `epic:checkout`. */
export function sameEpic(a: string, b: string): boolean {
  const tight = (label: string): string => fold(label).replace(/(?<=\p{P})\s+/gu, '');
  return tight(a) === tight(b);
}

export function hasLabel(labels: string[], name: string): boolean {
  const wanted = fold(name);
  return labels.some((label) => fold(label) === wanted);
}

export function inStage(labels: string[], stage: Stage, names: LabelNames): boolean {
  return STAGE_LABELS[stage].every((key) => hasLabel(labels, names[key]));
}

/** Puts on a stage's labels and takes off every other stage's. */
export function moveToStage(labels: string[], stage: Stage, names: LabelNames): LabelChange {
  const all = Object.values(STAGE_LABELS).flatMap((keys) => keys.map((key) => names[key]));
  const wanted = STAGE_LABELS[stage].map((key) => names[key]);
  return {
    add: wanted.filter((name) => !hasLabel(labels, name)),
    remove: labels.filter((label) => hasLabel(all, label) && !hasLabel(wanted, label)),
  };
}

export function moveToPriority(labels: string[], priority: number | null, names: LabelNames): LabelChange {
  const wanted = priority === null ? undefined : names.priorities[priority];
  const kept = labels.filter((label) => priority !== null && priorityOf([label], names) === priority);
  return {
    add: wanted === undefined || kept.length > 0 ? [] : [wanted],
    remove: labels.filter((label) => priorityOf([label], names) !== null && !kept.includes(label)),
  };
}

export function pullLabels(draft: boolean, names: LabelNames): LabelChange {
  const [on, off] = draft
    ? [names.incomplete_run, names.pr_pending_review]
    : [names.pr_pending_review, names.incomplete_run];
  return { add: [names.agent_pr, on], remove: [off] };
}

export function applyChange(labels: string[], { add, remove }: LabelChange): string[] {
  const all = [...labels.filter((label) => !hasLabel(remove, label)), ...add];
  return all.filter((label, index) => !hasLabel(all.slice(0, index), label));
}

/** The most urgent priority among the labels. `P1` and `p1-high` count as `p1`; `p10` does not. */
export function priorityOf(labels: string[], { priorities }: LabelNames): number | null {
  const names = priorities.map(fold);
  const levels = labels.map(fold).map((label) => {
    if (names.includes(label)) return names.indexOf(label);
    return names.findIndex((name) => label.startsWith(name) && /^[^\p{L}\p{N}]/u.test(label.slice(name.length)));
  });
  const found = levels.filter((level) => level >= 0);
  return found.length === 0 ? null : Math.min(...found);
}

export function complexityOf(labels: string[], names: LabelNames): Complexity {
  return (['complex', 'medium', 'simple'] as const).find((tier) => hasLabel(labels, names[tier])) ?? 'medium';
}

export function epicOf(labels: string[], { epic_prefix }: LabelNames): string | null {
  const label = labels.find((name) => fold(name).startsWith(fold(epic_prefix)));
  return label?.trim().slice(epic_prefix.length).trim() ?? null;
}

export function fold(label: string): string {
  return label.trim().normalize().toLowerCase();
}
