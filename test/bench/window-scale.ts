import { ROW_PITCH } from '../../renderer/board/layout.ts';
import { expect, launch } from '../e2e/window.ts';
import { report } from './figures.ts';
import { timeLaunch } from './launch.ts';
import { median } from './measure.ts';
import { fillProject } from './window-scale-project.ts';
import { pointAt, readPage, shoot, timeClick, timeInput } from './window-timing.ts';

const ITEMS = 10_000;
const LAUNCHES = 5;
const SESSIONS = 2;
const ROUNDS = 4;
const WHEEL_ROWS = 6;
const RUN_ROW_PX = 36;

/** Opens and scrolls a board, a history and a transcript, in one project that has all three and in one a tenth of its size. */
export async function benchScale() {
  const sizes = [];
  try {
    for (const items of [ITEMS / 10, ITEMS]) sizes.push({ ...(await fillProject(items)), times: new Map() });
    // The first fills the system's caches.
    for (let round = 0; round <= LAUNCHES; round += 1) {
      for (const size of sizes) {
        const ms = await timeLaunch(size.project, `[data-card="${size.backlog[0]}"]`);
        if (round > 0) note(size, 'Board: from launch', ms);
      }
    }
    for (let session = 0; session < SESSIONS; session += 1) for (const size of sizes) await visit(size);
    const [small, large] = sizes;
    for (const name of [...large.times.keys()].sort((a, b) => a.localeCompare(b))) {
      const [floor, figure] = [small, large].map(({ times }) => median(times.get(name)));
      report(name, figure, 'ms', 'at a tenth of the size', floor, 'ratio at most 2', figure <= 2 * floor);
    }
  } finally {
    for (const { project } of sizes) await project.dispose();
  }
}

function note({ times }, name, ms) {
  times.set(name, [...(times.get(name) ?? []), ms]);
}

async function visit(size) {
  const window = await launch(size.project.env, '--project', size.project.root);
  try {
    await expect(window.card('1', 'Working')).toBeVisible();
    for (let round = 0; round < ROUNDS; round += 1) {
      await browseHistory(window, size);
      await browseBoard(window, size);
      await browseTranscript(window, size);
    }
    await useFeatures(window, size);
    expect(window.errors).toEqual([]);
  } finally {
    await window.close();
  }
}

/** The lane is full of the right cards in the right order. `at` is the card at its top or its bottom. */
function showsBacklog({ ids, at }) {
  const { rows, isFull } = inView(document.querySelector('[aria-label=Backlog] ul')?.parentElement, '[data-card]');
  const shown = rows.map(({ dataset }) => dataset.card);
  return isFull && String(shown) === String(at === 'top' ? ids.slice(0, shown.length) : ids.slice(-shown.length));
}

async function browseBoard({ page, lane }, size) {
  const from = (row) => ({ ids: size.backlog.slice(row, row + 20), at: 'top' });
  const wheel = (rows, wanted) => timeInput(page, () => page.mouse.wheel(0, rows * ROW_PITCH), showsBacklog, wanted);
  note(size, 'Board: opening', await timeClick(page, page.getByRole('link', { name: 'Board' }), showsBacklog, from(0)));
  await expect(page.getByText(`${size.items} open`)).toBeVisible();
  await pointAt(page, lane('Backlog'));
  for (let step = 1; step <= 8; step += 1)
    note(size, 'Board: a wheel step', await wheel(WHEEL_ROWS, from(step * WHEEL_ROWS)));
  note(size, 'Board: a far jump', await wheel(size.backlog.length, { ids: size.backlog.slice(-20), at: 'bottom' }));
  await shoot(page, `board-${size.items}`);
  note(size, 'Board: a far jump', await wheel(-size.backlog.length, from(0)));
}

function showsRunsFrom(number) {
  const { rows, isFull } = inView(document.querySelector('table')?.parentElement, 'tbody tr');
  // A row may lie under the table's head.
  const first = Number(rows[0]?.cells[0].textContent.slice(1));
  return (
    isFull &&
    [number, number + 1].includes(first) &&
    rows.every(({ cells }, index) => cells[0].textContent === `r${first - index}`)
  );
}

