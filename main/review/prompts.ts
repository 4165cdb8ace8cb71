import { hash } from 'node:crypto';
import { readTextFile } from '../config/text-file.ts';
import { workflowSection } from '../dispatch/job-record.ts';
import { fromRoot } from '../dispatch/places.ts';
import type { Context } from '../dispatch/project.ts';
import { commentsFromWriters, itemValues } from '../dispatch/prompt.ts';
import { originOf } from '../dispatch/review-record.ts';
import { requireItem } from '../dispatch/sync.ts';
import { builtIn, renderFile } from '../dispatch/templates.ts';
import { diffTrees } from '../git/diff.ts';
import type { Git } from '../git/git.ts';
import { digestOf } from '../governance/approval.ts';
import { requireTrust } from '../governance/trust.ts';
import type { Errand } from '../model/errand.ts';
import { formatId } from '../model/ids.ts';
import { toUsd } from '../model/money.ts';
import type { Run } from '../model/run.ts';
import { codeBlock, printable } from '../model/text.ts';

const DIFF_CHARACTERS = 100_000;
const PATHS_NAMED = 200;

export interface Subject {
  /** Where the head left its base. */
  base: string;
  masked: string[];
}

/** It says nothing of the run that wrote the change: not its report, and not the pull request's text. */
export async function reviewPrompt(
  context: Context,
  git: Git,
  run: Run,
  errand: Errand,
  { base, masked }: Subject,
): Promise<string> {
  const { head } = errand;
  const [values, diff] = await Promise.all([sharedValues(context, run, errand), diffOf(git, base, head, masked)]);
  return renderReview(context, { ...values, ...diff, head, base, masked: masked.slice(0, PATHS_NAMED) });
}

/** The form of the verdict follows any template, so that an operator's own cannot lose it. */
export function renderReview(context: Context, values: object): string {
  return `${renderFile(reviewTemplate(context), values).trim()}\n\n${renderFile(builtIn('verdict'), values)}`;
}

export function reviewTemplateDigest(context: Context): string {
  return hash('sha256', readTextFile(reviewTemplate(context), 'template'));
}

export async function errandPrompt(context: Context, run: Run, errand: Errand, isSetUp: boolean): Promise<string> {
  const findings = errand.kind === 'remediate' ? context.store.runs.get(errand.review)?.verdict?.findings : [];
  const values = { ...errand, ...(await sharedValues(context, run, errand)), findings, isSetUp };
  const parts = [
    renderFile(builtIn('errand'), values).trim(),
    context.config.prompt.append?.trim() || [],
    run.job ? workflowSection(context, run.job, values) : [],
  ];
  return `${parts.flat().join('\n\n')}\n`;
}

/** The operator's checkout has it, never the head. */
function reviewTemplate(context: Context): string {
  const { template } = context.config.review;
  if (template === undefined) return builtIn('review');
  requireTrust(context.store, 'its review.template is not used');
  return fromRoot(context, template);
}

async function sharedValues(context: Context, run: Run, errand: Errand): Promise<object> {
  const { tracker, config } = context;
  const [item, comments] = await Promise.all([requireItem(context, run.item), commentsFromWriters(context, run.item)]);
  // What let the first run start covers this one, but only for the text that it was given for.
  const origin = originOf(context, { id: errand.pull, item: run.item });
  const vouched = (origin?.grant ?? origin?.waiver)?.textDigest;
  const isVouchedFor =
    vouched === digestOf(item) ||
    (origin !== null && vouched === undefined) ||
    (await tracker.hasWriteAccess(item.author));
  const text = isVouchedFor
    ? item
    : {
        ...item,
        title: origin?.title ?? '',
        body: '(Left out: nobody with write access has vouched for its present text.)',
      };
  return {
    ...itemValues(context, text, comments),
    pull: formatId(errand.pull),
    caps: { steps: run.caps.steps, budgetUsd: toUsd(run.caps.budgetMicros) },
    commands: config.commands,
  };
}

/** The masked files come first, since the checkout does not show their changes. One NUL makes git call a file binary. */
export async function diffOf(git: Git, base: string, head: string, masked: string[]): Promise<object> {
  const hidden = new Set(masked);
  const sides = masked.length > 0 ? [true, false] : [false];
  const parts = await Promise.all(
    sides.map((side) => diffTrees(git, base, head, { isWanted: (path) => hidden.has(path) === side, asText: side })),
  );
  const patch = parts.map((part) => part.patch).join('');
  return {
    diff: codeBlock(printable(patch.slice(0, DIFF_CHARACTERS)).toWellFormed().trimEnd()),
    isDiffCut: patch.length > DIFF_CHARACTERS || parts.some(({ truncated }) => truncated),
    binary: (parts.at(-1)?.files ?? []).flatMap(({ path, binary }) => (binary ? path : [])).slice(0, PATHS_NAMED),
  };
}
