import { type Base, fetchRemoteBase, findLocalBase, localBaseName, missingBase, remoteBaseName } from '../git/base.ts';
import { resolveCommit } from '../git/refs.ts';
import { remoteTip } from '../git/remote.ts';
import {
  admit,
  decide,
  type Hold,
  type Ledger,
  type Limits,
  readLedger,
  refuseImpossibleCap,
} from '../governance/admission.ts';
import { NO_PROGRESS, type Caps, type Order, type Run } from '../model/run.ts';
import { clearForLaunch } from './agent-plan.ts';
import type { Placed } from './facts.ts';
import { branchFor } from './order.ts';
import { diskShortage, placesFor } from './places.ts';
import type { Context } from './project.ts';
import { buildPrompt } from './prompt.ts';

export type Wait = Hold | { kind: 'disk' | 'claims' | 'replay'; text: string };

/** One round of starting runs. They share a reading of the base, and the limits of the process that drives. */
export class Round {
  readonly context: Context;
  readonly limits: Limits;
  #baseName: Promise<string> | null = null;
  #base: Promise<Base> | null = null;

  constructor(context: Context, workers: number | null) {
    this.context = context;
    this.limits = { slots: workers ?? context.config.parallel.max_workers, budget: context.config.budget };
  }

  ledger(): Ledger {
    return readLedger(this.context.store, this.context.clock());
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
  foresee({ item, latestRun }: Placed, order: Order, named: boolean, ledger: Ledger): { caps: Caps } | { hold: Hold } {
    const { store, tracker } = this.context;
    refuseImpossibleCap(order, this.limits.budget);
    const spentMicros = latestRun ? store.runs.spendOnItem(tracker.key, item.id, 'live').committedMicros : 0;
    return decide(ledger, this.limits, { order, named, spentMicros });
  }

  baseName(): Promise<string> {
    const { config, forge, git, remote } = this.context;
    if (config.branches.base !== undefined) return Promise.resolve(config.branches.base);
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
    this.#base ??= this.baseName().then((name) =>
      forge.remote === null
        ? findLocalBase(git, sharedGit, remote?.name ?? null, name)
        : fetchRemoteBase(git, sharedGit, forge.remote, name),
    );
    return this.#base;
  }

  /**
   * Checks all that can be checked, then admits the run. `reread` gives the item as it stands after the slow steps,
   * or null if it is no longer to be run. A `Refusal` from here has changed nothing.
   */
  async start(
    placed: Placed,
    order: Order,
    how: { named: boolean; reread(): Promise<Placed | null>; admitted?(run: Run): void },
  ): Promise<{ run: Run } | { hold: Hold }> {
    const { context } = this;
    const { store, tracker, config, clock } = context;
    const { billing } = await clearForLaunch(context, placed.item.id, order);
    const base = await this.base();
    await buildPrompt(context, placed.item, order, base.name);
    const item = (await how.reread())?.item;
    if (!item) return { hold: { kind: 'taken', text: 'It changed on the tracker just now' } };

    const build = (id: string, caps: Caps): Run => {
      const { folder, worktree } = placesFor(context, id, `issue-${item.id.toLowerCase()}`);
      const branch = branchFor(config, item.id);
      const start = { branch, localBranch: branch, base: base.name, baseSha: base.sha };
      const blank = { baselineTree: null, leaseSha: null, resultSha: null, kept: false, savedRefs: [] };
      return {
        ...order,
        id,
        tracker: tracker.key,
        item: item.id,
        title: item.title,
        purpose: 'issue',
        caps,
        billing,
        folder,
        phase: 'preparing',
        cancellation: null,
        ending: null,
        outcome: null,
        reason: null,
        detail: null,
        publishFailure: null,
        pull: null,
        createdAt: clock(),
        endedAt: null,
        pruneAt: null,
        progress: NO_PROGRESS,
        workspace: { path: worktree, ...start, ...blank },
      };
    };
    const application = {
      tracker: tracker.key,
      item: item.id,
      order,
      named: how.named,
      seenRun: placed.latestRun?.id ?? null,
    };
    return store.transaction(() => {
      const result = admit(store, this.limits, { ...application, build }, clock());
      if ('run' in result) how.admitted?.(result.run);
      return result;
    });
  }
}
