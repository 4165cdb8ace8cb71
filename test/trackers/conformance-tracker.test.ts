import { describe, expect, test } from 'vitest';
import { BACKENDS, failureOf, newItem, newPull } from './backends.ts';

const ids = (items) => items.map((item) => item.id);

describe.each(BACKENDS.filter((backend) => !backend.forgeOnly))('the $name tracker', ({ start }) => {
  test('starts empty, and says what it reached', async () => {
    const { tracker } = await start();
    expect(await tracker.verify()).toMatch(/\w/);
    expect(await tracker.listOpen()).toEqual([]);
    expect(await tracker.listClosed(10)).toEqual([]);
  });

  test('reads back what was created', async () => {
    const { tracker } = await start();
    const fields = { title: 'Café ☕ "quoted" {x}', body: 'One\r\n\n`two` 🚂 \\ <!-- -->', labels: ['ready', 'p1'] };
    const item = await tracker.create(fields);
    expect(item).toMatchObject({ ...fields, state: 'open', closedAs: null, blockedBy: [] });
    expect(item.createdAt).toBeGreaterThan(Date.UTC(2020, 0));
    expect(await tracker.get(item.id)).toEqual(item);
    expect(await tracker.listOpen()).toEqual([item]);
    expect(await tracker.hasWriteAccess(item.author)).toBe(true);
  });

  test('keeps an empty body a string', async () => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem({ body: '' }));
    expect((await tracker.get(id)).body).toBe('');
  });

  test('lists every open item, oldest first', async () => {
    const { tracker } = await start();
    const created = [];
    for (let count = 0; count < 105; count++) created.push((await tracker.create(newItem())).id);
    await tracker.relabel(created[0], { add: ['touched'], remove: [] });
    await tracker.close(created[1], 'completed');
    expect(ids(await tracker.listOpen())).toEqual(created.toSpliced(1, 1));
  });

  test('lists closed items by their last change, up to the limit', async () => {
    const { tracker } = await start();
    const created = [];
    for (let count = 0; count < 4; count++) created.push((await tracker.create(newItem())).id);
    const [a, b, c] = created;
    for (const id of [b, c, a]) await tracker.close(id, 'completed');
    expect(ids(await tracker.listClosed(10))).toEqual([a, c, b]);
    expect(ids(await tracker.listClosed(2))).toEqual([a, c]);
    expect(await tracker.listClosed(0)).toEqual([]);
  });

  test('never takes a pull request for an item', async () => {
    const { tracker, forge, commit } = await start();
    commit();
    const pull = await forge.open(newPull());
    expect(await tracker.listOpen()).toEqual([]);
    expect(await tracker.get(pull.id)).toBeNull();
    expect((await failureOf(tracker.close(pull.id, 'completed'))).fault).toBe('rejected');
    await forge.close(pull.id);
    expect(await tracker.listClosed(10)).toEqual([]);
  });

  test('has no item under an id that is not one of its own', async () => {
    const { tracker } = await start();
    await tracker.create(newItem());
    for (const id of ['999', '0', 'ENG-1', 'other/place#1', '1/comments', '1.0', '', '9'.repeat(30)]) {
      expect(await tracker.get(id), id).toBeNull();
    }
  });

  test('rejects for good whatever is asked of a missing item', async () => {
    const { tracker } = await start();
    for (const call of [
      () => tracker.comments('7'),
      () => tracker.relabel('7', { add: ['ready'], remove: [] }),
      () => tracker.relabel('7', { add: [], remove: ['ready'] }),
      () => tracker.commentOnce('7', 'Hello <!-- a -->', '<!-- a -->'),
      () => tracker.close('7', 'completed'),
    ]) {
      expect(await failureOf(call())).toMatchObject({ fault: 'rejected', message: expect.stringContaining('7') });
    }
  });

  test('changes the named labels in any case, leaves the others, and can repeat it', async () => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem({ labels: ['Ready', 'Bug'] }));
    for (let round = 0; round < 2; round++) {
      await tracker.relabel(id, { add: ['in-progress', 'BUG'], remove: ['ready', 'never-there'] });
      expect((await tracker.get(id)).labels).toEqual(['Bug', 'in-progress']);
    }
  });

  test('keeps a label that is both added and removed', async () => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem({ labels: ['ready'] }));
    await tracker.relabel(id, { add: ['ready', 'p1'], remove: ['ready', 'p1'] });
    expect((await tracker.get(id)).labels).toEqual(['ready', 'p1']);
  });

  test('adds and removes labels with odd characters', async () => {
    const { tracker } = await start();
    const labels = ['epic:checkout', 'area/cart', 'good first issue', '100%', 'a%20b', 'c#?&+', '{x}', 'Größe 🚂'];
    const { id } = await tracker.create(newItem());
    await tracker.relabel(id, { add: labels, remove: [] });
    expect((await tracker.get(id)).labels).toEqual(labels);
    await tracker.relabel(id, { add: [], remove: labels });
    expect((await tracker.get(id)).labels).toEqual([]);
  });

  test('posts a comment once for each marker, also when asked twice at once', async () => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem());
    const post = (text, marker) => tracker.commentOnce(id, `${text} ${marker}`, marker);
    await Promise.all([post('First', '<!-- a -->'), post('First', '<!-- a -->')]);
    await post('Second', '<!-- b -->');
    await post('Reworded', '<!-- a -->');
    const comments = await tracker.comments(id);
    expect(comments.map((comment) => comment.body)).toEqual(['First <!-- a -->', 'Second <!-- b -->']);
    expect(comments[0].createdAt).toBeLessThan(comments[1].createdAt);
  });

  test("gives each comment a lasting id, and says if it is a bot's or was edited", async () => {
    const { tracker, fake } = await start();
    const { id } = await tracker.create(newItem());
    for (const marker of ['a', 'b']) await tracker.commentOnce(id, marker, marker);
    const before = await tracker.comments(id);
    expect(before).toMatchObject(Array(2).fill({ id: expect.any(String), bot: false, edited: false }));
    expect(before[0].id).not.toBe(before[1].id);
    // Only Signalbox comments on the local tracker.
    if (!fake) return;
    fake.addBot('Copilot');
    for (const author of ['ana', 'helper[bot]', 'Copilot']) fake.addComment(id, '/approve', author);
    fake.editComment(before[1].id, '/approve');
    expect(await tracker.comments(id)).toMatchObject([
      before[0],
      { ...before[1], body: '/approve', edited: true },
      { author: 'ana', bot: false, edited: false },
      { author: 'helper[bot]', bot: true },
      { author: 'Copilot', bot: true },
    ]);
  });

  test.each(['completed', 'not_planned'])('closes as %s, and a second close changes nothing', async (reason) => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem());
    await tracker.close(id, reason);
    await tracker.close(id, reason === 'completed' ? 'not_planned' : 'completed');
    expect(await tracker.get(id)).toMatchObject({ state: 'closed', closedAs: reason });
  });

  test('creates no label twice', async () => {
    const { tracker } = await start();
    const define = (name) => ({ name, color: '00aa00', description: 'For an agent' });
    await tracker.ensureLabels([define('ready')]);
    expect(await tracker.ensureLabels([define('READY')])).toEqual([]);
  });

  test('has no revision, or one that moves with each write and with no read', async () => {
    const { tracker } = await start();
    const revisions = [tracker.revision()];
    const { id } = await tracker.create(newItem());
    for (const step of [
      () => tracker.listOpen(),
      () => tracker.relabel(id, { add: ['ready'], remove: [] }),
      () => tracker.commentOnce(id, 'Hello', 'Hello'),
      () => tracker.close(id, 'completed'),
    ]) {
      revisions.push(tracker.revision());
      await step();
    }
    revisions.push(tracker.revision());
    expect(revisions[2]).toBe(revisions[1]);
    expect(new Set(revisions).size).toBe(revisions[0] === null ? 1 : 5);
  });
});
