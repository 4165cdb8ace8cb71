import type { BoardChanges, Card, Lane } from '../../main/model/views.ts';

export type ByLane = Record<Lane, Card[]>;

type Places = Map<string, { lane: Lane; index: number }>;

/** The open cards at one moment. A card or a lane that has not changed is the same object in the next. */
export class BoardCopy {
  static readonly EMPTY = new BoardCopy([], noCards(), new Map());

  /** In queue order, as is each lane. */
  readonly ids: string[];
  readonly lanes: ByLane;
  readonly #places: Places;

  private constructor(ids: string[], lanes: ByLane, places: Places) {
    [this.ids, this.lanes, this.#places] = [ids, lanes, places];
  }

  get(id: string): Card | undefined {
    const place = this.#places.get(id);
    return place && this.lanes[place.lane][place.index];
  }

  all(): Card[] {
    return this.ids.flatMap((id) => this.get(id) ?? []);
  }

  find(test: (card: Card) => boolean): Card | undefined {
    return findIn(Object.values(this.lanes), test);
  }

  with({ order, cards: json }: BoardChanges): BoardCopy {
    const cards = JSON.parse(json) as Card[];
    if (order !== null || cards.some(({ id, lane }) => this.#places.get(id)?.lane !== lane))
      return this.#sorted(order ?? this.ids, new Map(cards.map((card) => [card.id, card])));
    if (cards.length === 0) return this;
    const lanes = { ...this.lanes };
    for (const lane of new Set(cards.map((card) => card.lane))) lanes[lane] = [...lanes[lane]];
    for (const card of cards) lanes[card.lane][this.#places.get(card.id)?.index ?? 0] = card;
    return new BoardCopy(this.ids, lanes, this.#places);
  }

  #sorted(ids: string[], changed: Map<string, Card>): BoardCopy {
    const [lanes, places]: [ByLane, Places] = [noCards(), new Map()];
    for (const id of ids) {
      const card = changed.get(id) ?? this.get(id);
      if (card) places.set(id, { lane: card.lane, index: lanes[card.lane].push(card) - 1 });
    }
    for (const lane of Object.keys(lanes) as Lane[]) {
      const former = this.lanes[lane];
      if (former.length === lanes[lane].length && former.every((card, index) => card === lanes[lane][index]))
        lanes[lane] = former;
    }
    return new BoardCopy(ids, lanes, places);
  }
}

/** It looks in the last lanes first, which are the short ones, and hold the cards that have runs and pull requests. */
export function findIn(lanes: Card[][], test: (card: Card) => boolean): Card | undefined {
  return lanes.reduceRight<Card | undefined>((found, cards) => found ?? cards.find(test), undefined);
}

function noCards(): ByLane {
  return { backlog: [], queued: [], held: [], working: [], review: [], needs_help: [], done: [] };
}
