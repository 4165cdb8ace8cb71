import { percentOf } from './money.js';

const CODES = new Map([
  ['WELCOME10', { percent: 10 }],
  ['FIVEOFF', { cents: 500 }],
]);

export function discountFor(code, subtotalCents) {
  const offer = CODES.get(code.trim().toUpperCase());
  if (!offer) return 0;
  return offer.cents ?? percentOf(subtotalCents, offer.percent);
}
