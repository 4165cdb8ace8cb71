import { existsSync } from 'node:fs';
import { PodFleet } from '../cluster/fleet.ts';
import { advanceChecks } from '../dispatch/checks.ts';
import { releaseClaims } from '../dispatch/claim/release.ts';
import { liftPauseIfProgramFound } from '../dispatch/faults.ts';
import { HoldWatch } from '../dispatch/hold-watch.ts';
import { deliverDueWrites } from '../dispatch/outbox.ts';
import { worktreesDir } from '../dispatch/places.ts';
import type { Context, Project } from '../dispatch/project.ts';
import { syncPulls } from '../dispatch/pulls.ts';
import { type Line, screenQueue, startQueue } from '../dispatch/queue.ts';
import { answerRequests } from '../dispatch/requests.ts';
import { epicOfPull, pullsInCare } from '../dispatch/review-record.ts';
import { Round } from '../dispatch/start.ts';
import { refreshGroups } from '../epics/survey.ts';
import { harnessInForce, pinnedHarness } from '../governance/harness.ts';
import { isStopped, latchFile } from '../governance/latch.ts';
import { isTrusted } from '../governance/trust.ts';
import { Keepers } from '../keeper/launch.ts';
import { advanceLoop } from '../loops/advance.ts';
import { advanceJobs } from '../mentions/advance.ts';
import { tellJobs } from '../mentions/comment.ts';
import type { Epic } from '../model/epic.ts';
import type { KnownPull } from '../model/item.ts';
import { type Problem, problemOf, Refusal } from '../model/problem.ts';
import type { Harness, Run } from '../model/run.ts';
import { SECOND } from '../model/time.ts';
import { advanceWithErrands } from '../review/advance.ts';
import { followsUp } from '../review/follow-up.ts';
import { settlePulls } from '../review/settle.ts';
import { startErrands } from '../review/start.ts';
import { ClaimWatch } from './claim-watch.ts';
import { EpicWatch } from './epic-watch.ts';
import { FollowUpWatch } from './follow-up-watch.ts';
import { ItemWatch } from './item-watch.ts';
import { MentionWatch } from './mention-watch.ts';
import { MergeWatch } from './merge-watch.ts';
import { Poll } from './poll.ts';
import type { Work } from './tasks.ts';
import { Turns } from './turns.ts';
import { WebhookWatch } from './webhook-watch.ts';

export interface Duties {
  /**
   * What it starts: `fleet` is the `queue` and the `epics` that are on, and `delegated` a part of the queue. All start what
   * was asked for by name, and settle every run.
   */
  scope: 'fleet' | 'queue' | 'epics' | 'delegated' | 'named';
  harness?: string | undefined;
  workers?: number | undefined;
  /** It takes no more than this many items from the queue. */
  maxStarts?: number | undefined;
}

export function ticksEpics(scope: Duties['scope']): boolean {
  return scope === 'fleet' || scope === 'epics';
}

/** Whether it keeps taking from the whole queue, and so hears mentions too. */
export function startsQueue({ scope, maxStarts }: Duties): boolean {
  return (scope === 'fleet' || scope === 'queue') && maxStarts === undefined;
}

/** A longer queue is screened for approvals once a poll, and not on every change. */
const LONG_QUEUE = 100;

/** What a driver does, over and over. Each task reads the truth afresh, so recovery is an ordinary tick. */
export class Tick {
  /** Why an item was passed over in the last look at the queue. */
  refusal: Problem | null = null;
  readonly epics: EpicWatch;
  readonly pods: PodFleet;
  readonly #turns: Turns;
  readonly #project: Project;
  readonly #duties: Duties;
  readonly #wake: () => void;
  readonly #keepers: Keepers;
  readonly #items: ItemWatch;
  readonly #pulls = new Poll();
  readonly #merges = new MergeWatch();
  readonly #followUps = new FollowUpWatch();
  readonly #answers = new Poll();
  readonly #screening = new Poll();
  readonly #holds = new HoldWatch();
  readonly #claims = new ClaimWatch();
  readonly #mentions = new MentionWatch();
  readonly #webhooks: WebhookWatch;
  readonly #cleared = new Set<string>();
  #connecting: Promise<Context> | null = null;
  #startsLeft: number;
  #isClosing = false;
  #isQueueLong = false;
  /** The key of the tracker, once it has been read. */
  #tracker: string | null = null;

