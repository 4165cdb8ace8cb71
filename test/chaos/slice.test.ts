import { expect, test } from 'vitest';
import { BREAKS, broken } from './breaks.ts';
import { runChaos } from './run.ts';
import { SLICE_FAULTS } from './work.ts';

test('a small fleet outlasts one fault of each kind', async () => {
  const { failures, unexercised } = await runChaos({ seed: 1, faults: SLICE_FAULTS });
  expect({ failures, unexercised }).toEqual({ failures: [], unexercised: [] });
}, 600_000);

test.each(Object.keys(BREAKS))('the safeguard "%s" is still where --break looks for it', (name) => {
  expect(broken(BREAKS[name])).not.toContain(BREAKS[name].edit[0]);
});
