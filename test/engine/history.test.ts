import { expect, test, vi } from 'vitest';
import { NEWEST, OLDEST, readPage } from '../../renderer/runs/paging.ts';
import { newProject, openApi } from '../support/fixtures.ts';
import { addHistory } from '../support/history.ts';

async function history(count, fieldsOf = (_number) => ({})) {
  const { api, engine } = await openApi(await newProject());
  addHistory(
    engine.store,
    Array.from({ length: count }, (_, index) => ({ item: String(index + 1), ...fieldsOf(index + 1) })),
  );
  return { api, store: engine.store };
}

test('the history is paged from either end, and no run is skipped', async () => {
  const { api } = await history(120);
  const walk = async (range, way) => {
    const page = await readPage(api.runs.list, range);
    return [`${page.runs[0].id} ${page.runs.at(-1).id}`, ...(page[way] ? await walk(page[way], way) : [])];
  };
  expect(await walk(NEWEST, 'older')).toEqual(['r120 r71', 'r70 r21', 'r20 r1']);
  expect(await walk(OLDEST, 'newer')).toEqual(['r50 r1', 'r100 r51', 'r120 r71']);
  expect((await readPage(api.runs.list, OLDEST)).older).toBeNull();
  expect((await readPage(api.runs.list, { after: 'r50' })).older).toEqual({ before: 'r51' });
});

test('a search finds the same in slices, and does not read again those that are over and hold no match', async () => {
  const failed = [5, 999, 2000];
  const { api, store } = await history(3001, (number) => ({
    outcome: failed.includes(number) ? 'failed' : number === 2500 ? null : 'completed',
  }));
  const search = async (range = {}) => (await api.runs.list({ search: 'FAILED', ...range })).map(({ id }) => id);
  expect(await search({ before: 'r2000', after: 'r5' })).toEqual(['r999']);
  expect(await search({ after: 'r0', limit: 2 })).toEqual(['r999', 'r5']);
  expect(await search({ limit: 2 })).toEqual(['r2000', 'r999']);
  expect(await search({ after: 'r9000' })).toEqual([]);

  store.runs.update('r2500', () => ({ outcome: 'failed', endedAt: 1 }));
  addHistory(store, [{ outcome: 'failed' }]);
  const reads = vi.spyOn(store.runs, 'list');
  expect(await search()).toEqual(['r3002', 'r2500', 'r2000', 'r999', 'r5']);
  expect(reads).toHaveBeenCalledTimes(3);
});
