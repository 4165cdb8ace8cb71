import { findProduct } from './catalog.js';

export function addToCart(cart, sku, quantity = 1) {
  findProduct(sku);
  if (!Number.isInteger(quantity) || quantity < 1) throw new RangeError(`Bad quantity: ${quantity}`);
  return [...cart, { sku, quantity }];
}

export function removeFromCart(cart, sku) {
  return cart.filter((line) => line.sku !== sku);
}

export function subtotal(cart) {
  return cart.reduce((sum, line) => sum + findProduct(line.sku).cents * line.quantity, 0);
}

export function weight(cart) {
  return cart.reduce((sum, line) => sum + findProduct(line.sku).grams * line.quantity, 0);
}
