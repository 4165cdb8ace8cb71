import { describe, expect, onTestFinished, test as anyTest, vi } from 'vitest';
import { BACKENDS, failureOf, newItem, newPull } from './backends.ts';

const ids = (items) => items.map((item) => item.id);
const epic = (name) => ({ name, label: `epic:${name}` });
const labelsOf = async (tracker, id) => (await tracker.get(id)).labels.toSorted();

describe.each(BACKENDS.filter((backend) => !backend.forgeOnly))('the $name tracker', (backend) => {
  const { start, skip = false, missing = '7', grainMs = 0, pageSize = 100 } = backend;
  const test = anyTest.skipIf(skip);
  /** Until a write gets a later time than the last one. */
  const laterTime = async () => {
    const last = Math.floor(Date.now() / grainMs);
    if (grainMs > 0) await vi.waitUntil(() => Date.now() / grainMs >= last + 1, { timeout: 60_000 });
  };

  test('starts empty, and says what it reached', async () => {
    const { tracker } = await start();
    expect(await tracker.verify()).toMatch(/\w/);
    expect(await tracker.listOpen()).toEqual([]);
    expect(await tracker.listClosed(10)).toEqual([]);
  });

  test('reads back what was created', async () => {
    const { tracker } = await start();
    const fields = { title: 'Café ☕ "quoted" {x}', body: 'One\r\n\n`two` 🚂 \\ <!-- -->', labels: ['bug', 'ready'] };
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
    for (let count = 0; count < pageSize + 5; count++) created.push((await tracker.create(newItem())).id);
    await tracker.relabel(created[0], { add: ['touched'], remove: [] });
    await tracker.close(created[1], 'completed');
    expect(ids(await tracker.listOpen())).toEqual(created.toSpliced(1, 1));
  });

  test('lists closed items by their last change, up to the limit', async () => {
    const { tracker } = await start();
    const created = [];
    for (let count = 0; count < 4; count++) created.push((await tracker.create(newItem())).id);
    const [a, b, c] = created;
    for (const id of [b, c, a]) {
      if (id !== b) await laterTime();
      await tracker.close(id, 'completed');
    }
    expect(ids(await tracker.listClosed(10))).toEqual([a, c, b]);
    expect(ids(await tracker.listClosed(2))).toEqual([a, c]);
    expect(await tracker.listClosed(0)).toEqual([]);
  });

  test("gives an epic's members, open and closed, however its label is spelt, up to the limit", async () => {
    const { tracker } = await start();
    const add = async (...labels) => (await tracker.create(newItem({ labels }))).id;
    const members = [await add('epic:cart'), await add('bug', 'epic:cart'), await add('Epic: Cart')];
    for (const labels of [[], ['epic:cart-2'], ['cart']]) await add(...labels);
    await tracker.close(members[0], 'completed');
    await tracker.close(members[1], 'not_planned');

    const { searched, items } = await tracker.members(epic('cart'), 3);
    expect(searched).toContain('epic:cart');
    const afresh = await Promise.all(members.map((id) => tracker.get(id)));
    expect(afresh.map(({ closedAs }) => closedAs)).toEqual(['completed', 'not_planned', null]);
    expect(items.toSorted((a, b) => members.indexOf(a.id) - members.indexOf(b.id))).toEqual(afresh);
    expect((await tracker.members(epic('cart'), 2)).items).toBe('too_many');
    expect((await tracker.members(epic('unknown'), 3)).items).toEqual([]);

    await tracker.relabel(members[2], { add: [], remove: ['Epic: Cart'] });
    expect(new Set(ids((await tracker.members(epic('CART'), 2)).items))).toEqual(new Set(members.slice(0, 2)));
  });

  test('never takes a pull request for an item', async () => {
    const { tracker, forge, commit } = await start();
    await commit();
    const pull = await forge.open(newPull());
    await forge.relabel(pull.id, { add: ['epic:cart'], remove: [] });
    expect((await tracker.members(epic('cart'), 10)).items).toEqual([]);
    expect(await tracker.listOpen()).toEqual([]);
    expect(await tracker.get(pull.id)).toBeNull();
    expect((await failureOf(tracker.close(pull.id, 'completed'))).fault).toBe('rejected');
    await forge.close(pull.id);
    expect(await tracker.listClosed(10)).toEqual([]);
  });

  test('has no item under an id that is not one of its own', async () => {
    const { tracker } = await start();
    const { id: own } = await tracker.create(newItem());
    for (const id of [missing, '0', 'ENG-1', `other/place#${own}`, `${own}/comments`, `${own}.0`, '', '9'.repeat(30)]) {
      expect(await tracker.get(id), id).toBeNull();
    }
  });

  test('rejects for good whatever is asked of a missing item', async () => {
    const { tracker } = await start();
    for (const call of [
      () => tracker.comments(missing),
      () => tracker.relabel(missing, { add: ['ready'], remove: [] }),
      () => tracker.relabel(missing, { add: [], remove: ['ready'] }),
      () => tracker.commentOnce(missing, 'Hello <!-- a -->', '<!-- a -->'),
      () => tracker.close(missing, 'completed'),
    ]) {
      expect(await failureOf(call())).toMatchObject({ fault: 'rejected', message: expect.stringContaining(missing) });
    }
  });

  test('changes the named labels in any case, leaves the others, and can repeat it', async () => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem({ labels: ['Ready', 'Bug'] }));
    for (let round = 0; round < 2; round++) {
      await tracker.relabel(id, { add: ['in-progress', 'BUG'], remove: ['ready', 'never-there'] });
      expect(await labelsOf(tracker, id)).toEqual(['Bug', 'in-progress']);
    }
  });

  test('keeps a label that is both added and removed', async () => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem({ labels: ['ready'] }));
    await tracker.relabel(id, { add: ['ready', 'p1'], remove: ['ready', 'p1'] });
    expect(await labelsOf(tracker, id)).toEqual(['p1', 'ready']);
  });

  test('adds and removes labels with odd characters', async () => {
    const { tracker } = await start();
    const labels = ['epic:checkout', 'area/cart', 'good first issue', '100%', 'a%20b', 'c#?&+', '{x}', 'Größe 🚂'];
    const { id } = await tracker.create(newItem());
    await tracker.relabel(id, { add: labels, remove: [] });
    expect(await labelsOf(tracker, id)).toEqual(labels.toSorted());
    await tracker.relabel(id, { add: [], remove: labels });
    expect((await tracker.get(id)).labels).toEqual([]);
  });

  test('holds no request back, whenever the clock is set back', async () => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem());
    let now = Date.now();
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now -= 3_600_000));
    onTestFinished(() => clock.mockRestore());
    expect(await tracker.get(id)).toMatchObject({ id });
  });

  test('posts a comment once for each marker, also when asked twice at once', async () => {
    const { tracker } = await start();
    const { id } = await tracker.create(newItem());
    const post = (text, marker) => tracker.commentOnce(id, `${text} ${marker}`, marker);
    await Promise.all([post('First', '<!-- a -->'), post('First', '<!-- a -->')]);
    await laterTime();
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
    // Other authors are a matter for each tracker's own tests.
    if (!backend.name.startsWith('GitHub')) return;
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
