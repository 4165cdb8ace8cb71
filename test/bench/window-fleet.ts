import { setTimeout as delay } from 'node:timers/promises';
import { expect, launch } from '../e2e/window.ts';
import { report } from './figures.ts';
import { median, now } from './measure.ts';
import { AGENTS, countEvents, openFleet, RATE } from './window-fleet-project.ts';
import { shoot, timeClick } from './window-timing.ts';

const WAVES = 2;
const ROUNDS = 7;
const WATCH_MS = 3000;
/** A backlog that grew steadily from the start would be several times as long at the end. */
const LAG_SLACK = 1.5;

/** The window drives waves of busy agents. It is clicked during each wave, and after it, when no agent is left. */
export async function benchFleet() {
  const fleet = await openFleet();
  const [busy, idle, early, late, counts] = [{}, {}, {}, {}, []];
  let window;
  try {
    window = await launch(fleet.project.env, '--project', fleet.project.root);
    for (let wave = 0; wave < WAVES; wave += 1) {
      const runs = await fleet.start();
      await watchLag(window, early);
      await clickAround(window, 'Working', busy);
      await watchLag(window, late);
      await fleet.end();
      for (const { id } of runs) counts.push(await countEvents(fleet.api, id));
      await clickAround(window, 'Needs help', idle);
    }
    expect(window.errors).toEqual([]);
  } finally {
    await window?.close();
    await fleet.dispose();
  }

  const [printed, kept] = ['printed', 'kept'].map((key) => counts.reduce((sum, count) => sum + count[key], 0));
  const name = `${AGENTS} agents at ${RATE} events a second`;
  report(`${name}: in the transcripts`, kept, 'events', 'printed', printed, 'all', kept === printed);
  const compare = (what, figures, floorName, floors, most) => {
    for (const key of Object.keys(figures)) {
      const [figure, floor] = [median(figures[key]), median(floors[key])];
      report(`${what} ${key}`, figure, 'ms', floorName, floor, `ratio at most ${most}`, figure <= most * floor);
    }
  };
  compare('At the end of a wave, the lag of', late, 'at its start', early, LAG_SLACK);
  compare(`With ${AGENTS} busy agents, a click on`, busy, 'with no agent', idle, 2);
}

/** In the page: the age of the newest event that each match shows. */
function agesIn(elements) {
  return elements.map(({ textContent }) => Date.now() - Number([...textContent.matchAll(/due (\d{13})/g)].at(-1)[1]));
}

async function watchLag({ page, lane }, lags) {
  const shown = { 'a card': lane('Working').locator('[data-card]'), 'the transcript': page.getByRole('log') };
  await shown['a card'].first().click();
  await expect(shown['the transcript']).toContainText('due');
  for (const end = now() + WATCH_MS; now() < end; await delay(Math.random() * 200)) {
    for (const [name, elements] of Object.entries(shown))
      (lags[name] ??= []).push(...(await elements.evaluateAll(agesIn)));
  }
  await shoot(page, 'fleet-transcript');
  await page.keyboard.press('Escape');
}

function isFilled([scroller, rows]) {
  return inView(document.querySelector(scroller)?.parentElement, rows).isFull;
}

function hasButton(name) {
  return [...document.querySelectorAll('header button')].some(({ textContent }) => textContent === name);
}

/** Each click needs the engine's answer. The runs' cards are in `laneName`. */
async function clickAround({ page, lane, button }, laneName, times) {
  const link = (name) => page.getByRole('link', { name }).first();
  const clicks = [
    ['Runs', link('Runs'), isFilled, ['table', 'tbody tr']],
    ['Board', link('Board'), isFilled, [`[aria-label="${laneName}"] ul`, '[data-card]']],
    ['Pause or Resume', button('Pause'), hasButton, 'Resume'],
    ['Pause or Resume', button('Resume'), hasButton, 'Pause'],
    ['a card', lane(laneName).locator('[data-card]').first(), isFilled, ['[role=log] > div', '[data-index]']],
  ];
  await shoot(page, `fleet-${laneName}`);
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const [name, ...click] of clicks) {
      // At any moment of the window's round of refreshes, and not just after one.
      await delay(100 + Math.random() * 200);
      (times[name] ??= []).push(await timeClick(page, ...click));
    }
    await page.keyboard.press('Escape');
  }
}
