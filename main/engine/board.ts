import { randomUUID } from 'node:crypto';
import { type Placed, placeItems } from '../dispatch/facts.ts';
import type { Context } from '../dispatch/project.ts';
import { foreseeQueue } from '../dispatch/queue.ts';
import { type Standings, standingsOf } from '../dispatch/standings.ts';
import { Round } from '../dispatch/start.ts';
import type { BoardChanges, Card, Note } from '../model/views.ts';
import { toCard } from './card.ts';
import { currentDriver } from './lock.ts';
import { type Driving, drivingTerms } from './overview.ts';

const DONE_SHOWN = 50;

type Terms = Omit<Driving, 'isPinned'>;

const boards = new WeakMap<Standings, Board>();

/** Every open item, in queue order, each with what is happening to it or why it waits. */
export function boardCards(context: Context, driving: Terms = drivingTerms(context)): Card[] {
  return JSON.parse(boardOf(context, driving).changesSince(undefined).cards) as Card[];
}

export function boardChanges(context: Context, since: string | undefined): BoardChanges {
  return boardOf(context, drivingTerms(context)).changesSince(since);
}

export async function doneCards(context: Context): Promise<Card[]> {
  const closed = (await context.tracker.listClosed(DONE_SHOWN)).map((item) => ({ ...item, dependsOn: [] }));
  const cards = placeItems(context, closed, []).map((entry) => toCard(context, entry, entry.status, 'live'));
  return cards.filter(({ lane }) => lane === 'done').sort((a, b) => b.since - a.since);
}

function boardOf(context: Context, driving: Terms): Board {
  const standings = standingsOf(context);
  const board = boards.get(standings) ?? new Board(standings);
  boards.set(standings, board);
  board.catchUp(context, driving);
  return board;
}

/** The cards, each with the version at which it last changed. A card is made again only when something that it shows may have. */
class Board {
  readonly #name = randomUUID();
  readonly #standings: Standings;
  readonly #stale: Set<string>;
  readonly #cards = new Map<string, { json: string; version: number }>();
  #version = 0;
  #order = { ids: [] as string[], version: 0 };
  #mentioned = new Set<string>();
  #waits = new Map<string, string>();
  /** What the waits and the holds were last worked out from. */
  #foreseen = { queued: [] as Placed[], fleet: '' };

  constructor(standings: Standings) {
    this.#standings = standings;
    this.#stale = new Set(standings.order());
    standings.onChange((id) => this.#stale.add(id));
  }

  changesSince(since = ''): BoardChanges {
    const [name, count] = since.split(' ');
    const known = name === this.#name && Number(count) <= this.#version ? Number(count) : -1;
    const cards = known < 0 ? this.#order.ids.map((id) => this.#cards.get(id)?.json) : [];
    if (known >= 0) for (const { json, version } of this.#cards.values()) if (version > known) cards.push(json);
    const order = this.#order.version > known ? this.#order.ids : null;
    return { version: `${this.#name} ${this.#version}`, order, cards: `[${cards.join()}]` };
  }

  catchUp(context: Context, driving: Terms): void {
    const version = (this.#version += 1);
    this.#foresee(context, driving);
    this.#findMentioned(context);
    for (const id of this.#stale) {
      const placed = this.#standings.get(id);
      const json = placed && JSON.stringify(toCard(context, placed, this.#noteOf(placed), driving.harness));
      if (json === undefined) this.#cards.delete(id);
      else if (json !== this.#cards.get(id)?.json) this.#cards.set(id, { json, version });
    }
    this.#stale.clear();
    const ids = this.#standings.order();
    if (ids !== this.#order.ids) this.#order = { ids, version };
  }

  #noteOf({ item, status }: Placed): Note {
    const isParked = status.kind === 'unmarked' && this.#mentioned.has(item.id);
    const text = isParked ? 'Mentioned · needs a label' : this.#waits.get(item.id);
    return text === undefined ? status : { kind: 'waiting', text };
  }

  #findMentioned({ store, tracker }: Context): void {
    const parked = store.jobs.live(tracker.key).filter(({ wait }) => wait?.kind === 'route');
    const mentioned = new Set(parked.map(({ subject }) => subject.id));
    for (const id of mentioned.symmetricDifference(this.#mentioned)) this.#stale.add(id);
    this.#mentioned = mentioned;
  }

  /** Why an item waits, and what its hold would cost, depend on the rest of the fleet. An agent's steps change neither. */
  #foresee(context: Context, { harness, workers, startProblem }: Terms): void {
    const { store, cassettes } = context;
    const [queued, held] = [this.#standings.inLane('queued'), this.#standings.inLane('held')];
    if (queued.length + held.length + this.#waits.size === 0) return;
    const round = new Round(context, workers);
    const ledger = round.ledger();
    const driver = currentDriver(store);
    const isHeldUp = driver && !driver.brief && !driver.startsQueue;
    const otherwise = startProblem?.message ?? (isHeldUp ? `Waits until ${driver.command} ends` : undefined);
    const fleet = JSON.stringify([
      [harness, workers, otherwise, round.obstacle(), ledger, [...ledger.parked]],
      // Estimates come from the runs that have ended.
      store.runs.roll(),
      harness === 'replay' && cassettes.revision(),
    ]);
    if (queued === this.#foreseen.queued && fleet === this.#foreseen.fleet) return;
    if (fleet !== this.#foreseen.fleet) for (const { item } of held) this.#stale.add(item.id);

    const waits = new Map<string, string>();
    for (const prospect of foreseeQueue(round, queued, harness, ledger)) {
      const text = 'refusal' in prospect ? prospect.refusal.message : (prospect.wait?.text ?? otherwise);
      if (text !== undefined) waits.set(prospect.placed.item.id, text);
    }
    for (const { item } of queued) if (waits.get(item.id) !== this.#waits.get(item.id)) this.#stale.add(item.id);
    [this.#waits, this.#foreseen] = [waits, { queued, fleet }];
  }
}
