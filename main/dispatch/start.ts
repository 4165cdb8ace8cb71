import {
  type Base,
  type BaseName,
  fetchRemoteBase,
  findLocalBase,
  localBaseName,
  missingBase,
  remoteBaseName,
} from '../git/base.ts';
import { resolveCommit } from '../git/refs.ts';
import { remoteTip } from '../git/remote.ts';
import {
  admit,
  decide,
  isTaken,
  type Ledger,
  type Limits,
  readLedger,
  refuseImpossibleCap,
  type Wait,
} from '../governance/admission.ts';
import { type Outsider, waiverFor } from '../governance/approval.ts';
import { requireTrust } from '../governance/trust.ts';
import { type Actor, SIGNALBOX } from '../model/audit.ts';
import { describeHold, type Grant, heldFor } from '../model/holds.ts';
import type { Caps, Order, Run } from '../model/run.ts';
import { clearForLaunch } from './agent-plan.ts';
import { underClaim } from './claim/take.ts';
import { candidateOf, type Placed, placeItems } from './facts.ts';
import { placeHold } from './holds.ts';
import { joinLoop } from './loop-record.ts';
import { newRun, type Origin } from './new-run.ts';
import { findOutsider } from './outsider.ts';
import { diskShortage } from './places.ts';
import type { Context } from './project.ts';
import { buildPrompt } from './prompt.ts';

interface How {
  named: boolean;
  /** Who asked for it by name. */
  by?: Actor | undefined;
  /** The item as it stands after the slow steps, or null if it is no longer to be run. */
  reread(): Promise<Placed | null>;
  admitted?(run: Run): void;
}

export interface Terms extends Origin {
  outsider: Outsider | null;
  named: boolean;
  by: Actor;
  seenRun: string | null;
}

/** What the slow checks before a start have found. */
type Vetted = Pick<Terms, 'base' | 'billing' | 'outsider'>;

const CHANGED: Wait = { kind: 'taken', text: 'It changed on the tracker just now' };

/** One round of starting runs. They share a reading of the base, and the limits of the process that drives. */
export class Round {
  readonly context: Context;
  readonly limits: Limits;
  #baseName: Promise<BaseName> | null = null;
  #base: Promise<Base> | null = null;

  constructor(context: Context, workers: number | null) {
    this.context = context;
    const { parallel, budget, approval, labels, review } = context.config;
    this.limits = {
      slots: workers ?? parallel.max_workers,
      openPulls: parallel.max_open_prs,
      budget,
      approval,
      labels,
      review,
    };
  }

  ledger(): Ledger {
    return readLedger(this.context.store, this.context.tracker.key, this.context.clock());
  }

  /** What holds every item alike, apart from admission. */
  obstacle(): Wait | null {
    const { store, tracker } = this.context;
    const shortage = diskShortage(this.context);
    if (shortage !== null) return { kind: 'disk', text: shortage };
    const isClaimStuck = store.outbox
      .pending(tracker.key)
      .some(
        ({ write, failures, refused }) =>
          write.kind === 'stage' && write.stage === 'working' && failures > 0 && !refused,
      );
    return isClaimStuck ? { kind: 'claims', text: 'The tracker is not taking claims' } : null;
  }

  /** What admission would say, without asking for it. */
  foresee(
    placed: Placed,
    order: Order,
    named: boolean,
    ledger: Ledger,
    outsider: Outsider | null = null,
  ): { caps: Caps } | { wait: Wait } {
    refuseImpossibleCap(order, this.limits.budget);
    const applicant = { ...candidateOf(this.context, placed, order), named, outsider };
    return decide(this.context.store, ledger, this.limits, applicant);
  }

  outsiderOf({ item }: Placed): Promise<Outsider | null> {
    return findOutsider(this.context, item);
  }

  /** Holds the item if, read afresh, it needs an approval. Returns why it waits, if it does. */
  async hold(placed: Placed, order: Order, how: How): Promise<Wait | null> {
    requireTrust(this.context.store, 'no agent or command is run in it');
    const outsider = await this.outsiderOf(placed);
    // Under the claim, so that two machines do not both ask.
    const { wait } = await underClaim(this.context, placed.item.id, async () => {
      const now = await how.reread();
      return { wait: now ? this.#holdIfAsked(now, order, how.named, outsider) : CHANGED };
    });
    return wait;
  }

  #holdIfAsked({ item, latestRun }: Placed, order: Order, named: boolean, outsider: Outsider | null): Wait | null {
    const { context } = this;
    const { store, tracker } = context;
    return store.transaction(() => {
      const [placed] = placeItems(context, [item], []);
      if (!placed || isTaken(store, { tracker: tracker.key, item: item.id, seenRun: latestRun?.id ?? null }))
        return CHANGED;
      const decision = this.foresee(placed, order, named, this.ledger(), outsider);
      if ('caps' in decision) return null;
      if (decision.wait.kind !== 'approval') return decision.wait;
      // The run that is approved must be the one that was asked for.
      if (named)
        store.queueNotes.amend(tracker.key, item.id, { retry: { choices: order.choices, continues: order.continues } });
      return {
        kind: 'held',
        text: heldFor(item.id, describeHold(placeHold(context, item, decision.wait.question))),
      };
    });
  }

