import { addTokens, NO_TOKENS, type Tokens } from '../model/events.ts';
import { type Micros, toMicros } from '../model/money.ts';
import { lookUpPrice, type Price, type PriceBook, priceInBook, priceTokens } from '../model/prices.ts';
import { RecentMap } from '../model/recent.ts';
import type { Total, TurnUsage } from '../runners/runner.ts';

interface Tally {
  cost: Micros;
  tokens: Tokens;
}

const KINDS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;
const NOTHING: Tally = { cost: 0, tokens: NO_TOKENS };
/** Only a turn that is still under way gets revised, so older ones can be forgotten. */
const TURNS_REMEMBERED = 256;

/** The cost and steps of one process: streamed usage at list price, replaced by the runner's totals as they come. */
export class Meter {
  steps = 0;
  sawUsage = false;
  /** Some usage had no cost of its own, and either no price or no tokens. */
  unpriced = false;
  readonly #prices: PriceBook;
  readonly #turns = new RecentMap<string, Tally & Pick<TurnUsage, 'stage'>>(TURNS_REMEMBERED);
  #settled = NOTHING;
  #sinceSettled = NOTHING;
  /** The steps whose counts are final. A total that tells of less than these has left some out. */
  #closed = NOTHING;

  constructor(prices: PriceBook) {
    this.#prices = prices;
  }

  get cost(): Micros {
    const { cost, tokens } = add(this.#settled, this.#sinceSettled);
    const isShort = KINDS.some((kind) => tokens[kind] < this.#closed.tokens[kind]);
    return Math.max(cost, isShort ? this.#closed.cost : 0);
  }

  get tokens(): Tokens {
    const tokens = addTokens(this.#settled.tokens, this.#sinceSettled.tokens);
    for (const kind of KINDS) tokens[kind] = Math.max(tokens[kind], this.#closed.tokens[kind]);
    return tokens;
  }

  /** Returns the turn's cost, or null where that is unknown. */
  record(usage: TurnUsage): Micros | null {
    const { turn, stage, tokens } = usage;
    const known = turn === undefined ? undefined : this.#turns.get(turn);
    // A gateway may give every turn the same id, or none.
    const earlier = stage === 'opened' && known?.stage !== 'opened' ? undefined : known;
    if (earlier?.stage === 'closed') return earlier.cost;
    const cost = this.#costOf(usage);
    const tally = { cost: cost ?? 0, tokens };
    this.sawUsage = true;
    this.unpriced ||= cost === null;
    if (stage !== 'opened' && earlier?.stage !== 'answered') this.steps += 1;
    this.#sinceSettled = add(add(this.#sinceSettled, earlier ?? NOTHING, -1), tally);
    if (stage === 'closed') this.#closed = add(this.#closed, tally);
    if (turn !== undefined) this.#turns.set(turn, { ...tally, stage });
    return cost;
  }

  settle({ models }: Total): void {
    for (const { model, tokens, costUsd, steps = 0 } of models) {
      const price = lookUpPrice(this.#prices, model);
      const listed = price && priceTokens(price, tokens, 0, Math.max(1, steps));
      const cost = costUsd === undefined || price?.overridden ? listed : toMicros(costUsd);
      this.steps += steps;
      this.unpriced ||= cost === null || (steps > 0 && costUsd === undefined && isUntold(tokens, price));
      this.#settled = add(this.#settled, { cost: cost ?? 0, tokens });
    }
    this.#sinceSettled = NOTHING;
  }

  #costOf({ stage, tokens, model, hourlyCacheWrite, costUsd, costBasis }: TurnUsage): Micros | null {
    const price = lookUpPrice(this.#prices, model);
    const hasOwnCost = costUsd !== undefined && costBasis !== 'guessed';
    if (stage === 'closed' && !hasOwnCost && isUntold(tokens, price)) return null;
    const listed = price && priceTokens(price, tokens, hourlyCacheWrite);
    if (costUsd === undefined) return listed;
    const own = priceInBook(this.#prices, model);
    if (costBasis === 'guessed') return own ? listed : Math.max(listed ?? 0, toMicros(costUsd));
    return costBasis === 'billed' && own?.overridden ? listed : toMicros(costUsd);
  }
}

/** No step takes no tokens: its provider did not tell of them. That matters unless the model is free. */
function isUntold(tokens: Tokens, price: Price | null): boolean {
  const isFree = price !== null && Object.values(price.rates).every(({ base }) => base === 0);
  return !isFree && Object.values(tokens).every((count) => count === 0);
}

function add(a: Tally, b: Tally, sign: 1 | -1 = 1): Tally {
  return { cost: a.cost + sign * b.cost, tokens: addTokens(a.tokens, b.tokens, sign) };
}
