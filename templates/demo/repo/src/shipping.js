import { subtotal } from './cart.js';

const FLAT_RATE = 595;
const FREE_FROM = 7500;

export function shippingCost(cart) {
  if (cart.length === 0) return 0;
  return subtotal(cart) >= FREE_FROM ? 0 : FLAT_RATE;
}
