import type { Tokens } from './events.ts';
import type { Micros } from './money.ts';

/** Dollars per million tokens, which is also micro-dollars per token. A tier holds for prompts longer than `start`. */
export interface Rate {
  base: number;
  tiers: { start: number; price: number }[];
}

export interface Price {
  rates: Record<keyof Tokens | 'cacheWriteHour', Rate>;
  /** The operator set it, so it outranks the runner's own dollars. */
  overridden: boolean;
}

/** `hourlyCacheWrite` is the part of `tokens.cacheWrite` that went to the dearer one-hour cache. */
export function priceTokens({ rates }: Price, tokens: Tokens, hourlyCacheWrite = 0): Micros {
  const prompt = tokens.input + tokens.cacheRead + tokens.cacheWrite;
  const at = ({ base, tiers }: Rate): number => tiers.findLast((tier) => prompt > tier.start)?.price ?? base;
  return Math.round(
    tokens.input * at(rates.input) +
      tokens.output * at(rates.output) +
      tokens.cacheRead * at(rates.cacheRead) +
      (tokens.cacheWrite - hourlyCacheWrite) * at(rates.cacheWrite) +
      hourlyCacheWrite * at(rates.cacheWriteHour),
  );
}

export interface PriceBook {
  /** The price of the run's own model, if it has one. */
  main: Price | null;
  byModel: Record<string, Price>;
}

/** Providers add a date to a model's name. One that is not in the book is taken at the run's own price. */
export function lookUpPrice({ main, byModel }: PriceBook, model = ''): Price | null {
  const name = [model, model.replace(/-\d{8}$/, '')].find((candidate) => Object.hasOwn(byModel, candidate));
  return name === undefined ? main : (byModel[name] ?? main);
}
