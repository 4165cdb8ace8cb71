import { type Placed, placeOpenItems } from '../dispatch/facts.ts';
import { makeOrder } from '../dispatch/order.ts';
import type { Context } from '../dispatch/project.ts';
import { foreseeQueue } from '../dispatch/queue.ts';
import { foreseeNamed } from '../dispatch/requests.ts';
import { Round } from '../dispatch/start.ts';
import { placeAfresh, readTracker, requireItem } from '../dispatch/sync.ts';
import type { Wait } from '../governance/admission.ts';
import type { HoldView } from '../model/holds.ts';
import type { Choices, Harness } from '../model/run.ts';
import { viewOf } from './inbox.ts';

/** Among the first `maxStarts` items that the queue would take. */
export async function queueQuestions(
  context: Context,
  harness: Harness,
  workers: number | null,
  maxStarts: number,
): Promise<HoldView[]> {
  if (context.config.approval.threshold_usd === undefined) return [];
  const items = placeOpenItems(context, await readTracker(context));
  return [...foreseeQueue(new Round(context, workers), items, harness)]
    .flatMap((prospect) =>
      'wait' in prospect && (!prospect.wait || prospect.wait.kind === 'approval') ? prospect : [],
    )
    .slice(0, maxStarts)
    .flatMap(({ placed, wait }) => costQuestion(placed, wait));
}

export async function namedQuestions(
  context: Context,
  id: string,
  harness: Harness,
  choices: Choices,
): Promise<HoldView[]> {
  if (context.config.approval.threshold_usd === undefined) return [];
  const placed = await placeAfresh(context, await requireItem(context, id));
  const order = makeOrder(context.config, placed.item, harness, placed.note, choices);
  return costQuestion(placed, foreseeNamed(new Round(context, null), placed, order));
}

/** Any other cause has evidence that needs more than a line. */
function costQuestion(placed: Placed, wait: Wait | null): HoldView[] {
  const isCost = wait?.kind === 'approval' && wait.question.causes.every(({ kind }) => kind === 'cost');
  return isCost ? [viewOf(placed, wait.question)] : [];
}
