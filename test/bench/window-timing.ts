import { now } from './measure.ts';

const PATIENCE_MS = 30_000;

/** In the page: resolves to the time at which the first frame for which `isShown` holds has been painted. */
function watch(isShown, wanted, patienceMs) {
  if (isShown(wanted)) throw new Error(`It was shown before the action: ${isShown}`);
  const deadline = performance.now() + patienceMs;
  window.painted = new Promise((resolve, reject) => {
    // A message that is posted during a frame is handled after that frame's paint.
    const { port1, port2 } = new MessageChannel();
    port1.addEventListener('message', () => resolve(performance.timeOrigin + performance.now()));
    port1.start();
    const look = () => {
      if (isShown(wanted)) port2.postMessage(null);
      else if (performance.now() > deadline) reject(new Error(`Never shown: ${JSON.stringify(wanted)} by ${isShown}`));
      else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  });
}

/** In the page: the matches of `selector` that are in their scroller's view, and whether they leave no blank in it. */
function inView(scroller, selector) {
  const box = scroller?.getBoundingClientRect();
  const rows = [...(scroller?.querySelectorAll(selector) ?? [])]
    .map((element) => ({ element, rect: element.getBoundingClientRect() }))
    .filter(({ rect }) => rect.bottom > box.top && rect.top < box.bottom);
  const isFull = rows.length > 0 && rows[0].rect.top < box.top + 40 && rows.at(-1).rect.bottom > box.bottom - 40;
  return { rows: rows.map(({ element }) => element), isFull };
}

/**
 * From just before real input is sent to the painted frame for which `isShown(wanted)` holds. The input passes through the
 * app's main thread, so a block of the engine counts. `isShown` runs in the page, and may call `inView`.
 */
export async function timeInput(page, send, isShown, wanted) {
  await page.evaluate(
    `{ ${String(inView)}; (${String(watch)})(${isShown}, ${JSON.stringify(wanted)}, ${PATIENCE_MS}); }`,
  );
  const sent = now();
  await send();
  return (await page.evaluate(() => window.painted)) - sent;
}

export async function timeClick(page, target, isShown, wanted) {
  await pointAt(page, target);
  return timeInput(page, () => Promise.all([page.mouse.down(), page.mouse.up()]), isShown, wanted);
}

export async function pointAt(page, target) {
  const { x, y, width, height } = await target.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
}

/** Evaluates `read` in the page, where it may call `inView`. */
export function readPage(page, read) {
  return page.evaluate(`{ ${String(inView)}; (${read})(); }`);
}

/** Saves a picture in the folder that `BENCH_SHOTS` names, if any. */
export async function shoot(page, name) {
  if (process.env.BENCH_SHOTS) await page.screenshot({ path: `${process.env.BENCH_SHOTS}/${name}.png` });
}