  constructor(project: Project, duties: Duties, wake: () => void) {
    this.#project = project;
    this.#duties = duties;
    this.#wake = wake;
    const { store, clusters, env, secrets } = project;
    this.pods = new PodFleet(store.dir, { clusters, env, isStopped: () => existsSync(latchFile(store.dir)) }, wake);
    this.#keepers = new Keepers({ env, secrets, pods: this.pods }, wake);
    this.#turns = new Turns(project.store, wake);
    this.#webhooks = new WebhookWatch(project.store, wake);
    this.epics = new EpicWatch(this.#turns);
    this.#items = new ItemWatch(this.epics);
    this.#startsLeft = duties.scope === 'named' || duties.scope === 'epics' ? 0 : (duties.maxStarts ?? Infinity);
  }

  tasks(live: Run[]): Map<string, Work> {
    const project = this.#project;
    const { store, clock } = project;
    const connected = (work: (context: Context) => Promise<unknown>) => async () => work(await this.#connect());
    const runs = [...live, ...store.runs.dueForPruning(clock()), ...store.runs.uncollected()];
    const epics = this.#epicsToTick();
    this.#turns.admitOnly([...epics.map(({ name }) => name), null]);
    return new Map<string, Work>([
      ['config', () => this.#checkConfig()],
      ['clusters', () => this.pods.requireClusters()],
      [
        'pods',
        () => this.pods.tidy(() => [...store.runs.live(), ...store.checks.running()].map(({ folder }) => folder)),
      ],
      ['webhooks', () => this.#webhooks.advance(this.#items.isReading)],
      ['items', connected((context) => this.#syncItems(context))],
      ['pulls', connected((context) => this.#syncPulls(context))],
      ['outbox', connected(deliverDueWrites)],
      ['claims', connected((context) => this.#claims.look(context, () => this.#harness()))],
      ['releases', connected(releaseClaims)],
      ...runs.map(({ tracker, item }): [string, Work] => [
        `item ${tracker} ${item}`,
        () => advanceWithErrands(project, this.#keepers, tracker, item),
      ]),
      // Later entries replace earlier ones with the same key.
      ...store.loops
        .open()
        .map(({ id, tracker, item }): [string, Work] => [
          `item ${tracker} ${item}`,
          () => advanceLoop(project, this.#keepers, id, this.#duties.workers ?? null),
        ]),
      ['checks', connected((context) => advanceChecks(context, this.#keepers))],
      ['spares', connected((context) => context.sharedGit.spares.trim(worktreesDir(context)))],
      ['merges', connected((context) => this.#merges.advance(context))],
      ['reviews', connected((context) => this.#tendReviews(context))],
      ['follow-ups', connected((context) => this.#lookForFollowUps(context))],
      ['holds', connected((context) => this.#watchHolds(context))],
      ...this.#mentionTasks().map(([key, work]): [string, Work] => [key, connected(work)]),
      ['requests', connected((context) => answerRequests(this.#round(context)))],
      ...epics.map((epic): [string, Work] => [
        `epic ${epic.name}`,
        connected((context) => this.#tickEpic(context, epic)),
      ]),
      ['queue', connected((context) => this.#takeQueueTurn(context))],
    ]);
  }

  stopStarting(): void {
    this.#startsLeft = 0;
    this.#isClosing = true;
  }

  /** The tasks that start together share one reading of the config. */
  #connect(): Promise<Context> {
    if (!this.#connecting) queueMicrotask(() => (this.#connecting = null));
    return (this.#connecting ??= this.#project.connect());
  }

  /** Every driver sees jobs that have started to their end. */
  #mentionTasks(): [string, (context: Context) => Promise<unknown>][] {
    const harness = (): Harness => this.#harness();
    const isListening = startsQueue(this.#duties) && !this.#isClosing;
    return [
      ['mentions', async (context) => isListening && this.#mentions.poll(context, harness)],
      ['deliveries', async (context) => isListening && this.#mentions.look(context, harness)],
      ['jobs', (context) => advanceJobs(this.#round(context), harness(), isListening)],
      ['job comments', async (context) => context.talk && tellJobs(context, context.talk)],
    ];
  }

  #checkConfig(): void {
    const { problem } = this.#project.configSource.peek();
    if (problem) throw new Refusal(problem.message, problem.fix);
  }

  async #syncItems(context: Context): Promise<void> {
    const { store, tracker, clock, config } = context;
    if (!(await this.#items.sync(context))) return;
    this.#tracker = tracker.key;
    const sinceLast = Math.abs(clock() - (store.settings.get('syncedAt') ?? 0));
    if (sinceLast >= (config.tracker.poll_seconds * SECOND) / 2) store.settings.set('syncedAt', clock());
    this.#wake();
  }

  async #syncPulls(context: Context): Promise<void> {
    const hasRead = await this.#pulls.ifDue(context, null, () => syncPulls(context));
    const matters = context.config.parallel.max_open_prs !== undefined || this.#epicsToTick().length > 0;
    if (hasRead && (matters || context.store.pulls.hasOpen(context.tracker.key))) this.#wake();
  }

  /** Every driver acts on what has ended, and starts what a person has asked for. */
  async #tendReviews(context: Context): Promise<void> {
    await settlePulls(context, this.#harness() === 'live' || !context.tracker.shared);
    if (!this.#isClosing) await startErrands(this.#round(context), pullsInCare(context), null);
  }

  async #lookForFollowUps(context: Context): Promise<void> {
    const { store, tracker } = context;
    const isHeldBack = isStopped(store) || store.settings.get('pause') !== null || !isTrusted(store);
    if (!followsUp(context) || isHeldBack || (this.#harness() === 'replay' && tracker.shared)) return;
    await this.#followUps.look(context, this.#ofQueue(context, store.pulls.open(tracker.key)), this.#harness());
  }

  /** Those of `pulls` outside epics that this driver looks after by itself. None until they have been read. */
  #ofQueue(context: Context, pulls: KnownPull[]): KnownPull[] {
    const { store, tracker } = context;
    const { scope } = this.#duties;
    if (scope === 'named' || scope === 'epics' || this.#isClosing || !this.#pulls.isCurrent(context, null)) return [];
    const isOwn = ({ item }: KnownPull): boolean => store.items.get(tracker.key, item)?.assignee?.isSelf === true;
    return pulls.filter((pull) => epicOfPull(context, pull) === null && (scope !== 'delegated' || isOwn(pull)));
  }

  async #watchHolds(context: Context): Promise<void> {
    if (!this.#items.isCurrent(context)) return;
    await this.#answers.ifDue(context, context.tracker.revision(), () => this.#holds.look(context));
  }

  #epicsToTick(): Epic[] {
    if (this.#tracker === null || !ticksEpics(this.#duties.scope)) return [];
    return this.#project.store.epics
      .all(this.#tracker)
      .filter(({ state, isTickWanted }) => state === 'on' || isTickWanted);
  }

  async #tickEpic(context: Context, named: Epic): Promise<void> {
    const epic = this.#epicsToTick().find(({ name }) => name === named.name);
    const isKnown = this.#items.isCurrent(context) && this.#pulls.isCurrent(context, null);
    if (!epic || !isKnown || epic.tracker !== context.tracker.key)
      return this.#turns.setHungry(named.name, this.#pulls.isSound);
    const workers = this.#duties.workers ?? null;
    await this.epics.advance(context, epic, {
      workers,
      harness: () => this.#harness(),
      isWanted: () => !this.#isClosing,
    });
  }

  async #takeQueueTurn(context: Context): Promise<void> {
    let isHungry = false;
    const harness = this.#harness();
    const automatic = { harness, isWanted: () => !this.#isClosing && this.#harness() === harness, room: Infinity };
    try {
      // What is nearly done goes before what is new.
      await startErrands(this.#round(context), this.#ofQueue(context, pullsInCare(context)), automatic);
      isHungry = await this.#startQueue(context);
    } finally {
      this.#turns.setHungry(null, isHungry);
    }
  }

  /** Resolves to whether it may have more to start, given a slot. */
  async #startQueue(context: Context): Promise<boolean> {
    if (this.#startsLeft === 0) return false;
    // A tracker that cannot be read is never taken for its last reading.
    if (!this.#items.isCurrent(context)) return true;
    if (context.config.parallel.max_open_prs !== undefined && !this.#pulls.isCurrent(context, null)) return true;
    liftPauseIfProgramFound(context);
    const line: Line = {
      harness: this.#harness(),
      delegated: this.#duties.scope === 'delegated',
      refreshEpics: () => refreshGroups(context),
    };
    const share = this.#turns.shareOf(null);
    const isWanted = (): boolean => this.#startsLeft > 0 && this.#harness() === line.harness && share.isTurn();
    const { refusal, isCutShort } = await startQueue(this.#round(context), line, isWanted, () => {
      this.#startsLeft -= 1;
      share.took();
    });
    this.refusal = refusal && problemOf(refusal);
    const screen = async (): Promise<void> => {
      this.#isQueueLong = (await screenQueue(this.#round(context), line, this.#cleared)) > LONG_QUEUE;
    };
    const revision = this.#isQueueLong ? null : context.tracker.revision();
    if (this.#startsLeft === Infinity) await this.#screening.ifDue(context, `${revision} ${line.harness}`, screen);
    return isCutShort;
  }

  #harness(): Harness {
    return harnessInForce(this.#project.store, pinnedHarness(this.#duties.harness, this.#project.env));
  }

  #round(context: Context): Round {
    return new Round(context, this.#duties.workers ?? null);
  }
}