async function browseHistory({ page, button }, size) {
  const click = (target, number) => timeClick(page, target, showsRunsFrom, number);
  note(size, 'History: opening', await click(page.getByRole('link', { name: 'Runs' }), size.runs));
  await pointAt(page, page.getByRole('main'));
  for (let step = 1; step <= 4; step += 1) {
    const turn = () => page.mouse.wheel(0, WHEEL_ROWS * RUN_ROW_PX);
    note(size, 'History: a wheel step', await timeInput(page, turn, showsRunsFrom, size.runs - step * WHEEL_ROWS));
  }
  for (const older of [50, 100]) note(size, 'History: the next page', await click(button('Older'), size.runs - older));
  note(size, 'History: a far jump', await click(button('Oldest'), 50));
  await shoot(page, `history-${size.items}`);
  note(size, 'History: a far jump', await click(button('Newest'), size.runs));
}

/** The pane is full of turns in order, and its first or last is the one wanted, or its first comes before one. */
function showsTurns({ first, last, before }) {
  const { rows, isFull } = inView(document.querySelector('[role=log]'), '[data-index]');
  const turns = rows.flatMap(({ textContent }) => /turn-(\d+)\.ts/.exec(textContent)?.slice(1).map(Number) ?? []);
  const isInOrder = turns.every((turn, index) => index === 0 || [0, 1].includes(turn - turns[index - 1]));
  return (
    isFull && isInOrder && (turns[0] === first || (last !== undefined && turns.at(-1) === last) || turns[0] < before)
  );
}

function firstTurn() {
  const [row] = inView(document.querySelector('[role=log]'), '[data-index]').rows;
  return Number(/turn-(\d+)\.ts/.exec(row.textContent)[1]);
}

async function browseTranscript({ page, card, button }, size) {
  const click = (target, wanted) => timeClick(page, target, showsTurns, wanted);
  note(size, 'Transcript: opening', await click(card('1'), { last: size.turns }));
  await pointAt(page, page.getByRole('log'));
  // Far enough for an earlier page to be read.
  for (let step = 0; step < 14; step += 1) {
    const before = (await readPage(page, firstTurn)) - 2;
    note(
      size,
      'Transcript: a wheel step',
      await timeInput(page, () => page.mouse.wheel(0, -600), showsTurns, { before }),
    );
  }
  await shoot(page, `transcript-${size.items}`);
  note(size, 'Transcript: a far jump', await click(button('Jump to start'), { first: 1 }));
  note(size, 'Transcript: a far jump', await click(button('Jump to latest'), { last: size.turns }));
  await page.keyboard.press('Escape');
}

/** Not timed: searching, filtering, the keys and a drag must still work at this size. */
async function useFeatures({ page, card, lane, drag, idsIn }, { items, turns, backlog }) {
  await card('1').click();
  await page.getByRole('button', { name: 'Search the transcript' }).click();
  await page.keyboard.type(`turn-${turns / 2}.ts`);
  await expect(page.getByRole('log').locator('[aria-current=true]')).toContainText(`turn-${turns / 2}.ts`);

  await page.getByRole('link', { name: 'Runs' }).click();
  await page.getByLabel('Search runs').fill(`#${items / 2 + 1} `);
  await expect(page.locator('tbody td:first-child').last()).toHaveText('r3');

  await page.getByRole('link', { name: 'Board' }).click();
  const far = backlog.at(-2);
  await page.getByLabel('Filter issues').fill(`#${far}`);
  await expect.poll(() => idsIn('Backlog')).toEqual([far]);
  await drag(far, 'Queued');
  await expect(card(far, 'Queued')).toContainText('Waiting for a slot');
  await card(far).click({ modifiers: ['ControlOrMeta'] });
  await page.keyboard.press('u');
  await expect(card(far, 'Backlog')).toContainText('Not marked ready');
  await page.getByLabel('Filter issues').fill('');
  await expect(lane('Backlog').getByText(String(backlog.length), { exact: true })).toBeVisible();
}
