import { QueryObserver } from '@tanstack/react-query';
import { EventEmitter, on } from 'node:events';
import { expect, test } from 'vitest';
import { createCache, refreshOn } from '../../renderer/api/cache.ts';

test('a slow query holds up no other, and is read once more after the changes that it missed', async () => {
  const cache = createCache();
  const reads = { slow: [], quick: 0, fixed: 0 };
  const watch = (name, queryFn, more = {}) =>
    new QueryObserver(cache, { queryKey: [name], queryFn, ...more }).subscribe(() => {});
  watch('slow', () => new Promise((resolve) => reads.slow.push(resolve)));
  watch('quick', () => ++reads.quick);
  watch('fixed', () => ++reads.fixed, { staleTime: 'static' });
  const engine = new EventEmitter();
  const refreshing = refreshOn(on(engine, 'change', { close: ['end'] }), cache);

  for (const count of [2, 3, 4]) {
    engine.emit('change');
    await expect.poll(() => cache.getQueryData(['quick'])).toBe(count);
  }
  expect(reads.slow).toHaveLength(1);
  reads.slow[0]('old');
  await expect.poll(() => reads.slow.length).toBe(2);
  reads.slow[1]('new');
  await expect.poll(() => cache.getQueryData(['slow'])).toBe('new');
  expect([reads.slow.length, reads.fixed]).toEqual([2, 1]);
  engine.emit('end');
  await refreshing;
});
