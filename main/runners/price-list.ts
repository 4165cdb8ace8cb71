import { execa } from 'execa';
import { programPath } from '../config/installation.ts';
import type { Config } from '../config/schema.ts';
import type { PriceBook } from '../model/prices.ts';
import { type Problem, Refusal } from '../model/problem.ts';
import type { Route } from '../model/run.ts';
import { type Clock, HOUR, MINUTE } from '../model/time.ts';
import { AS_NODE } from './environment.ts';

export interface PriceQuestion {
  route: Route;
  overrides: Config['pricing']['overrides'];
}

export type PriceAnswer = { book: PriceBook } | { problem: Problem };

/**
 * Price books, looked up in a short-lived process: once loaded, the price library would hold 25 MB of a driver's
 * memory for good. An answer is kept for the hour, since listed prices change with the date.
 */
export class PriceList {
  readonly #clock: Clock;
  readonly #answers = new Map<string, PriceAnswer>();
  #hour = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async bookFor(question: PriceQuestion): Promise<PriceBook> {
    if (question.route.model === null) return { main: null, byModel: {} };
    const hour = Math.floor(this.#clock() / HOUR);
    if (hour !== this.#hour) this.#answers.clear();
    this.#hour = hour;

    const input = JSON.stringify(question);
    const answer = this.#answers.get(input) ?? (await ask(input));
    this.#answers.set(input, answer);
    if ('problem' in answer) throw new Refusal(answer.problem.message, answer.problem.fix);
    return answer.book;
  }
}

async function ask(input: string): Promise<PriceAnswer> {
  const options = { input, env: AS_NODE, extendEnv: false, timeout: MINUTE };
  return JSON.parse((await execa(process.execPath, [programPath('prices')], options)).stdout) as PriceAnswer;
}
