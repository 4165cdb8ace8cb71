import assert from 'node:assert/strict';
import { test } from 'node:test';
import { addToCart, removeFromCart, subtotal, weight } from '../src/cart.js';

test('adds up prices and weights', () => {
  const cart = addToCart(addToCart([], 'mug', 2), 'filters');
  assert.equal(subtotal(cart), 3299);
  assert.equal(weight(cart), 880);
});

test('refuses an unknown product or a bad quantity', () => {
  assert.throws(() => addToCart([], 'teapot'), /Unknown product/);
  assert.throws(() => addToCart([], 'mug', 0), RangeError);
});

test('removes a line', () => {
  assert.deepEqual(removeFromCart(addToCart([], 'mug'), 'mug'), []);
});