  async baseName(): Promise<string> {
    return (await this.#findBase()).name;
  }

  #findBase(): Promise<BaseName> {
    const { config, forge, git, remote } = this.context;
    if (config.branches.base !== undefined) return Promise.resolve({ name: config.branches.base });
    this.#baseName ??=
      forge.remote === null ? localBaseName(git, remote?.name ?? null) : remoteBaseName(git, forge.remote);
    return this.#baseName;
  }

  /** For a look ahead: the name of the base, which is checked to exist but not fetched. */
  async checkBase(): Promise<string> {
    const { forge, git, remote } = this.context;
    const name = await this.baseName();
    const isLocal = forge.remote === null && (await resolveCommit(git, `refs/heads/${name}`)) !== null;
    if (isLocal || (remote && (await remoteTip(git, remote.name, name)) !== null)) return name;
    throw missingBase(name);
  }

  base(): Promise<Base> {
    const { forge, git, sharedGit, remote } = this.context;
    this.#base ??= this.#findBase().then((found) =>
      forge.remote === null
        ? findLocalBase(git, sharedGit, remote?.name ?? null, found)
        : fetchRemoteBase(git, sharedGit, forge.remote, found.name),
    );
    return this.#base;
  }

  /** Checks all that can be checked, then claims the item and admits the run or holds it. A `Refusal` from here has started nothing. */
  async start(placed: Placed, order: Order, how: How): Promise<{ run: Run } | { wait: Wait }> {
    const { context } = this;
    const { billing } = await clearForLaunch(context, placed.item.id, order);
    const vet = async (): Promise<Vetted> => {
      const base = await this.base();
      await buildPrompt(context, placed.item, order, base.name);
      return { base, billing, outsider: await this.outsiderOf(placed) };
    };
    const vetting = vet();
    // The claim is pushed while the base is fetched, unless that would only make and remove one at every try.
    if (context.claimDesk.wasWasted) await vetting;
    const starting = underClaim(context, placed.item.id, async () =>
      this.#admitAfresh(placed, order, how, await vetting),
    );
    await Promise.allSettled([vetting, starting]);
    await vetting;
    return starting;
  }

  async #admitAfresh(placed: Placed, order: Order, how: How, vetted: Vetted): Promise<{ run: Run } | { wait: Wait }> {
    const now = await how.reread();
    if (!now) return { wait: CHANGED };

    const { named, by = SIGNALBOX } = how;
    const terms = { ...vetted, item: now.item, named, by, seenRun: placed.latestRun?.id ?? null };
    return this.context.store.transaction(() => {
      const result = this.admit(order, terms);
      if ('run' in result) how.admitted?.(result.run);
      else if (result.wait.kind === 'approval')
        return { wait: this.#holdIfAsked(now, order, named, vetted.outsider) ?? CHANGED };
      return result;
    });
  }

  /** Admission itself, for an order whose slow checks have been made. */
  admit(order: Order, terms: Terms): { run: Run } | { wait: Wait } {
    const { context } = this;
    const { store, tracker } = context;
    const { item, outsider, named, by, seenRun } = terms;
    // A loop's later iterations stay bound to the text that it started on.
    const last = order.choices.pursuit?.kind === 'iterate' && seenRun !== null ? store.runs.get(seenRun) : null;
    // A mention may have come, or have been withdrawn, since the order was made.
    const job = order.errand || order.choices.pursuit ? order.job : store.queueNotes.get(tracker.key, item.id).job;
    if (order.job && !job) return { wait: CHANGED };
    const build = (id: string, caps: Caps, grant: Grant | undefined): Run => ({
      ...newRun(context, id, { ...order, caps, job }, { ...terms, grant: terms.grant ?? grant }),
      waiver: last?.waiver ?? waiverFor({ outsider, text: item, grant }),
    });
    const application = { tracker: tracker.key, item: item.id, order, text: item, outsider, named, by, seenRun, build };
    return store.transaction(() => {
      const result = admit(context, this.limits, application);
      return 'run' in result ? { run: joinLoop(context, result.run, order, seenRun, by) } : result;
    });
  }
}
