import { describe, expect, test } from 'vitest';
import { BACKENDS, failureOf, newPull } from './backends.ts';

describe.each(BACKENDS)('the $name forge', ({ start }) => {
  async function withPull(fields) {
    const backend = await start();
    const headSha = backend.commit();
    const pull = await backend.forge.open(newPull(fields));
    return { ...backend, pull, headSha, reread: async () => (await backend.forge.read([pull.id]))[0] };
  }

  test.each([false, true])('opens a pull request with draft %s, and reads it back', async (draft) => {
    const { pull, headSha, reread } = await withPull({ draft });
    const { branch, title, body } = newPull();
    expect(pull).toMatchObject({ branch, title, body, headSha, draft, state: 'open', labels: [] });
    expect(await reread()).toEqual(pull);
  });

  test('updates the open pull request of a branch instead of opening a second', async () => {
    const { forge, pull, commit, reread } = await withPull();
    const headSha = commit();
    const again = await forge.open(newPull({ title: 'Better', body: 'Newer.' }));
    expect(again).toEqual({ ...pull, headSha, title: 'Better', body: 'Newer.' });
    expect(await reread()).toEqual(again);
  });

  test('opens one when asked twice at once', async () => {
    const { forge, commit } = await start();
    commit();
    const [first, second] = await Promise.all([forge.open(newPull()), forge.open(newPull())]);
    expect(second.id).toBe(first.id);
  });

  test('takes a reused draft out of draft only when asked, and never back', async () => {
    const { forge, pull, reread } = await withPull({ draft: true });
    for (const [asked, draft] of [
      [true, true],
      [false, false],
      [true, false],
    ]) {
      expect(await forge.open(newPull({ draft: asked, reuse: pull.id }))).toEqual({ ...pull, draft });
      expect(await reread()).toEqual({ ...pull, draft });
    }
  });

  test('opens a new pull request where the old one was closed', async () => {
    const { forge, pull, reread } = await withPull();
    await forge.close(pull.id);
    const next = await forge.open(newPull({ reuse: pull.id }));
    expect(next.id).not.toBe(pull.id);
    expect([(await reread()).state, next.state]).toEqual(['closed', 'open']);
  });

  test("finds a branch's pull request only while it is open", async () => {
    const { forge, pull } = await withPull();
    expect([await forge.findOpen(pull.branch), await forge.findOpen('another')]).toEqual([pull, null]);
    await forge.close(pull.id);
    expect(await forge.findOpen(pull.branch)).toBeNull();
  });

  test('rejects a branch that does not exist', async () => {
    const { forge } = await start();
    expect((await failureOf(forge.open(newPull()))).fault).toBe('rejected');
  });

  test('reads in the order asked, and leaves out what does not exist', async () => {
    const { forge, pull, commit } = await withPull();
    commit('agent/issue-10');
    const other = await forge.open(newPull({ branch: 'agent/issue-10' }));
    expect(await forge.read([other.id, '999', 'ENG-1', pull.id])).toEqual([other, pull]);
    expect(await forge.read([])).toEqual([]);
  });

  test('follows a new commit on the branch', async () => {
    const { commit, reread } = await withPull();
    await reread();
    const headSha = commit();
    expect(await reread()).toMatchObject({ headSha, state: 'open' });
  });

  test('sees a merge, which a later close does not undo', async () => {
    const { forge, pull, merge, reread } = await withPull();
    merge(pull);
    expect((await reread()).state).toBe('merged');
    await forge.close(pull.id);
    expect((await reread()).state).toBe('merged');
  });

  test('sees a deleted branch as closed', async () => {
    const { pull, deleteBranch, reread } = await withPull();
    deleteBranch(pull.branch);
    expect((await reread()).state).toBe('closed');
  });

  test('relabels, marks ready and closes, each harmless when repeated', async () => {
    const { forge, pull, reread } = await withPull({ draft: true });
    await forge.relabel(pull.id, { add: ['agent-pr', 'incomplete-run'], remove: [] });
    const ready = { ...pull, draft: false, labels: ['agent-pr', 'pr-pending-review'] };
    for (let round = 0; round < 2; round++) {
      await forge.relabel(pull.id, { add: ['pr-pending-review'], remove: ['Incomplete-Run'] });
      await forge.markReady(pull.id);
      expect(await reread()).toEqual(ready);
    }
    for (let round = 0; round < 2; round++) {
      await forge.close(pull.id);
      expect(await reread()).toEqual({ ...ready, state: 'closed' });
    }
  });

  test('rejects for good a write to a missing pull request', async () => {
    const { forge } = await start();
    for (const call of [
      () => forge.relabel('7', { add: ['agent-pr'], remove: [] }),
      () => forge.markReady('7'),
      () => forge.close('7'),
    ]) {
      expect(await failureOf(call())).toMatchObject({ fault: 'rejected', message: expect.stringContaining('7') });
    }
  });
});
