// A program of its own, which prints one price book. See price-list.ts for why.
import { text } from 'node:stream/consumers';
import { problemOf } from '../model/problem.ts';
import type { PriceAnswer, PriceQuestion } from './price-list.ts';
import { priceBookFor } from './pricing.ts';

const { route, overrides } = JSON.parse(await text(process.stdin)) as PriceQuestion;
const answer: PriceAnswer = await priceBookFor(route, overrides).then(
  (book) => ({ book }),
  (error: unknown) => ({ problem: problemOf(error) }),
);
process.stdout.write(JSON.stringify(answer));
