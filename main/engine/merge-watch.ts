import { checkOf } from '../dispatch/checks.ts';
import { advanceOrder } from '../dispatch/merge.ts';
import type { Context } from '../dispatch/project.ts';
import { isStopped } from '../governance/latch.ts';
import { formatId } from '../model/ids.ts';
import { problemOf, Refusal } from '../model/problem.ts';
import { Poll } from './poll.ts';

/** Completes the merges that operators have ordered. With none, it asks the forge nothing. */
export class MergeWatch {
  #polls = new Map<string, Poll>();

  async advance(context: Context): Promise<void> {
    const { store, tracker } = context;
    const orders = store.pulls.orders(tracker.key);
    this.#polls = new Map(orders.map(({ pull }) => [pull, this.#polls.get(pull) ?? new Poll()]));
    let failure: Refusal | null = null;
    for (const { pull, order } of orders) {
      const revision = [order.at, checkOf(context, order.head)?.state, isStopped(store), tracker.revision()].join(' ');
      try {
        await this.#polls.get(pull)?.ifDue(context, revision, () => advanceOrder(context, pull));
      } catch (error) {
        const { message, fix } = problemOf(error);
        failure ??= new Refusal(`The merge of ${formatId(pull)} waits. ${message}`, fix, { cause: error });
      }
    }
    if (failure) throw failure;
  }
}
