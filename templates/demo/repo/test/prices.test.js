import assert from 'node:assert/strict';
import { test } from 'node:test';
import { discountFor } from '../src/discounts.js';
import { formatMoney } from '../src/money.js';
import { shippingCost } from '../src/shipping.js';

test('formats cents as dollars', () => {
  assert.equal(formatMoney(1150), '$11.50');
});

test('takes a discount code in any letter case', () => {
  assert.equal(discountFor('WELCOME10', 3299), 330);
  assert.equal(discountFor(' welcome10 ', 3299), 330);
});

test('ships free from $75', () => {
  assert.equal(shippingCost([{ sku: 'mug', quantity: 1 }]), 595);
  assert.equal(shippingCost([{ sku: 'beans-1000', quantity: 2 }]), 0);
});
