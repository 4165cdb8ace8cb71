import { expect, test } from 'vitest';
import { localPull } from '../gate/support.ts';
import { tamper, withDatabase } from '../support/audit.ts';

const TABLES = ['local_items', 'local_pulls', 'settings'];

test.each(["ABORT, 'No room'", 'IGNORE'])(
  'an action whose row is met with RAISE(%s) changes nothing',
  async (raise) => {
    const { project, api, id, tracker } = await localPull({ draft: true });
    const { id: item } = await tracker.create({ title: 'Other', body: '', labels: [] });
    await api.pulls.list();
    tamper(project.stateDir, `CREATE TRIGGER t BEFORE INSERT ON audit_events BEGIN SELECT RAISE(${raise}); END`);
    const contents = () =>
      withDatabase(project.stateDir, (db) =>
        TABLES.map((name) => db.prepare(`SELECT * FROM ${name} ORDER BY 1`).all()),
      );
    const before = contents();
    for (const act of [
      () => api.items.add({ title: 'New' }),
      () => api.items.label({ id: item, add: ['ready'] }),
      () => api.items.mark({ ids: [item] }),
      () => api.items.unmark({ ids: [item] }),
      () => api.items.prioritise({ ids: [item], priority: 1 }),
      () => api.items.close({ id: item, reason: 'completed' }),
      () => api.pulls.ready({ id }),
      () => api.pulls.close({ id }),
      () => api.project.init({ live: true }),
    ]) {
      await expect(act()).rejects.toThrow(/No room|takes no rows/);
      expect(contents(), String(act)).toEqual(before);
    }
  },
);
